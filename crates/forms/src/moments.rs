//! Means, spreads and the like. NaN is missing.

use faer::MatRef;
use faer::linalg::solvers::Llt;

/// It is NaN if no value is known.
pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let known = values.into_iter().filter(|value| !value.is_nan());
    let (sum, count) = known.fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    sum / count
}

/// The mean and the standard deviation.
pub(crate) fn mean_and_spread(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    let values: smallvec::SmallVec<_, 32> = values.into_iter().collect();
    let centre = mean(values.iter().copied());
    [centre, mean(values.iter().map(|value| (value - centre).powi(2))).sqrt()]
}

/// The least and the greatest.
pub(crate) fn range(values: impl IntoIterator<Item = f64>) -> [f64; 2] {
    values.into_iter().fold([f64::NAN; 2], |[low, high], x| [low.min(x), high.max(x)])
}

pub(crate) fn half_ln_determinant(factor: &Llt<f64>) -> f64 {
    factor.L().diagonal().column_vector().iter().map(|entry| entry.ln()).sum()
}

pub(crate) fn rows(matrix: MatRef<f64>) -> Vec<Vec<f64>> {
    matrix.row_iter().map(|row| row.iter().copied().collect()).collect()
}
