//! Making a table of similarities a covariance matrix.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Scale, Side};

use crate::moments::mean;
use crate::{Measurements, StructureError};

/// Fills one half from the other, and missing pairs from the rest. Says what else it has changed.
pub(super) fn completed(
    table: &Measurements,
    warnings: &mut Vec<String>,
) -> Result<Mat<f64>, StructureError> {
    let (cells, names) = (table.cells(), table.entities());
    let pairs = || (0..names.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    // `max` and `min` pass over a NaN.
    let both =
        |a, b| f64::max(cells[(a, b)], cells[(b, a)]).midpoint(cells[(a, b)].min(cells[(b, a)]));
    let mut matrix = Mat::from_fn(names.len(), names.len(), both);
    if let Some(alone) =
        (0..names.len()).find(|&a| (0..names.len()).all(|b| a == b || matrix[(a, b)].is_nan()))
    {
        return Err(StructureError::Unsuitable(format!(
            "`{}` has no similarities; remove it",
            names[alone]
        )));
    }
    let largest = pairs().map(|pair| matrix[pair]).fold(f64::MIN, f64::max);
    if let Some((a, b)) =
        pairs().find(|&(a, b)| (cells[(a, b)] - cells[(b, a)]).abs() > 1e-3 * largest.abs())
    {
        let (a, b) = (&names[a], &names[b]);
        warnings.push(format!(
            "the table is not symmetric, as for `{a}` and `{b}`, so each pair got its mean"
        ));
    }
    let had_diagonal = matrix.diagonal().column_vector().is_all_finite();
    for entity in 0..names.len() {
        if matrix[(entity, entity)].is_nan() && largest <= 1.0 {
            matrix[(entity, entity)] = 1.0;
        } else if matrix[(entity, entity)].is_nan() {
            let cause =
                format!("`{}` lacks its similarity to itself, the top of the scale", names[entity]);
            return Err(StructureError::Unsuitable(cause));
        }
    }
    if let Some((a, b)) =
        pairs().find(|&(a, b)| matrix[(a, b)] > matrix[(a, a)].max(matrix[(b, b)]))
    {
        return Err(StructureError::Unsuitable(format!(
            "`{}` and `{}` are more alike than either is to itself; if these are distances, give 1 − distance / largest distance, and otherwise fill the diagonal with the top of the scale",
            names[a], names[b]
        )));
    }
    let top = matrix.diagonal().column_vector().norm_max();
    if top > 0.0 && !(0.5..=2.0).contains(&top) {
        matrix *= Scale(top.recip());
        warnings.push(format!(
            "the similarities were divided by {top}, since the priors expect a top of 1"
        ));
    }
    let missing: Vec<_> = pairs().filter(|&pair| matrix[pair].is_nan()).collect();
    fill(&mut matrix, &missing);
    let (matrix, negative) = without_negative_part(&matrix);
    if negative > 0.04 && !had_diagonal {
        let cause = "with 1 on the diagonal, these do not fit together as similarities; if they are distances, give 1 − distance / largest distance, and otherwise fill in the diagonal";
        return Err(StructureError::Unsuitable(cause.into()));
    } else if negative > 0.01 {
        warnings.push(format!(
            "{:.0}% of the spectrum was below 0, which no covariance has, and was raised",
            100.0 * negative
        ));
    }
    Ok(matrix)
}

/// The completion of largest determinant, which assumes no direct link where a pair is missing.
fn fill(matrix: &mut Mat<f64>, missing: &[(usize, usize)]) {
    let set =
        |matrix: &mut Mat<f64>, (a, b), value| (matrix[(a, b)], matrix[(b, a)]) = (value, value);
    let means: Vec<_> = matrix.row_iter().map(|row| mean(row.iter().copied())).collect();
    missing.iter().for_each(|&(a, b)| set(matrix, (a, b), means[a].midpoint(means[b])));
    for _ in 0..if missing.is_empty() { 0 } else { 300 } {
        // A ridge keeps the inverse positive while the guesses are poor.
        let least =
            matrix.self_adjoint_eigenvalues(Side::Lower).expect("the entries are finite")[0];
        let ridge = Mat::<f64>::identity(means.len(), means.len()) * (0.02 - 1.5 * least).max(0.0);
        let Ok(factor) = (&*matrix + ridge).llt(Side::Lower) else { return };
        let inverse = factor.inverse();
        for &(a, b) in missing {
            let step = inverse[(a, b)] / (inverse[(a, a)] * inverse[(b, b)]);
            set(matrix, (a, b), matrix[(a, b)] + 0.2 * step);
        }
    }
}

/// Also gives the share of the spectrum that was below 0.
fn without_negative_part(matrix: &Mat<f64>) -> (Mat<f64>, f64) {
    let eigen = matrix.self_adjoint_eigen(Side::Lower).expect("the entries are finite");
    let (vectors, values) = (eigen.U(), eigen.S().column_vector());
    let lacking = values.map(|value| (-value).max(0.0));
    (
        matrix + vectors * lacking.as_diagonal() * vectors.transpose(),
        lacking.sum() / values.norm_l1(),
    )
}
