//! The settings of the supervised training loop.

mod fit;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use burn::Tensor;
use burn::module::{Module, ModuleVisitor, Param, ParamId};
use burn::optim::ModuleOptimizer;
use graphnets_data::Example;
use graphnets_graph::Graph;
use indicatif::MultiProgress;

use crate::{Criterion, Schedule, TrainError};

type Loss = dyn Fn(&Graph, &Example) -> Result<Tensor<1>, TrainError> + Send + Sync;

/// Trains any [`GraphNetwork`](graphnets_blocks::GraphNetwork) on edge, node or graph targets.
///
/// By default it runs 60 epochs of batches of 32, with Adam at 0.003, a cosine schedule, the
/// gradients' joint norm clipped at 1, and a progress bar if standard error is a terminal.
#[derive(Clone)]
pub struct Trainer {
    epochs: usize,
    last_epoch: Option<usize>,
    checkpoint: Option<PathBuf>,
    batch_size: usize,
    learning_rate: f64,
    schedule: Schedule,
    clip_norm: Option<f64>,
    weight_penalty: f64,
    patience: Option<usize>,
    criterion: Criterion,
    /// Without one, it is [`loss`](crate::loss()).
    loss: Option<Arc<Loss>>,
    /// Without one, it is `FusedAdam`.
    optimizer: Option<ModuleOptimizer>,
    seed: u64,
    /// Clones that train at the same time show their bars one under another.
    progress: Option<MultiProgress>,
}

impl Default for Trainer {
    fn default() -> Self {
        Self {
            epochs: 60,
            last_epoch: None,
            checkpoint: None,
            batch_size: 32,
            learning_rate: 3e-3,
            schedule: Schedule::Cosine { warm_up: 0.02 },
            clip_norm: Some(1.0),
            weight_penalty: 0.0,
            patience: None,
            criterion: Criterion::Metric,
            loss: None,
            optimizer: None,
            seed: 0,
            progress: Some(MultiProgress::new()),
        }
    }
}

impl Trainer {
    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of passes over the examples.
    pub fn with_epochs(self, epochs: usize) -> Self {
        Self { epochs, ..self }
    }

    /// Stops after this epoch, but leaves the schedule as long as it is. So a run that is resumed with
    /// a later bound ends as if it had had that from the start.
    pub fn with_last_epoch(self, last_epoch: usize) -> Self {
        Self { last_epoch: Some(last_epoch), ..self }
    }

    /// Keeps the state of the run in this file, and goes on from there if the file exists. With the
    /// same model, examples and settings, it then ends with the same weights as an unbroken run.
    /// The file is replaced, whole, after an epoch: at most once a second, and at the end.
    pub fn with_checkpoint(self, path: impl Into<PathBuf>) -> Self {
        Self { checkpoint: Some(path.into()), ..self }
    }

    /// Sets the number of examples in a step.
    pub fn with_batch_size(self, batch_size: usize) -> Self {
        Self { batch_size, ..self }
    }

    /// Sets the learning rate that the schedule scales.
    pub fn with_learning_rate(self, learning_rate: f64) -> Self {
        Self { learning_rate, ..self }
    }

    /// Sets the schedule.
    pub fn with_schedule(self, schedule: Schedule) -> Self {
        Self { schedule, ..self }
    }

    /// Sets or lifts the limit on the norm of all gradients together.
    pub fn with_clip_norm(self, clip_norm: Option<f64>) -> Self {
        Self { clip_norm, ..self }
    }

    /// Also minimises `weight_penalty` / 2 × the sum of all squared weights. Reported losses leave it out.
    pub fn with_weight_penalty(self, weight_penalty: f64) -> Self {
        Self { weight_penalty, ..self }
    }

    /// Stops after this many epochs without a better validation metric.
    pub fn with_patience(self, patience: usize) -> Self {
        Self { patience: Some(patience), ..self }
    }

    /// Sets what makes one epoch better than another.
    pub fn with_criterion(self, criterion: Criterion) -> Self {
        Self { criterion, ..self }
    }

    /// Minimises your function of a batch's output and the batch, which gives one number. Validation
    /// then has no metrics, and the mean of this loss over its graphs chooses the epoch.
    pub fn with_loss(
        self,
        loss: impl Fn(&Graph, &Example) -> Result<Tensor<1>, TrainError> + Send + Sync + 'static,
    ) -> Self {
        Self { loss: Some(Arc::new(loss)), ..self }
    }

    /// Uses any of burn's optimisers, such as `AdamWConfig::new().init()`.
    pub fn with_optimizer(self, optimizer: impl Into<ModuleOptimizer>) -> Self {
        Self { optimizer: Some(optimizer.into()), ..self }
    }

    /// Sets the seed of the order of the examples, and of the dropout masks.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Shows or hides the progress bar.
    pub fn with_progress(self, progress: bool) -> Self {
        Self { progress: progress.then(MultiProgress::new), ..self }
    }

    /// All that must stay the same when a run goes on from its checkpoint.
    fn settings(&self, examples: usize) -> serde_json::Value {
        let mut settings = serde_json::json!({
            "examples": examples, "epochs": self.epochs, "batch_size": self.batch_size,
            "learning_rate": self.learning_rate, "schedule": self.schedule, "clip_norm": self.clip_norm,
            "weight_penalty": self.weight_penalty, "criterion": self.criterion, "seed": self.seed,
        });
        if self.loss.is_some() {
            settings["own_loss"] = true.into();
        }
        settings
    }

    pub(crate) fn check(&self, model: &impl Module, validation: usize) -> Result<(), TrainError> {
        let positive = |value: f64| value > 0.0 && value.is_finite();
        let warm_up = if let Schedule::Cosine { warm_up } = self.schedule { warm_up } else { 0.0 };
        TrainError::check_rules([
            (self.epochs > 0 && self.last_epoch != Some(0), "training needs 1 epoch or more"),
            (self.batch_size > 0, "the batch size must be 1 or more"),
            (positive(self.learning_rate), "the learning rate must be above 0"),
            (self.clip_norm.is_none_or(positive), "the clipping norm must be above 0"),
            ((0.0..=1.0).contains(&warm_up), "the warm-up must be a share from 0 to 1"),
            (
                self.weight_penalty == 0.0 || positive(self.weight_penalty),
                "the weight penalty must be 0 or more",
            ),
            (self.patience != Some(0), "the patience must be 1 or more"),
            (self.patience.is_none() || validation > 0, "early stopping needs validation examples"),
            (
                self.checkpoint.is_none() || self.optimizer.is_none(),
                "checkpoints need the default optimiser",
            ),
        ])?;
        let mut ids = ParameterIds::default();
        model.visit(&mut ids);
        if ids.repeated { Err(TrainError::DuplicateParameter) } else { Ok(()) }
    }
}

#[derive(Default)]
struct ParameterIds {
    seen: HashSet<ParamId>,
    repeated: bool,
}

impl ModuleVisitor for ParameterIds {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.repeated |= !self.seen.insert(param.id);
    }
}
