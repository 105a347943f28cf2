//! A Gaussian process with a given kernel.

use faer::linalg::solvers::{Llt, Solve};
use faer::{Col, ColRef, Mat, Side};

use super::{Kernel, Series};
use crate::StructureError;
use crate::logs::LN_TAU;
use crate::moments::{half_ln_determinant, mean};

/// The posterior over functions. The prior's mean is that of the series.
#[derive(Debug, Clone)]
pub struct GaussianProcess {
    pub(super) series: Series,
    kernel: Kernel,
    mean: f64,
    factor: Llt<f64>,
    /// K⁻¹ (y − mean).
    weights: Col<f64>,
    log_likelihood: f64,
}

impl GaussianProcess {
    /// Conditions on the series.
    pub fn new(series: &Series, kernel: Kernel) -> Result<Self, StructureError> {
        Self::around(mean(series.y.iter().copied()), series, kernel)
    }

    pub(crate) fn around(
        mean: f64,
        series: &Series,
        kernel: Kernel,
    ) -> Result<Self, StructureError> {
        let centred: Vec<_> = series.y.iter().map(|y| y - mean).collect();
        let solved = solve(&kernel.covariance(&series.x), &centred);
        let cause =
            "the kernel gives no covariance matrix; it needs positive parameters and some noise";
        let (factor, weights, log_likelihood) =
            solved.ok_or_else(|| StructureError::Setting(cause.into()))?;
        Ok(Self { series: series.clone(), kernel, mean, factor, weights, log_likelihood })
    }

    /// The kernel, in the units of the series.
    pub fn kernel(&self) -> &Kernel {
        &self.kernel
    }

    /// ln p(y | x).
    pub fn log_likelihood(&self) -> f64 {
        self.log_likelihood
    }

    /// The mean and the standard deviation of a new observation at each place, noise included.
    pub fn predict(&self, places: &[f64]) -> Vec<[f64; 2]> {
        let (kernel, x) = (&self.kernel, &self.series.x);
        let some = |places: &[f64]| {
            let mut ties =
                Mat::from_fn(x.len(), places.len(), |a, b| kernel.between(x[a], places[b]));
            let means = ties.transpose() * &self.weights;
            self.factor.L().solve_lower_triangular_in_place(&mut ties);
            let doubt = |b: usize| {
                (kernel.between(places[b], places[b]) - ties.col(b).squared_norm_l2()).max(0.0)
            };
            (0..places.len())
                .map(|b| [self.mean + means[b], (doubt(b) + kernel.noise).sqrt()])
                .collect::<Vec<_>>()
        };
        places.chunks(512).flat_map(some).collect()
    }

    /// The mean of one term's part of the function.
    pub(super) fn part(&self, term: usize, place: f64) -> f64 {
        let (term, pairs) =
            (&self.kernel.terms[term], self.series.x.iter().zip(self.weights.iter()));
        term.at_place(place)
            * pairs
                .map(|(&x, weight)| weight * term.at_distance(x - place) * term.at_place(x))
                .sum::<f64>()
    }
}

/// From the lower half of K: its factor, K⁻¹y and ln p(y).
pub(super) fn solve(covariance: &Mat<f64>, y: &[f64]) -> Option<(Llt<f64>, Col<f64>, f64)> {
    let (factor, y) = (covariance.llt(Side::Lower).ok()?, ColRef::from_slice(y));
    let weights = factor.solve(y);
    let likelihood = -0.5 * (y.transpose() * &weights + y.nrows() as f64 * LN_TAU)
        - half_ln_determinant(&factor);
    likelihood.is_finite().then_some((factor, weights, likelihood))
}
