//! What a cluster's members say of its mean and covariance.
//!
//! With strength c and d columns, Σ ~ InverseWishart(2c I, d + 3), whose mean is c I, and
//! μ ~ Normal(0, 9 Σ / c).
//! A further member then has Student's distribution, with 4 + members degrees of freedom.

use std::f64::consts::PI;

use faer::linalg::solvers::{Llt, Solve};
use faer::{Col, Mat, Side};
use graphnets_data::Generator;
use rand::RngExt;
use rand_distr::{ChiSquared, StandardNormal};

use crate::climb::dot;
use crate::logs::ln_gamma;
use crate::moments::half_ln_determinant;

pub(super) const MOST_COLUMNS: usize = 16;

/// The variance of the clusters' means, where the data has 1. If it were about 1, entities on their
/// own would fit a single cloud as well as one cluster does.
pub(crate) const ROOM: f64 = 9.0;

pub(super) struct Gaussian {
    freedom: f64,
    /// The members, plus the weight of the prior's mean.
    weight: f64,
    mean: Vec<f64>,
    /// The inverse of the scatter matrix.
    inverse: Vec<f64>,
    /// The terms of the density that change with the members, but not with the newcomer.
    ln_scale: f64,
}

/// A row with gaps, against a cluster.
struct Partial {
    gaps: Vec<usize>,
    /// The row with each gap at its likeliest value.
    filled: Vec<f64>,
    /// Of the inverse's part among the gaps.
    factor: Llt<f64>,
}

impl Gaussian {
    pub fn new(width: usize, strength: f64) -> Self {
        let entry = |x: usize| if x.is_multiple_of(width + 1) { 0.5 / strength } else { 0.0 };
        let weight = strength / ROOM;
        let volume = 2.0 * PI * strength * (weight + 1.0) / weight;
        let ln_scale = ln_gamma(2.0 + width as f64 / 2.0) - width as f64 / 2.0 * volume.ln();
        Self {
            freedom: 4.0,
            weight,
            mean: vec![0.0; width],
            inverse: (0..width * width).map(entry).collect(),
            ln_scale,
        }
    }

    pub fn ln_density(&self, row: &[f64]) -> f64 {
        self.ln_scale - (self.freedom + row.len() as f64) / 2.0 * self.stretch(row).ln()
    }

    /// With the gaps, which are NaN, integrated out.
    pub fn ln_partial_density(&self, row: &[f64]) -> f64 {
        let Partial { gaps, filled, factor } = self.partial(row);
        let (all, lacking) = (self.freedom + row.len() as f64, gaps.len() as f64);
        let volume = lacking / 2.0 * (PI / self.shrinking()).ln() - half_ln_determinant(&factor);
        let gammas = ln_gamma((all - lacking) / 2.0) - ln_gamma(all / 2.0);
        self.ln_scale + volume + gammas - (all - lacking) / 2.0 * self.stretch(&filled).ln()
    }

    /// The row with a sample in each gap.
    pub fn completed(&self, row: &[f64], generator: &mut Generator) -> Vec<f64> {
        let Partial { gaps, mut filled, factor } = self.partial(row);
        let squares =
            ChiSquared::new(self.freedom + (row.len() - gaps.len()) as f64).expect("it is above 0");
        let spread = (self.stretch(&filled) / self.shrinking() / generator.sample(squares)).sqrt();
        let mut offsets =
            Mat::from_fn(gaps.len(), 1, |_, _| spread * generator.sample::<f64, _>(StandardNormal));
        factor.L().transpose().solve_upper_triangular_in_place(&mut offsets);
        gaps.iter().zip(offsets.col(0).iter()).for_each(|(&gap, offset)| filled[gap] += offset);
        filled
    }

    /// Adds a member, or with `sign` −1 takes it out, by Sherman and Morrison's formula.
    pub fn shift(&mut self, row: &[f64], sign: f64) {
        let ((pull, distance), weight, width) = (self.pull(row), self.weight + sign, row.len());
        let (share, shrinking) = (sign * self.weight / weight, self.shrinking());
        let growth = 1.0 + share * distance;
        for (entries, along) in self.inverse.chunks_mut(width.max(1)).zip(pull) {
            entries
                .iter_mut()
                .zip(pull)
                .for_each(|(entry, x)| *entry -= share / growth * along * x);
        }
        self.mean.iter_mut().zip(row).for_each(|(mean, x)| *mean += sign * (x - *mean) / weight);
        let gammas = gamma_step(self.freedom.min(self.freedom + sign), width);
        (self.weight, self.freedom) = (weight, self.freedom + sign);
        self.ln_scale +=
            sign * gammas + 0.5 * ((self.shrinking() / shrinking).powi(width as i32) / growth).ln();
    }

    fn shrinking(&self) -> f64 {
        self.weight / (self.weight + 1.0)
    }

    fn stretch(&self, row: &[f64]) -> f64 {
        1.0 + self.shrinking() * self.pull(row).1
    }

    /// The inverse times the row less the mean, and the product of those two.
    fn pull(&self, row: &[f64]) -> ([f64; MOST_COLUMNS], f64) {
        let (mut apart, mut pull, width) = ([0.0; MOST_COLUMNS], [0.0; MOST_COLUMNS], row.len());
        (0..width).for_each(|x| apart[x] = row[x] - self.mean[x]);
        (0..width)
            .for_each(|x| pull[x] = dot(&self.inverse[x * width..][..width], &apart[..width]));
        (pull, dot(&pull[..width], &apart[..width]))
    }

    fn partial(&self, row: &[f64]) -> Partial {
        let gaps: Vec<_> = (0..row.len()).filter(|&x| row[x].is_nan()).collect();
        let mut filled = row.to_vec();
        gaps.iter().for_each(|&gap| filled[gap] = self.mean[gap]);
        let among = Mat::from_fn(gaps.len(), gaps.len(), |a, b| {
            self.inverse[gaps[a] * row.len() + gaps[b]]
        });
        let (factor, pull) =
            (among.llt(Side::Lower).expect("the prior keeps it positive"), self.pull(&filled).0);
        let offsets = factor.solve(Col::from_fn(gaps.len(), |x| pull[gaps[x]]));
        gaps.iter().zip(offsets.iter()).for_each(|(&gap, offset)| filled[gap] -= offset);
        Partial { gaps, filled, factor }
    }
}

/// How ln Γ((ν + d) / 2) − ln Γ(ν / 2) grows from ν to ν + 1.
fn gamma_step(freedom: f64, width: usize) -> f64 {
    let whole = (0..width / 2)
        .map(|x| 1.0 + 1.0 / (freedom + (width % 2 + 2 * x) as f64))
        .product::<f64>()
        .ln();
    let half = || {
        ln_gamma(freedom / 2.0 + 1.0) - 2.0 * ln_gamma((freedom + 1.0) / 2.0)
            + ln_gamma(freedom / 2.0)
    };
    if width.is_multiple_of(2) { whole } else { whole + half() }
}
