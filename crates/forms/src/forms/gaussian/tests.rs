//! The sparse density and its derivatives, against the dense definition.

use faer::linalg::solvers::DenseSolveCore;
use graphnets_data::Generator;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::Form;

/// The sum over columns of the Gaussian density of their known cells.
fn dense(graph: &ClusterGraph, cells: &Mat<f64>) -> f64 {
    let covariance = graph.precision().partial_piv_lu().inverse();
    let column = |column: usize| {
        let known: Vec<_> =
            (0..cells.nrows()).filter(|&row| !cells[(row, column)].is_nan()).collect();
        let own = Mat::from_fn(known.len(), known.len(), |a, b| covariance[(known[a], known[b])]);
        let values = faer::Col::from_fn(known.len(), |x| cells[(known[x], column)]);
        let energy = values.transpose() * own.partial_piv_lu().solve(&values);
        -0.5 * (energy + own.determinant().ln() + LN_TAU * known.len() as f64)
    };
    (0..cells.ncols()).map(column).sum()
}

#[test]
fn the_density_its_slopes_and_its_curvature_hold_with_missing_cells() {
    let mut rng = Generator::seed_from_u64(0);
    for form in Form::OF_FEATURES {
        let graph = ClusterGraph::random(form, 14, &mut rng).unwrap();
        let mut cells = Mat::from_fn(14, 60, |_, x| {
            if x > 30 && rng.random_bool(0.1) { f64::NAN } else { rng.random() }
        });
        let scatter =
            Scatter::of_features(cells.as_ref(), &Mat::from_fn(14, 14, |a, b| f64::from(a != b)));
        let mean = crate::moments::mean(cells.col_iter().flat_map(|x| x.iter().copied()));
        cells = cells.map(|cell| cell - mean);
        let whole: Vec<_> = (0..60).filter(|&x| cells.col(x).is_all_finite()).collect();
        let variances =
            (0..14).map(|row| crate::moments::mean(whole.iter().map(|&x| cells[(row, x)].powi(2))));
        let scaled = &cells / variances.fold(0.0, f64::max).sqrt();

        let mut gaussian = Gaussian::new(&scatter);
        let at = gaussian.parameters(&graph);
        let point = gaussian.point(at.clone());
        let prior: f64 = at.iter().map(|x| -MEAN_LENGTH.ln() - x - (-x).exp() / MEAN_LENGTH).sum();
        let close = |a: f64, b: f64| (a - b).abs() < 1e-4 * (1.0 + a.abs());
        assert!((point.value - prior - dense(&graph, &scaled)).abs() < 1e-6, "{form}");
        let curvature = gaussian.curvature(&point);
        for place in 0..at.len() {
            let [below, above] = [-1e-5, 1e-5].map(|step| {
                let mut at = at.clone();
                at[place] += step;
                gaussian.point(at)
            });
            assert!(close(point.slopes[place], (above.value - below.value) / 2e-5), "{form}");
            let matches =
                |x: usize| close(curvature[(x, place)], (below.slopes[x] - above.slopes[x]) / 2e-5);
            assert!((place..at.len()).all(matches), "{form}");
        }
    }
}
