//! A sampler for the linear-Gaussian model under the Indian buffet process.
//!
//! X = ZA + noise. Z has a column of ones, and a binary column for each feature. A is integrated
//! out. α is exponential with mean 1, and the logarithms of both spreads are uniform.

use std::ops::RangeInclusive;

use faer::linalg::solvers::{DenseSolveCore, Llt, Solve};
use faer::{Mat, MatRef, Side};
use graphnets_data::Generator;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::{Gamma, StandardNormal};

use super::weights::{Weights, add};
use crate::climb::dot;
use crate::logs::{LN_TAU, accepts, draw, ln_factorial};
use crate::moments::{half_ln_determinant, rows};
use crate::sampling::nudge;

/// For the noise and for the weights, where the data has a spread of 1.
pub(super) const LN_SPREADS: [RangeInclusive<f64>; 2] = [-3.0..=0.5, -1.5..=1.5];
/// The features that one entity can take on at a time. The prior of more is negligible.
const MOST_NEW: usize = 6;
pub(super) const MOST_FEATURES: usize = 100;

/// The entities that have a feature.
pub(super) type Feature = Vec<bool>;

#[derive(Debug, Clone)]
pub(super) struct Buffet<'a> {
    data: MatRef<'a, f64>,
    /// With a sample in each missing cell.
    filled: Mat<f64>,
    /// The first is the column of ones.
    pub features: Vec<Feature>,
    /// ln σ of the noise, and of the weights.
    pub ln_spreads: [f64; 2],
    concentration: f64,
    /// ln p(X | Z), after a sweep.
    likelihood: f64,
}

impl<'a> Buffet<'a> {
    pub fn new(data: MatRef<'a, f64>) -> Self {
        let filled = data.map(|&cell| if cell.is_nan() { 0.0 } else { cell });
        let features = vec![vec![true; data.nrows()]];
        Self {
            data,
            filled,
            features,
            ln_spreads: [-0.3, 0.0],
            concentration: 1.0,
            likelihood: 0.0,
        }
    }

    pub fn sweep(&mut self, warming: bool, generator: &mut Generator) {
        self.step(warming, generator);
        if warming && generator.random_bool(0.3) {
            self.leap(generator);
        }
    }

    /// Drops a feature, or gives a new one to those who share what is unexplained of one entity. The
    /// rest get time to adjust, and the result is kept if it is better. This is no valid step of a
    /// chain, so it is for warming up.
    fn leap(&mut self, generator: &mut Generator) {
        let (mut other, count) = (self.clone(), self.features.len());
        if count > 1 && (count > MOST_FEATURES || generator.random_bool(0.6)) {
            other.features.swap_remove(generator.random_range(1..count));
        } else {
            let (weights, model) = (self.weights(), generator.random_range(0..self.data.nrows()));
            let rest = |entity: usize| {
                let (own, row) = self.row(entity);
                weights.predict(&own, &row).2
            };
            let rests: Vec<_> = (0..self.data.nrows()).map(rest).collect();
            other.features.push(rests.iter().map(|rest| dot(rest, &rests[model]) >= 0.0).collect());
        }
        (0..3).for_each(|_| other.step(true, generator));
        if other.joint() > self.joint() {
            *self = other;
        }
    }

    fn row(&self, entity: usize) -> (Vec<bool>, Vec<f64>) {
        let own = self.features.iter().map(|feature| feature[entity]);
        (own.collect(), self.filled.row(entity).iter().copied().collect())
    }

    fn step(&mut self, warming: bool, generator: &mut Generator) {
        let mut weights = self.weights();
        for entity in 0..self.data.nrows() {
            self.resample_row(entity, &mut weights, generator);
        }
        self.features.retain(|feature| feature.contains(&true));
        self.likelihood = self.likelihood_of(&self.features, self.ln_spreads);
        (1..self.features.len()).for_each(|_| self.recombine(warming, generator));
        for (place, range) in LN_SPREADS.iter().enumerate() {
            let mut proposed = self.ln_spreads;
            proposed[place] += nudge(generator) / 2.0;
            let likelihood = self.likelihood_of(&self.features, proposed);
            if range.contains(&proposed[place]) && accepts(likelihood - self.likelihood, generator)
            {
                (self.ln_spreads, self.likelihood) = (proposed, likelihood);
            }
        }
        let posterior = Gamma::new(self.features.len() as f64, 1.0 / (1.0 + self.harmonic()));
        self.concentration = generator.sample(posterior.expect("both are above 0"));
    }

    /// ln p(X, Z), with α integrated out.
    pub fn joint(&self) -> f64 {
        self.likelihood + self.prior_of(&self.features) + ln_factorial(self.features.len() - 1)
    }

    /// The mean of A, with a row for each column of Z.
    pub fn mean_weights(&self) -> Vec<Vec<f64>> {
        self.weights().means
    }

    fn harmonic(&self) -> f64 {
        (1..=self.data.nrows()).map(|count| 1.0 / count as f64).sum()
    }

    /// Of the features in this order.
    fn prior_of(&self, features: &[Feature]) -> f64 {
        let (entities, each) = (self.data.nrows(), (1.0 + self.harmonic()).ln());
        let owners = features[1..].iter().map(|feature| feature.iter().filter(|&&has| has).count());
        owners
            .map(|x| {
                ln_factorial(entities - x) + ln_factorial(x - 1) - ln_factorial(entities) - each
            })
            .sum()
    }

    /// ZᵀZ + (σ_X / σ_A)² I, factored, and ZᵀX.
    fn normal_equations(
        &self,
        features: &[Feature],
        [noise, spread]: [f64; 2],
    ) -> (Llt<f64>, Mat<f64>) {
        let owned =
            Mat::from_fn(self.data.nrows(), features.len(), |row, x| f64::from(features[x][row]));
        let mut gram = owned.transpose() * &owned;
        (0..features.len()).for_each(|x| gram[(x, x)] += (2.0 * (noise - spread)).exp());
        (gram.llt(Side::Lower).expect("the ridge is positive"), owned.transpose() * &self.filled)
    }

    fn likelihood_of(&self, features: &[Feature], [noise, spread]: [f64; 2]) -> f64 {
        let (factor, mut sums) = self.normal_equations(features, [noise, spread]);
        factor.L().solve_lower_triangular_in_place(&mut sums);
        let [entities, width, count] =
            [self.data.nrows(), self.data.ncols(), features.len()].map(|x| x as f64);
        let each = entities * LN_TAU / 2.0
            + (entities - count) * noise
            + count * spread
            + half_ln_determinant(&factor);
        -width * each
            - (self.filled.squared_norm_l2() - sums.squared_norm_l2()) / (2.0 * (2.0 * noise).exp())
    }

    fn weights(&self) -> Weights {
        let (factor, sums) = self.normal_equations(&self.features, self.ln_spreads);
        let owners = self.features.iter().map(|feature| feature.iter().filter(|&&has| has).count());
        Weights {
            inverse: rows(factor.inverse().as_ref()),
            means: rows(factor.solve(sums).as_ref()),
            owners: owners.collect(),
        }
    }

    /// Gibbs sampling against the weights that the other rows imply (Doshi-Velez and Ghahramani).
    fn resample_row(&mut self, entity: usize, weights: &mut Weights, generator: &mut Generator) {
        let (entities, noise) = (self.data.nrows() as f64, (2.0 * self.ln_spreads[0]).exp());
        let (mut own, mut row) = self.row(entity);
        let known: Vec<_> =
            self.data.row(entity).iter().map(|cell| f64::from(!cell.is_nan())).collect();
        weights.shift(&own, &row, -1.0);
        let cells = known.iter().sum::<f64>();
        let density = |error: f64, doubt: f64| {
            -0.5 * (cells * (1.0 + doubt).ln() + error / (noise * (1.0 + doubt)))
        };
        let error_with = |rest: &[f64], mean: &[f64], sign: f64| {
            rest.iter()
                .zip(mean)
                .zip(&known)
                .map(|((x, mean), known)| known * (x - sign * mean).powi(2))
                .sum::<f64>()
        };

        let (mut pull, mut doubt, mut rest) = weights.predict(&own, &row);
        let mut error = error_with(&rest, &row, 0.0);
        let mut shared: Vec<_> = (1..own.len()).filter(|&x| weights.owners[x] > 0).collect();
        shared.shuffle(generator);
        for feature in shared {
            let (sign, others) =
                (if own[feature] { -1.0 } else { 1.0 }, weights.owners[feature] as f64);
            let flipped = (
                error_with(&rest, &weights.means[feature], sign),
                doubt + 2.0 * sign * pull[feature] + weights.inverse[feature][feature],
            );
            let odds = sign * (others / (entities - others)).ln() + density(flipped.0, flipped.1)
                - density(error, doubt);
            if generator.random::<f64>() * (1.0 + (-odds).exp()) < 1.0 {
                ((error, doubt), own[feature]) = (flipped, !own[feature]);
                add(&mut pull, sign, &weights.inverse[feature]);
                add(&mut rest, -sign, &weights.means[feature]);
            }
        }

        // Features of this entity alone have the mean 0, and only add to the doubt.
        let (mut unused, each): (Vec<_>, _) = (
            (1..own.len()).filter(|&x| weights.owners[x] == 0).collect(),
            (2.0 * (self.ln_spreads[1] - self.ln_spreads[0])).exp(),
        );
        doubt -= each * unused.iter().filter(|&&x| std::mem::take(&mut own[x])).count() as f64;
        let room = (MOST_FEATURES + 1 + unused.len() - own.len()).min(MOST_NEW);
        let weight = |count: usize| {
            count as f64 * (self.concentration / entities).ln() - ln_factorial(count)
                + density(error, doubt + each * count as f64)
        };
        for _ in 0..draw(&(0..=room).map(weight).collect::<Vec<_>>(), generator) {
            doubt += each;
            match unused.pop() {
                Some(feature) => own[feature] = true,
                None => {
                    own.push(true);
                    self.features.push(vec![false; self.data.nrows()]);
                    weights.add_feature(each);
                }
            }
        }
        for column in (0..row.len()).filter(|&column| known[column] == 0.0) {
            row[column] += (noise * (1.0 + doubt)).sqrt()
                * generator.sample::<f64, _>(StandardNormal)
                - rest[column];
            self.filled[(entity, column)] = row[column];
        }
        weights.shift(&own, &row, 1.0);
        self.features.iter_mut().zip(own).for_each(|(feature, has)| feature[entity] = has);
    }

    /// Flips a feature wherever another is on. One row at a time, the chain cannot leave a state in
    /// which a feature stands for the sum or the difference of two. A copy may vanish while it warms
    /// up, which could not be undone, and so is barred later.
    fn recombine(&mut self, warming: bool, generator: &mut Generator) {
        let count = self.features.len();
        if count < 2 {
            return;
        }
        let (changed, mut proposed) = (generator.random_range(1..count), self.features.clone());
        let other = &self.features[(changed + generator.random_range(1..count)) % count];
        proposed[changed].iter_mut().zip(other).for_each(|(has, other)| *has ^= other);
        proposed.retain(|feature| feature.contains(&true));
        if warming || proposed.len() == count {
            let likelihood = self.likelihood_of(&proposed, self.ln_spreads);
            let odds = likelihood - self.likelihood + self.prior_of(&proposed)
                - self.prior_of(&self.features);
            if accepts(odds, generator) {
                (self.features, self.likelihood) = (proposed, likelihood);
            }
        }
    }
}
