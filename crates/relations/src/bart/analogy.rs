//! Analogies between relations, such as larger : smaller :: faster : slower.

use faer::{Col, Mat};

use super::regression::inverse;
use super::{Bart, Weights};
use crate::RelationError;

impl Bart {
    /// How badly A : B :: C : D holds, for relations by their places. Of several C : D, the one at
    /// the least distance is the answer.
    ///
    /// The features of A and B, from the most important down, each take the free feature of C and D
    /// whose weights are most alike. The distance is the symmetric Kullback-Leibler divergence of A
    /// from C so rearranged, plus that of B from D.
    ///
    /// # Panics
    /// If there is no relation at one of the places.
    pub fn analogy_distance(
        &self,
        stem: [usize; 2],
        other: [usize; 2],
    ) -> Result<f64, RelationError> {
        let count = self.features().len();
        let marginals = |relations: [usize; 2], features: &[usize]| {
            let places: Vec<_> =
                features.iter().copied().chain(features.iter().map(|x| x + count)).collect();
            relations
                .iter()
                .map(|&x| Normal::marginal(self.weights(x), &places))
                .collect::<Result<Vec<_>, _>>()
        };
        let distance = |ours: &[Normal], theirs: &[Normal]| -> f64 {
            ours.iter().zip(theirs).map(|(ours, theirs)| ours.divergence(theirs)).sum()
        };
        let importance = |feature: usize| -> f64 {
            let each =
                stem.iter().flat_map(|&x| [feature, feature + count].map(|i| (self.weights(x), i)));
            each.map(|(weights, i)| weights.mean()[i].abs() / weights.covariance(i, i).sqrt()).sum()
        };
        let mut order: Vec<_> = (0..count).collect();
        order.sort_by(|&a, &b| importance(b).total_cmp(&importance(a)));
        let free = (0..count).map(|feature| Ok((feature, marginals(other, &[feature])?)));
        let (mut free, mut matched) =
            (free.collect::<Result<Vec<_>, RelationError>>()?, Vec::new());
        for &feature in &order {
            let ours = marginals(stem, &[feature])?;
            let distances = free.iter().map(|(_, theirs)| distance(&ours, theirs)).enumerate();
            let nearest =
                distances.min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(place, _)| place);
            matched.push(free.remove(nearest).0);
        }
        Ok(distance(&marginals(stem, &order)?, &marginals(other, &matched)?))
    }
}

struct Normal {
    mean: Col<f64>,
    covariance: Mat<f64>,
    precision: Mat<f64>,
}

impl Normal {
    fn marginal(weights: &Weights, places: &[usize]) -> Result<Self, RelationError> {
        let count = places.len();
        let covariance =
            Mat::from_fn(count, count, |i, j| weights.covariance(places[i], places[j]));
        let mean = Col::from_fn(count, |i| weights.mean()[places[i]]);
        Ok(Self { mean, precision: inverse(covariance.as_ref())?, covariance })
    }

    /// KL(p ‖ q) + KL(q ‖ p)
    fn divergence(&self, other: &Self) -> f64 {
        let (count, shift) = (self.mean.nrows(), |i| self.mean[i] - other.mean[i]);
        let term = |place: usize| {
            let at @ (i, j) = (place % count, place / count);
            let (ours, theirs) = (self.precision[at], other.precision[at]);
            (ours + theirs) * shift(i) * shift(j)
                + ours * other.covariance[at]
                + theirs * self.covariance[at]
        };
        (0..count * count).map(term).sum::<f64>() / 2.0 - count as f64
    }
}
