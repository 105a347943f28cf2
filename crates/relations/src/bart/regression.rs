//! Variational Bayesian logistic regression (Jaakkola and Jordan 2000), without an intercept.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Col, Mat, MatRef, Side};
use serde::{Deserialize, Serialize};

use crate::RelationError;
use crate::error::require;
use crate::model::{dot, softplus};
use crate::ranker::matrix;

/// The shape and the rate of the Gamma prior on each weight's precision.
const GAMMA: (f64, f64) = (5.0, 1.0);
const MOST_ITERATIONS: usize = 5000;

/// The prior of a regression, and when to stop fitting it.
#[derive(Debug, Clone, PartialEq)]
pub struct Regression {
    prior_mean: Vec<f64>,
    hyperprior: bool,
    tolerance: f64,
}

/// A normal distribution over weights.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Weights {
    mean: Vec<f64>,
    /// Row after row.
    covariance: Vec<f64>,
}

impl Regression {
    /// The prior is normal, with this mean and the identity as its covariance.
    pub fn new(prior_mean: impl Into<Vec<f64>>) -> Self {
        Self { prior_mean: prior_mean.into(), hyperprior: false, tolerance: 1e-9 }
    }

    /// Learns a precision for each weight, under a Gamma(5, 1) prior.
    pub fn with_hyperprior(self, hyperprior: bool) -> Self {
        Self { hyperprior, ..self }
    }

    /// Stops once an iteration moves the mean by less than this share of its length, 10⁻⁹ by default.
    pub fn with_tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// The posterior, given one label for each row. An iteration takes O((rows + width) × width²).
    pub fn fit(&self, rows: &[Vec<f64>], labels: &[bool]) -> Result<Weights, RelationError> {
        let width = self.prior_mean.len();
        let fits = rows.len() == labels.len() && rows.iter().all(|row| row.len() == width);
        require(fits, "a regression needs a label for each row, and a weight for each column")?;
        let (x, prior) = (matrix(rows, width), &self.prior_mean);
        let pull = x.transpose() * Col::from_fn(rows.len(), |n| if labels[n] { 0.5 } else { -0.5 });
        let mut precisions = vec![if self.hyperprior { GAMMA.0 / GAMMA.1 } else { 1.0 }; width];
        let mut curvatures = Col::full(rows.len(), 2.0 * lambda(0.1));
        let (mut mean, mut covariance) = (Col::zeros(width), Mat::zeros(0, 0));
        for iteration in 0..MOST_ITERATIONS {
            let mut precision = x.transpose() * (curvatures.as_diagonal() * &x);
            (0..width).for_each(|i| precision[(i, i)] += precisions[i]);
            covariance = inverse(precision.as_ref())?;
            let new = &covariance * Col::from_fn(width, |i| precisions[i] * prior[i] + pull[i]);
            let settled =
                iteration > 0 && (&new - &mean).norm_l2() <= self.tolerance * new.norm_l2();
            mean = new;
            if settled {
                break;
            }
            let (scores, spreads) = (&x * &mean, spreads(x.as_ref(), covariance.as_ref()));
            curvatures =
                Col::from_fn(rows.len(), |n| 2.0 * lambda((spreads[n] + scores[n].powi(2)).sqrt()));
            for i in (0..width).filter(|_| self.hyperprior) {
                let rate = GAMMA.1 + ((mean[i] - prior[i]).powi(2) + covariance[(i, i)]) / 2.0;
                precisions[i] = (GAMMA.0 + 0.5) / rate;
            }
        }
        let covariance = covariance.col_iter().flat_map(|column| column.iter().copied()).collect();
        Ok(Weights { mean: mean.iter().copied().collect(), covariance })
    }
}

impl Weights {
    /// The most probable weights.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The covariance of two weights.
    pub fn covariance(&self, i: usize, j: usize) -> f64 {
        self.covariance_matrix()[(i, j)]
    }

    /// For each row, the mean and the variance of its product with the weights.
    ///
    /// # Panics
    /// If a row is narrower than the weights.
    pub fn scores(&self, rows: &[Vec<f64>]) -> Vec<(f64, f64)> {
        let spreads = spreads(matrix(rows, self.mean.len()).as_ref(), self.covariance_matrix());
        rows.iter().map(|row| dot(row, &self.mean)).zip(spreads).collect()
    }

    /// For each row, the variational lower bound on the probability that its label is true. So
    /// uncertain rows lean to "no".
    pub fn probabilities(&self, rows: &[Vec<f64>]) -> Vec<f64> {
        self.scores(rows).into_iter().map(|(mean, variance)| lower_bound(mean, variance)).collect()
    }

    fn covariance_matrix(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice(&self.covariance, self.mean.len(), self.mean.len())
    }
}

/// The curvature of the quadratic bound that touches the log sigmoid at ±ξ.
pub(super) fn lambda(xi: f64) -> f64 {
    if xi < 1e-8 { 0.125 } else { (xi / 2.0).tanh() / (4.0 * xi) }
}

pub(super) fn inverse(positive_definite: MatRef<f64>) -> Result<Mat<f64>, RelationError> {
    let factors = positive_definite.llt(Side::Lower);
    Ok(factors.map_err(|cause| RelationError::Numerical(cause.to_string()))?.inverse())
}

/// x′Vx for each row x.
fn spreads(x: MatRef<f64>, covariance: MatRef<f64>) -> Vec<f64> {
    let mut sums = vec![0.0; x.nrows()];
    for (left, right) in (x * covariance).col_iter().zip(x.col_iter()) {
        sums.iter_mut().zip(left.iter().zip(right.iter())).for_each(|(sum, (a, b))| *sum += a * b);
    }
    sums.iter().map(|sum| sum.max(0.0)).collect()
}

/// The bound on E σ(z) for z ~ N(m, s).
fn lower_bound(m: f64, s: f64) -> f64 {
    let xi = best_xi(m, s);
    let lambda = lambda(xi);
    let k = 1.0 + 2.0 * lambda * s;
    let exponent = (m + s / 4.0 - 2.0 * lambda * m * m) / (2.0 * k);
    (-softplus(-xi) - xi / 2.0 + lambda * xi * xi - k.ln() / 2.0 + exponent).exp().min(1.0)
}

/// Where that bound is tightest. It is flat there, so five digits are plenty.
pub(super) fn best_xi(m: f64, s: f64) -> f64 {
    let mut xi = (m * m + s).sqrt();
    for _ in 0..MOST_ITERATIONS {
        let k = 1.0 + 2.0 * lambda(xi) * s;
        let last = std::mem::replace(&mut xi, (s / k + ((m + s / 2.0) / k).powi(2)).sqrt());
        if (xi - last).abs() <= 1e-5 * xi {
            break;
        }
    }
    xi
}
