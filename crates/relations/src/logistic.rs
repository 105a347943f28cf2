//! Logistic regression on the difference of two entities' features.

use faer::Mat;
use serde::{Deserialize, Serialize};

use crate::findings::credit;
use crate::lesson::{pairs_of, renumbered};
use crate::model::{by_relation, dot, sigmoid};
use crate::pair::compacted;
use crate::preparation::Preparation;
use crate::ranker::{Loss, Ranker, matrix};
use crate::{Centring, Entities, Judgement, Lesson, Pair, RelationError, RelationModel, Split};

const FOLDS: usize = 5;

/// The baseline: p(a, b) = σ(w · (a − b)) on all features, with an L2 penalty that cross-validation
/// chooses. Its config says what the folds hold out, and should be the [`Split`] of the test.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Logistic {
    preparation: Preparation,
    /// For each relation.
    weights: Vec<Vec<f64>>,
}

impl RelationModel for Logistic {
    type Config = Split;

    fn learn(&split: &Split, lesson: &Lesson) -> Result<Self, RelationError> {
        lesson.require_features_and_negatives()?;
        let preparation = Preparation::fit(&lesson.entities, &Centring::Standard, usize::MAX)?;
        let fit = |relation| {
            let (features, judgements) = examples(&preparation, lesson, relation)?;
            let penalty = cross_validate(&features, &judgements, split)?.precision
                / judgements.len().max(1) as f64;
            ranker(&features, &judgements, penalty).fit(vec![0.0; features.ncols()])
        };
        let weights = (0..lesson.relations.len()).map(fit).collect::<Result<_, _>>()?;
        Ok(Self { preparation, weights })
    }

    fn probabilities(
        &self,
        entities: &Entities,
        pairs: &[Pair],
    ) -> Result<Vec<f64>, RelationError> {
        by_relation(&self.weights, pairs, |weights, pairs| {
            let (used, pairs) = compacted(pairs);
            let scores = Vec::from_iter(
                self.preparation.rows(entities, &used)?.iter().map(|x| dot(x, weights)),
            );
            Ok(pairs.iter().map(|pair| sigmoid(scores[pair.first] - scores[pair.second])).collect())
        })
    }
}

/// What cross-validation finds for one relation.
pub(crate) struct Validation {
    /// That of the best normal prior on the weights.
    pub precision: f64,
    /// How much larger the share of right answers is on training pairs than on held-out ones.
    pub optimism: f64,
}

/// How well a linear score predicts new entities, in each relation.
pub(crate) fn validate(
    preparation: &Preparation,
    lesson: &Lesson,
) -> Result<Vec<Validation>, RelationError> {
    let each = |relation| {
        let (features, judgements) = examples(preparation, lesson, relation)?;
        cross_validate(&features, &judgements, Split::Entities)
    };
    (0..lesson.relations.len()).map(each).collect()
}

/// The judgements of one relation, and a row for each of their entities.
fn examples(
    preparation: &Preparation,
    lesson: &Lesson,
    relation: usize,
) -> Result<(Mat<f64>, Vec<Judgement>), RelationError> {
    let judgements = lesson.of_relation(relation);
    let (used, pairs) = compacted(&pairs_of(&judgements));
    Ok((
        matrix(&preparation.rows(&lesson.entities, &used)?, preparation.kept.len()),
        renumbered(&judgements, pairs),
    ))
}

fn ranker<'a>(features: &'a Mat<f64>, judgements: &'a [Judgement], penalty: f64) -> Ranker<'a> {
    Ranker { features, judgements, loss: Loss::Logistic, penalty }
}

/// Lowers the penalty in steps of √10, until the loss on the held-out pairs rises.
fn cross_validate(
    features: &Mat<f64>,
    judgements: &[Judgement],
    split: Split,
) -> Result<Validation, RelationError> {
    let fold = |fold: usize| {
        let held_out = |(place, judgement): &(usize, &Judgement)| match split {
            Split::Pairs => place % FOLDS == fold,
            Split::Entities => judgement.pair.ends().iter().any(|entity| entity % FOLDS == fold),
        };
        let (validation, training): (Vec<_>, Vec<_>) =
            judgements.iter().enumerate().partition(held_out);
        let [training, validation] =
            [training, validation].map(|x| Vec::from_iter(x.iter().map(|x| *x.1)));
        (training, validation, vec![0.0; features.ncols()])
    };
    let mut folds: Vec<_> = (0..FOLDS).map(fold).collect();
    let (mut best, mut least) = (Validation { precision: 1.0, optimism: 0.25 }, f64::INFINITY);
    for penalty in (0..14).map(|step| features.ncols() as f64 * 0.1f64.powf(f64::from(step) / 2.0))
    {
        let (mut fitted, mut margins) = (Vec::new(), Vec::new());
        for (training, validation, weights) in &mut folds {
            *weights = ranker(features, training, penalty).fit(std::mem::take(weights))?;
            fitted.extend(ranker(features, training, penalty).margins(weights));
            margins.extend(ranker(features, validation, penalty).margins(weights));
        }
        let loss: f64 = margins.iter().map(|&margin| Loss::Logistic.value(margin)).sum();
        if loss >= least {
            break;
        }
        // Four imagined pairs steady the share when pairs are few.
        let share = |margins: &[f64], imagined| {
            (imagined + margins.iter().map(|&x| credit(x, 0.0)).sum::<f64>())
                / (margins.len() + 4) as f64
        };
        let (precision, optimism) =
            (penalty * judgements.len().max(1) as f64, share(&fitted, 4.0) - share(&margins, 3.0));
        (best, least) = (Validation { precision, optimism }, loss);
    }
    Ok(best)
}
