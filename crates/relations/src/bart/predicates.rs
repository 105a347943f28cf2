//! One-place predicates such as "large", and the prior that they give to "larger".

use super::{Regression, TOLERANCE, Weights};
use crate::lesson::Continuum;
use crate::preparation::Preparation;
use crate::{Judgement, Lesson, RelationError};

pub(super) struct Predicates {
    width: usize,
    /// Each predicate's mean weights, and its probability for each entity.
    each: Vec<(Vec<f64>, Vec<f64>)>,
}

impl Predicates {
    /// Two for each continuum of the lesson, or none if they are not `wanted`.
    pub fn learn(
        lesson: &Lesson,
        preparation: &Preparation,
        wanted: bool,
    ) -> Result<Self, RelationError> {
        let (width, mut each) = (preparation.kept.len(), Vec::new());
        if !wanted || lesson.continua.is_empty() {
            return Ok(Self { width, each });
        }
        let rows = preparation.rows(&lesson.entities, &lesson.entities.all())?;
        // The low predicate has the same examples with the labels exchanged, so the opposite weights.
        let mirrored: Vec<_> = rows.iter().map(|row| negated(row)).collect();
        for continuum in &lesson.continua {
            let high = fit_predicate(continuum, &rows, vec![0.0; width])?;
            each.push((high.mean().to_vec(), high.probabilities(&rows)));
            each.push((negated(high.mean()), high.probabilities(&mirrored)));
        }
        Ok(Self { width, each })
    }

    /// [u; −u], where u is the predicate that is most often truer of the first entity than of the
    /// second. Tied predicates are averaged.
    pub fn prior_mean(&self, judgements: &[Judgement]) -> Vec<f64> {
        let votes = |truth: &[f64]| {
            judgements
                .iter()
                .filter(|x| x.holds && truth[x.pair.first] > truth[x.pair.second])
                .count()
        };
        let most = self.each.iter().map(|(_, truth)| votes(truth)).max();
        let winners: Vec<_> =
            self.each.iter().filter(|(_, truth)| Some(votes(truth)) == most).collect();
        let average =
            |i: usize| winners.iter().map(|(mean, _)| mean[i] / winners.len() as f64).sum();
        let first_role: Vec<f64> = (0..self.width).map(average).collect();
        [first_role.clone(), negated(&first_role)].concat()
    }
}

/// The predicate that is true at the high end of a continuum and false at the low end.
pub(super) fn fit_predicate(
    continuum: &Continuum,
    rows: &[Vec<f64>],
    prior_mean: Vec<f64>,
) -> Result<Weights, RelationError> {
    let [high, low] = continuum.extremes();
    let examples: Vec<_> = high.iter().chain(&low).map(|&entity| rows[entity].clone()).collect();
    let labels: Vec<_> = (0..examples.len()).map(|place| place < high.len()).collect();
    Regression::new(prior_mean).with_tolerance(TOLERANCE).fit(&examples, &labels)
}

fn negated(values: &[f64]) -> Vec<f64> {
    values.iter().map(|x| -x).collect()
}
