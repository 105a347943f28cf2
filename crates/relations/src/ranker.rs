//! A linear score for each entity, fitted to the differences within pairs.

use argmin::core::{CostFunction, Error, Executor, Gradient};
use argmin::solver::linesearch::MoreThuenteLineSearch;
use argmin::solver::quasinewton::LBFGS;
use faer::{Col, ColRef, Mat};

use crate::model::{dot, sigmoid, softplus};
use crate::{Judgement, RelationError};

#[derive(Clone, Copy)]
pub(crate) enum Loss {
    Logistic,
    SquaredHinge,
}

impl Loss {
    pub fn value(self, margin: f64) -> f64 {
        match self {
            Self::Logistic => softplus(-margin),
            Self::SquaredHinge => (1.0 - margin).max(0.0).powi(2),
        }
    }

    fn slope(self, margin: f64) -> f64 {
        match self {
            Self::Logistic => -sigmoid(-margin),
            Self::SquaredHinge => -2.0 * (1.0 - margin).max(0.0),
        }
    }
}

/// Minimises the mean loss of the judgements, plus `penalty` / 2 × |weights|².
#[derive(Clone, Copy)]
pub(crate) struct Ranker<'a> {
    /// One row for each entity.
    pub features: &'a Mat<f64>,
    pub judgements: &'a [Judgement],
    pub loss: Loss,
    pub penalty: f64,
}

impl Ranker<'_> {
    pub fn fit(self, start: Vec<f64>) -> Result<Vec<f64>, RelationError> {
        const FLAT: f64 = 1e-5;
        let solve = || {
            let slope = self.gradient(&start)?;
            if dot(&slope, &slope).sqrt() <= FLAT {
                return Ok(start);
            }
            let solver = LBFGS::new(MoreThuenteLineSearch::new(), 10).with_tolerance_grad(FLAT)?;
            let executor = Executor::new(self, solver).configure(|x| x.param(start).max_iters(200));
            executor.run()?.state.best_param.ok_or_else(|| Error::msg("there is no solution"))
        };
        solve().map_err(|cause: Error| RelationError::Numerical(cause.to_string()))
    }

    /// For each judgement, the difference of the two scores, which is above 0 if it is right.
    pub fn margins(&self, weights: &[f64]) -> impl Iterator<Item = f64> {
        let scores = self.features * ColRef::from_slice(weights);
        self.judgements
            .iter()
            .map(move |x| sign(x) * (scores[x.pair.first] - scores[x.pair.second]))
    }

    fn count(&self) -> f64 {
        self.judgements.len().max(1) as f64
    }
}

fn sign(judgement: &Judgement) -> f64 {
    if judgement.holds { 1.0 } else { -1.0 }
}

impl CostFunction for Ranker<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, weights: &Vec<f64>) -> Result<f64, Error> {
        let total: f64 = self.margins(weights).map(|margin| self.loss.value(margin)).sum();
        Ok(total / self.count() + self.penalty / 2.0 * dot(weights, weights))
    }
}

impl Gradient for Ranker<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, weights: &Vec<f64>) -> Result<Vec<f64>, Error> {
        let mut pulls = Col::<f64>::zeros(self.features.nrows());
        for (judgement, margin) in self.judgements.iter().zip(self.margins(weights)) {
            let pull = sign(judgement) * self.loss.slope(margin) / self.count();
            pulls[judgement.pair.first] += pull;
            pulls[judgement.pair.second] -= pull;
        }
        let slopes = self.features.transpose() * pulls;
        Ok(slopes
            .iter()
            .zip(weights)
            .map(|(slope, weight)| slope + self.penalty * weight)
            .collect())
    }
}

pub(crate) fn matrix(rows: &[Vec<f64>], width: usize) -> Mat<f64> {
    Mat::from_fn(rows.len(), width, |row, column| rows[row][column])
}
