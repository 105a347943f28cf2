//! Linear fits of a few columns.

use faer::Mat;
use faer::linalg::solvers::SolveLstsq;

/// The weights that bring `inputs` closest to `outputs`, and what is left over.
pub(crate) fn fit(inputs: &Mat<f64>, outputs: &Mat<f64>) -> (Mat<f64>, Mat<f64>) {
    let weights = inputs.qr().solve_lstsq(outputs);
    let residuals = outputs - inputs * &weights;
    (weights, residuals)
}

pub(crate) fn variance(values: impl Iterator<Item = f64> + Clone) -> f64 {
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    values.map(|value| (value - mean).powi(2)).sum::<f64>() / count
}
