//! How well a model does on some examples.

use std::fmt;

use burn::module::Module;
use burn::tensor::Device;
use graphnets_blocks::{GraphNetwork, ModelError};
use graphnets_data::{Example, Examples};
use graphnets_graph::{ByLevel, Graph};
use graphnets_ops::{insist_on_fit, within_limits};
use serde::{Deserialize, Serialize};

use crate::TrainError;
use crate::tally::Tally;

/// The score of one level.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Metric {
    /// The fraction of rows whose class is right.
    Accuracy(f64),
    /// The root of the mean square error.
    Rmse(f64),
    /// The area under the ROC curve: how often a row of the second class outranks one of the first.
    Auc(f64),
}

impl Metric {
    /// `accuracy`, `rmse` or `auc`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Accuracy(_) => "accuracy",
            Self::Rmse(_) => "rmse",
            Self::Auc(_) => "auc",
        }
    }

    /// The number itself.
    pub fn value(self) -> f64 {
        let (Self::Accuracy(value) | Self::Rmse(value) | Self::Auc(value)) = self;
        value
    }

    pub(crate) fn with_value(mut self, new: f64) -> Self {
        let (Self::Accuracy(value) | Self::Rmse(value) | Self::Auc(value)) = &mut self;
        *value = new;
        self
    }

    /// A form in which less is better.
    fn error(self) -> f64 {
        match self {
            Self::Accuracy(score) | Self::Auc(score) => 1.0 - score,
            Self::Rmse(error) => error,
        }
    }
}

impl fmt::Display for Metric {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Accuracy(accuracy) => write!(f, "accuracy {:.1}%", 100.0 * accuracy),
            Self::Rmse(error) if *error > 0.0 && *error < 0.01 => write!(f, "RMSE {error:.2e}"),
            Self::Rmse(error) => write!(f, "RMSE {error:.4}"),
            Self::Auc(area) => write!(f, "AUC {area:.3}"),
        }
    }
}

/// Scores over the rows that are not masked.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// The [`loss`](crate::loss()), with every row of a level weighing the same.
    pub loss: f64,
    /// The metric of each level that has one target. For pairs it is the AUC.
    pub metrics: ByLevel<Metric>,
    /// If there are classes, the fraction of graphs in which every one is right.
    pub solved: Option<f64>,
}

/// What makes one model's validation scores better than another's.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Criterion {
    /// The metrics, with the loss to break ties.
    #[default]
    Metric,
    /// The loss. Where one class is rare, accuracy would favour a model that never gives it.
    Loss,
}

impl Criterion {
    pub(crate) fn prefers(self, new: &Scores, old: &Scores) -> bool {
        let errors = |x: &Scores| x.metrics.iter().map(|(_, metric)| metric.error()).sum::<f64>();
        let rank = |x: &Scores| (if self == Self::Metric { errors(x) } else { 0.0 }, x.loss);
        rank(new) < rank(old)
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
    tally(model, batches(examples, 32))?.scores()
}

/// The model's output, without dropout or gradients. The graph is first moved to the model's device.
pub fn predict(model: &impl GraphNetwork, graph: &Graph) -> Result<Graph, ModelError> {
    let model = model.valid();
    model.forward(&input_on(&device_of(&model), graph)?)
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

/// The model's output for an example: for its pairs if it has any, or else for its graph.
pub(crate) fn answer(
    model: &impl GraphNetwork,
    device: &Option<Device>,
    example: &Example,
) -> Result<Graph, ModelError> {
    let graph = input_on(device, example.graph())?;
    match example.pairs() {
        Some(pairs) => model.forward_pairs(&graph, &input_on(device, pairs)?),
        None => model.forward(&graph),
    }
}

pub(crate) fn tally(
    model: &impl GraphNetwork,
    batches: impl Iterator<Item = Result<Example, TrainError>>,
) -> Result<Tally, TrainError> {
    let model = model.valid();
    let (device, mut tally) = (device_of(&model), Tally::default());
    for batch in batches {
        let batch = batch?;
        tally.add(&answer(&model, &device, &batch)?, &batch)?;
    }
    Ok(tally)
}
