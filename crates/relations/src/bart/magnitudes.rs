//! BARTlet (Chen, Lu and Holyoak 2014): a magnitude for each entity, from a one-place predicate.

use super::predicates::fit_predicate;
use super::{BartConfig, Weights};
use crate::error::require;
use crate::lesson::Continuum;
use crate::preparation::Preparation;
use crate::ranker::{Loss, Ranker, matrix};
use crate::{Entities, Judgement, Lesson, Pair, RelationError};

/// A belief about how large an entity is, in arbitrary units.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Magnitude {
    /// The best guess.
    pub mean: f64,
    /// The uncertainty.
    pub variance: f64,
}

impl Magnitude {
    /// How surely this is the greater, as dₐ.
    pub fn discriminability(self, other: Self) -> f64 {
        (self.mean - other.mean) / ((self.variance + other.variance) / 2.0).sqrt()
    }
}

/// The end of a continuum that a question draws attention to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Pole {
    /// "Which is larger?"
    Greater,
    /// "Which is smaller?"
    Lesser,
}

/// The weights of a predicate such as "large", read as a scale.
#[derive(Debug, Clone)]
pub struct Magnitudes {
    preparation: Preparation,
    weights: Weights,
}

impl Magnitudes {
    /// Learns the scale of a relation, from a lesson that was drawn from ratings.
    ///
    /// A ranking SVM learns from the lesson's pairs, and from the three entities at each end against
    /// all others. Its weights are the prior mean of the predicate.
    pub fn learn(
        config: &BartConfig,
        lesson: &Lesson,
        relation: usize,
    ) -> Result<Self, RelationError> {
        const COST: f64 = 0.1;
        const PRIOR_SCALE: f64 = 5.0;
        lesson.require_features_and_negatives()?;
        let Some(continuum @ Continuum::Rated(ratings)) = lesson.continua.get(relation) else {
            return Err(RelationError::Setting("magnitudes are learned from ratings".into()));
        };
        let preparation = config.preparation(lesson)?;
        let rows = preparation.rows(&lesson.entities, &lesson.entities.all())?;
        let mut judgements = lesson.of_relation(relation);
        for end in continuum.ends(3).concat() {
            let others = (0..rows.len())
                .filter(|&other| ratings[other].is_some() && ratings[other] != ratings[end]);
            let judged = |other| Judgement {
                pair: Pair::new(end, other),
                holds: ratings[end] > ratings[other],
            };
            judgements.extend(others.map(judged));
        }
        let (width, penalty) = (preparation.kept.len(), 1.0 / (COST * judgements.len() as f64));
        let ranker = Ranker {
            features: &matrix(&rows, width),
            judgements: &judgements,
            loss: Loss::SquaredHinge,
            penalty,
        };
        let prior = ranker.fit(vec![0.0; width])?.iter().map(|x| PRIOR_SCALE * x).collect();
        Ok(Self { weights: fit_predicate(continuum, &rows, prior)?, preparation })
    }

    /// The magnitudes of some entities.
    pub fn of(
        &self,
        entities: &Entities,
        among: &[usize],
    ) -> Result<Vec<Magnitude>, RelationError> {
        let scores = self.weights.scores(&self.preparation.rows(entities, among)?);
        Ok(scores.into_iter().map(|(mean, variance)| Magnitude { mean, variance }).collect())
    }

    /// The same under a question. Attention goes to the entity nearest its pole, and variances grow
    /// with the distance from there. That gives the semantic congruity effect.
    pub fn attending(
        &self,
        pole: Pole,
        entities: &Entities,
        among: &[usize],
    ) -> Result<Vec<Magnitude>, RelationError> {
        let mut magnitudes = self.of(entities, among)?;
        let means = || magnitudes.iter().map(|magnitude| magnitude.mean);
        let (low, high) = (means().fold(f64::MAX, f64::min), means().fold(f64::MIN, f64::max));
        require(low < high, "attention needs entities of different magnitudes")?;
        let (reference, growth) = match pole {
            Pole::Greater => (high, 4.6),
            Pole::Lesser => (low, 5.3),
        };
        for magnitude in &mut magnitudes {
            magnitude.variance *=
                0.1 * (growth * (reference - magnitude.mean).abs() / (high - low)).exp();
        }
        Ok(magnitudes)
    }
}
