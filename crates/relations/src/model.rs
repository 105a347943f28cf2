//! What all models of relations have in common.

use crate::{Entities, Lesson, Pair, RelationError};

/// A model that learns relations from examples, and judges other pairs.
///
/// Implement it to test a model of your own in a [`Study`](crate::Study).
pub trait RelationModel: Sized {
    /// Its settings.
    type Config: Sync;

    /// Learns all relations of the lesson.
    fn learn(config: &Self::Config, lesson: &Lesson) -> Result<Self, RelationError>;

    /// For each pair, the probability that its relation holds. The entities can be any with the
    /// lesson's features; those of the lesson are recognised by name.
    ///
    /// # Panics
    /// If a pair has a place past the entities or the relations.
    fn probabilities(&self, entities: &Entities, pairs: &[Pair])
    -> Result<Vec<f64>, RelationError>;

    /// Whether a study may train several at once, on different threads.
    fn runs_side_by_side(_config: &Self::Config) -> bool {
        true
    }
}

pub(crate) fn sigmoid(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// log(1 + eˣ), without overflow.
pub(crate) fn softplus(x: f64) -> f64 {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    left.iter().zip(right).map(|(a, b)| a * b).sum()
}

/// Answers the pairs one relation at a time, and returns the answers in the pairs' order.
pub(crate) fn by_relation<W>(
    weights: &[W],
    pairs: &[Pair],
    answer: impl Fn(&W, &[Pair]) -> Result<Vec<f64>, RelationError>,
) -> Result<Vec<f64>, RelationError> {
    const AT_ONCE: usize = 8192;
    let (mut order, mut answers) = (Vec::from_iter(0..pairs.len()), vec![0.0; pairs.len()]);
    order.sort_by_key(|&place| pairs[place].relation);
    let groups = order.chunk_by(|&a, &b| pairs[a].relation == pairs[b].relation);
    for places in groups.flat_map(|group| group.chunks(AT_ONCE)) {
        let some: Vec<_> = places.iter().map(|&place| pairs[place]).collect();
        let found = answer(&weights[some[0].relation], &some)?;
        places.iter().zip(found).for_each(|(&place, x)| answers[place] = x);
    }
    Ok(answers)
}
