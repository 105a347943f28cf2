//! Bayesian Analogy with Relational Transformations (Lu, Chen and Holyoak 2012).

mod analogy;
mod clusters;
mod generation;
mod hierarchical;
mod magnitudes;
mod predicates;
mod regression;

use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::lesson::{pairs_of, with_reverses};
use crate::model::by_relation;
use crate::preparation::Preparation;
use crate::{Centring, Entities, Judgement, Lesson, Pair, RelationError, RelationModel};
pub use clusters::Cluster;
pub use hierarchical::Hierarchical;
pub use magnitudes::{Magnitude, Magnitudes, Pole};
use predicates::Predicates;
pub use regression::{Regression, Weights};

/// Fitting further changes no accuracy.
const TOLERANCE: f64 = 1e-3;
/// The fit takes the cube of this.
const MOST_FEATURES: usize = 1000;

/// The settings of [`Bart`], [`Hierarchical`] and [`Magnitudes`].
#[derive(Debug, Clone, PartialEq)]
pub struct BartConfig {
    /// How many features are kept, up to 1,000: those that vary most or, as published, those of
    /// the largest sum if none is negative.
    pub features: usize,
    /// How they are centred and scaled.
    pub centring: Centring,
    /// Whether to learn a comparison from its true pairs alone, as the papers do. Otherwise their
    /// reverses are false examples, and the centring cannot act as an intercept.
    pub positives_only: bool,
    /// Whether one-place predicates give the prior mean, where ratings or lists teach any.
    pub empirical_prior: bool,
    /// Whether each weight's precision is learned.
    pub hyperprior: bool,
}

impl Default for BartConfig {
    fn default() -> Self {
        Self {
            features: 100,
            centring: Centring::Standard,
            positives_only: false,
            ..Self::published()
        }
    }
}

impl BartConfig {
    /// As in the papers, with the centring that this needs.
    pub fn published() -> Self {
        let centring = Centring::PerCategory;
        Self {
            features: 50,
            centring,
            positives_only: true,
            empirical_prior: true,
            hyperprior: true,
        }
    }

    fn preparation(&self, lesson: &Lesson) -> Result<Preparation, RelationError> {
        require(self.features <= MOST_FEATURES, "BART takes at most 1,000 features")?;
        Preparation::fit(
            &lesson.entities.subset(&Vec::from_iter(0..lesson.studied)),
            &self.centring,
            self.features,
        )
    }

    /// Fits the examples of one relation, whose features `rows` gives.
    fn fit(
        &self,
        regression: Regression,
        (judgements, comparative): (&[Judgement], bool),
        rows: impl FnOnce(&[Pair]) -> Result<Vec<Vec<f64>>, RelationError>,
    ) -> Result<Weights, RelationError> {
        let all = if comparative && !self.positives_only {
            with_reverses(judgements)
        } else {
            judgements.to_vec()
        };
        let labels: Vec<bool> = all.iter().map(|judgement| judgement.holds).collect();
        regression.with_tolerance(TOLERANCE).fit(&rows(&pairs_of(&all))?, &labels)
    }
}

/// A relation is a distribution of weights on the features of both entities.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Bart {
    preparation: Preparation,
    relations: Vec<Weights>,
}

impl Bart {
    /// The places of the features that it uses.
    pub fn features(&self) -> &[usize] {
        &self.preparation.kept
    }

    /// A relation's weights on those features in the first role, and then in the second.
    pub fn weights(&self, relation: usize) -> &Weights {
        &self.relations[relation]
    }

    fn fit(config: &BartConfig, lesson: &Lesson) -> Result<Self, RelationError> {
        let preparation = config.preparation(lesson)?;
        let predicates = Predicates::learn(lesson, &preparation, config.empirical_prior)?;
        let relation = |relation| {
            let judgements = lesson.of_relation(relation);
            let prior = Regression::new(predicates.prior_mean(&judgements))
                .with_hyperprior(config.hyperprior);
            let rows = |pairs: &[Pair]| preparation.pair_rows(&lesson.entities, pairs);
            config.fit(prior, (&judgements, lesson.comparative), rows)
        };
        let relations = (0..lesson.relations.len()).map(relation).collect::<Result<_, _>>()?;
        Ok(Self { preparation, relations })
    }
}

impl RelationModel for Bart {
    type Config = BartConfig;

    fn learn(config: &BartConfig, lesson: &Lesson) -> Result<Self, RelationError> {
        lesson.require_features_and_negatives()?;
        Self::fit(config, lesson)
    }

    fn probabilities(
        &self,
        entities: &Entities,
        pairs: &[Pair],
    ) -> Result<Vec<f64>, RelationError> {
        by_relation(&self.relations, pairs, |weights, pairs| {
            Ok(weights.probabilities(&self.preparation.pair_rows(entities, pairs)?))
        })
    }
}
