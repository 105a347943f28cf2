//! How large a network a lesson gets, and how it is trained.

use graphnets_train::Trainer;

use super::GraphConfig;
use super::identity::{Identity, feature_scale};
use super::network::{Design, Reads, Scorer};
use crate::findings::mean;
use crate::logistic::validate;
use crate::{Lesson, RelationError};

/// Comparisons from this many on can teach more than a linear score.
const MANY: usize = 300;

pub(super) struct Recipe {
    pub design: Design,
    pub members: usize,
    /// False pairs to guess for each true one.
    pub guesses: usize,
    pub trainer: Trainer,
    /// With few comparisons: for each relation, how much its accuracy on them overstates that on new entities.
    pub optimisms: Vec<f64>,
}

struct Training {
    members: usize,
    steps: usize,
    rate: f64,
    /// The precision of a normal prior on each weight.
    precision: f64,
}

impl Recipe {
    /// `entities` is the number that occur in the lesson's pairs.
    pub fn new(
        config: &GraphConfig,
        lesson: &Lesson,
        identity: &Identity,
        entities: usize,
    ) -> Result<Self, RelationError> {
        let (pairs, relations) = (lesson.judgements.len(), lesson.relations.len());
        let (reads, relevance) = match identity {
            // Among counts or proportions, a few often say nearly all.
            Identity::Features(x) => {
                (Reads::Features(x.kept.len()), if x.root { 12.0 } else { 1.0 })
            }
            Identity::Names(names) => (Reads::Embeddings(names.len()), 0.0),
        };
        let scorer = Scorer::Comparison;
        let base = Design {
            reads,
            scorer,
            relations,
            width: 16,
            dropout: 0.07,
            relevance,
            skip: 0.4,
            gain: 1.0,
            first_readout: 1.5,
        };
        // Comparisons tell one number for each entity, however many there are.
        let facts = if lesson.comparative { pairs.min(3 * entities * relations) } else { pairs };
        let mut optimisms = Vec::new();
        let (design, training) = match identity {
            _ if !lesson.comparative => {
                let scorer = if config.distmult { Scorer::DistMult } else { Scorer::Free };
                let dropout = if matches!(reads, Reads::Embeddings(_)) { 0.3 } else { 0.03 };
                let design =
                    Design { scorer, width: 48, dropout, gain: 0.3, first_readout: 0.45, ..base };
                (
                    design,
                    Training {
                        members: 2,
                        steps: (pairs / 4).clamp(600, 20_000),
                        rate: 0.01,
                        precision: 0.05,
                    },
                )
            }
            // The pair graphs get a tight prior, and the linear score the one that cross-validation finds.
            Identity::Features(preparation) if facts < MANY * relations => {
                let training = Training { members: 1, steps: 150, rate: 0.02, precision: 3.0 };
                let found = validate(preparation, lesson)?;
                optimisms = found.iter().map(|x| x.optimism).collect();
                let precision = mean(found.iter().map(|x| x.precision.ln())).unwrap_or(0.0).exp();
                let skip =
                    (training.precision / precision).sqrt() / feature_scale(preparation.kept.len());
                (
                    Design {
                        dropout: 0.0,
                        skip: skip.clamp(0.2, 4.0),
                        gain: 0.2,
                        first_readout: 0.0,
                        ..base
                    },
                    training,
                )
            }
            // Many networks that stop early are better than a few that fit every entity.
            _ => {
                let steps = (facts / 28).clamp(150, 1500);
                (base, Training { members: 3000 / steps, steps, rate: 0.006, precision: 0.5 })
            }
        };
        let (guesses, batch) = if lesson.lacks_negatives() { (16, 128) } else { (0, 512) };
        let trainer = Trainer::new()
            .with_epochs(config.epochs.unwrap_or(training.steps.div_ceil(pairs.div_ceil(batch))))
            .with_batch_size(batch)
            .with_learning_rate(training.rate)
            .with_weight_penalty(training.precision / facts as f64)
            .with_progress(false);
        Ok(Self { design, members: training.members, guesses, trainer, optimisms })
    }
}
