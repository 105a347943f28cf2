//! How well a model does on some examples.

use std::fmt;

use burn::module::Module;
use burn::tensor::Device;
use graphnets_blocks::{GraphNetwork, ModelError};
use graphnets_data::{Answers, Example, Examples, best_class};
use graphnets_graph::{ByLevel, Graph, Level};
use graphnets_ops::{insist_on_fit, read_back, within_limits};

use crate::TrainError;
use crate::loss::{checked_output, level_loss};

/// The score of one level.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Metric {
    /// The fraction of rows whose class is right.
    Accuracy(f64),
    /// The root of the mean square error.
    Rmse(f64),
}

impl Metric {
    /// `accuracy` or `rmse`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Accuracy(_) => "accuracy",
            Self::Rmse(_) => "rmse",
        }
    }

    /// The number itself.
    pub fn value(self) -> f64 {
        let (Self::Accuracy(value) | Self::Rmse(value)) = self;
        value
    }

    /// A form in which less is better.
    fn error(self) -> f64 {
        match self {
            Self::Accuracy(accuracy) => 1.0 - accuracy,
            Self::Rmse(error) => error,
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accuracy(accuracy) => write!(f, "accuracy {:.1}%", 100.0 * accuracy),
            Self::Rmse(error) => write!(f, "RMSE {error:.4}"),
        }
    }
}

/// Scores over the rows that are not masked.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Scores {
    /// The [`loss`](crate::loss()), with every row of a level weighing the same.
    pub loss: f64,
    /// The metric of each level that has a target.
    pub metrics: ByLevel<Metric>,
    /// If there are classes, the fraction of graphs in which every one is right.
    pub solved: Option<f64>,
}

impl Scores {
    /// The metrics decide, and the loss breaks ties.
    pub(crate) fn is_better_than(&self, other: &Self) -> bool {
        let rank =
            |x: &Self| (x.metrics.iter().map(|(_, metric)| metric.error()).sum::<f64>(), x.loss);
        rank(self) < rank(other)
    }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "loss {:.4}", self.loss)?;
        self.metrics.iter().try_for_each(|(level, metric)| write!(f, ", {level} {metric}"))
    }
}

/// Scores a model, without dropout or gradients, on batches of 32 examples.
pub fn evaluate(
    model: &impl GraphNetwork,
    examples: &(impl Examples + ?Sized),
) -> Result<Scores, TrainError> {
    score(model, batches(examples, 32))
}

pub(crate) fn batches(
    examples: &(impl Examples + ?Sized),
    size: usize,
) -> impl Iterator<Item = Result<Example, TrainError>> {
    (0..examples.count()).step_by(size).map(move |start| {
        let positions: Vec<_> = (start..examples.count()).take(size).collect();
        Ok(examples.batch(0, &positions)?)
    })
}

/// The graph, where the model is.
pub(crate) fn input_on(device: &Option<Device>, graph: &Graph) -> Result<Graph, ModelError> {
    let Some(device) = device else { return Ok(graph.clone()) };
    within_limits(|| {
        graph.attributes().iter().for_each(|(_, x)| insist_on_fit(device, &x.dims()))
    })?;
    Ok(graph.to_device(device))
}

pub(crate) fn device_of(model: &impl Module) -> Option<Device> {
    model.devices().into_iter().next().map(Device::inner)
}

pub(crate) fn score(
    model: &impl GraphNetwork,
    batches: impl Iterator<Item = Result<Example, TrainError>>,
) -> Result<Scores, TrainError> {
    let model = model.valid();
    let (device, mut tally) = (device_of(&model), Tally::default());
    for batch in batches {
        let batch = batch?;
        tally.add(&model.forward(&input_on(&device, batch.graph())?)?, &batch)?;
    }
    tally.finish()
}

#[derive(Default)]
struct Tally {
    levels: [LevelTally; 3],
    graphs: usize,
    solved: usize,
}

#[derive(Default)]
struct LevelTally {
    rows: usize,
    loss: f64,
    /// `None` for regression.
    right: Option<usize>,
}

impl Tally {
    fn add(&mut self, output: &Graph, batch: &Example) -> Result<(), TrainError> {
        let topology = batch.graph().topology();
        let mut solved = vec![None; topology.graph_count()];
        for (level, target) in batch.targets().iter() {
            let (rows, tally) = (target.known_rows().count(), &mut self.levels[level as usize]);
            let logits = checked_output(output, level, target)?;
            if rows == 0 {
                continue;
            }
            let loss: Vec<f64> =
                read_back(level_loss(logits.clone(), target)?).map_err(ModelError::from)?;
            tally.loss += loss[0] * rows as f64;
            if !tally.loss.is_finite() {
                return Err(TrainError::ScoreNotFinite(level));
            }
            tally.rows += rows;
            let Answers::Classes { ref labels, count } = *target.answers() else { continue };
            let logits: Vec<f32> = read_back(logits).map_err(ModelError::from)?;
            for row in target.known_rows() {
                let logits = &logits[row * count..][..count];
                let right = best_class(logits) == labels[row];
                *tally.right.get_or_insert(0) += usize::from(right);
                let graph = match level {
                    Level::Edges => topology.edge_graphs().ids()[row] as usize,
                    Level::Nodes => topology.node_graphs().ids()[row] as usize,
                    Level::Globals => row,
                };
                *solved[graph].get_or_insert(true) &= right;
            }
        }
        self.graphs += solved.iter().flatten().count();
        self.solved += solved.iter().filter(|&&solved| solved == Some(true)).count();
        Ok(())
    }

    fn finish(self) -> Result<Scores, TrainError> {
        let scored =
            ByLevel::from_fn(|level| Some(&self.levels[level as usize]).filter(|x| x.rows > 0));
        let losses = scored.iter().map(|(_, tally)| tally.loss / tally.rows as f64);
        Ok(Scores {
            loss: losses.reduce(|sum, loss| sum + loss).ok_or(TrainError::NoTargets)?,
            metrics: scored.map(|tally| match tally.right {
                Some(right) => Metric::Accuracy(right as f64 / tally.rows as f64),
                None => Metric::Rmse((tally.loss / tally.rows as f64).sqrt()),
            }),
            solved: (self.graphs > 0).then(|| self.solved as f64 / self.graphs as f64),
        })
    }
}
