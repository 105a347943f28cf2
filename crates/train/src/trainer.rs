//! The supervised training loop.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use burn::Tensor;
use burn::module::{Module, ModuleVisitor, Param, ParamId};
use burn::optim::{GradientsParams, ModuleOptimizer};
use graphnets_blocks::{GraphNetwork, ModelError};
use graphnets_data::{Example, Examples, Generator};
use graphnets_graph::Graph;
use graphnets_ops::{read_back, set_dropout_step, within_limits};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use rand::SeedableRng;
use rand::seq::SliceRandom;

use crate::checkpoint::Progress;
use crate::penalty::add_penalty;
use crate::scores::{answer, batches, input_on};
use crate::{Criterion, Schedule, TrainError, Trained, clip_global_norm, loss};

/// The least time between two checkpoints.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

/// Trains any [`GraphNetwork`] on edge, node or graph targets.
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

    /// Trains the model on its device, and returns it as it was after the epoch with the best
    /// validation metric. With `&[]` for validation, that is the last epoch.
    pub fn fit<M: GraphNetwork>(
        &self,
        model: M,
        training: &(impl Examples + ?Sized),
        validation: &(impl Examples + ?Sized),
    ) -> Result<Trained<M>, TrainError> {
        self.check(&model, validation.count())?;
        let validation: Vec<_> = batches(validation, self.batch_size).collect::<Result<_, _>>()?;
        let settings = self.settings(training.count());
        let mut progress = match self.checkpoint.as_deref().filter(|path| path.exists()) {
            Some(path) => Progress::load(&model, path, &settings)?,
            None => Progress::new(&model),
        };
        let (mut optimizer, mut generator) =
            (self.optimizer.clone(), Generator::seed_from_u64(self.seed));
        let (last, steps) =
            (self.last_epoch.unwrap_or(self.epochs), training.count().div_ceil(self.batch_size));
        let bar = self.progress_bar(last.saturating_mul(steps));
        let mut next_save = Instant::now() + SAVE_INTERVAL;

        for epoch in 0..last {
            let mut order: Vec<_> = (0..training.count()).collect();
            order.shuffle(&mut generator);
            if epoch < progress.trained.history.len() {
                bar.inc(steps as u64);
                continue;
            } else if self.has_stalled(&progress.trained) {
                break;
            }
            let mut losses = Vec::new();
            for (step, positions) in (epoch * steps..).zip(order.chunks(self.batch_size)) {
                let batch = training.batch(epoch, positions)?;
                if batch.targets().iter().any(|(_, target)| target.mask().contains(&true)) {
                    set_dropout_step(self.seed, step as u64);
                    let rate = self.learning_rate
                        * self.schedule.factor(step, self.epochs.saturating_mul(steps));
                    let loss;
                    (progress, loss) = self.step(progress, &mut optimizer, &batch, rate)?;
                    losses.push(loss);
                }
                bar.inc(1);
            }
            let record = progress.end_epoch(losses, &validation, self.criterion)?;
            bar.set_message(format!("epoch {}: {record}", epoch + 1));
            let ends = epoch + 1 == last || self.has_stalled(&progress.trained);
            if let Some(path) =
                self.checkpoint.as_deref().filter(|_| ends || Instant::now() >= next_save)
            {
                let start = Instant::now();
                progress.save(path, &settings)?;
                next_save = Instant::now() + SAVE_INTERVAL.max(20 * start.elapsed());
            }
        }
        Ok(progress.trained)
    }

    fn has_stalled<M>(&self, trained: &Trained<M>) -> bool {
        self.patience.is_some_and(|patience| trained.history.len() - trained.best_epoch > patience)
    }

    /// All that must stay the same when a run goes on from its checkpoint.
    fn settings(&self, examples: usize) -> serde_json::Value {
        serde_json::json!({
            "examples": examples, "epochs": self.epochs, "batch_size": self.batch_size,
            "learning_rate": self.learning_rate, "schedule": self.schedule, "clip_norm": self.clip_norm,
            "weight_penalty": self.weight_penalty, "criterion": self.criterion, "seed": self.seed,
        })
    }

    /// Moves the weights once, and gives the loss from before.
    fn step<M: GraphNetwork>(
        &self,
        mut progress: Progress<M>,
        optimizer: &mut Option<ModuleOptimizer>,
        batch: &Example,
        rate: f64,
    ) -> Result<(Progress<M>, f64), TrainError> {
        let Progress { model, device, .. } = &progress;
        let outputs = match batch.pairs() {
            Some(_) => vec![answer(model, device, batch)?],
            None => model.forward_supervised(&input_on(device, batch.graph())?)?,
        };
        let (loss_and_norm, gradients) = self.gradients(model, &outputs, batch)?;
        progress.model = match optimizer {
            Some(optimizer) => optimizer.step(rate, progress.model, gradients),
            None => progress.adam.step(rate, progress.model, gradients),
        };
        // Reading waits for the device, so it is done once, when all is launched.
        let numbers: Vec<f64> = read_back(loss_and_norm).map_err(ModelError::from)?;
        if !numbers.iter().all(|number| number.is_finite()) {
            return Err(TrainError::Diverged { epoch: progress.trained.history.len() + 1 });
        }
        Ok((progress, numbers[0]))
    }

    /// The loss and the norm of the gradients in one tensor, and then the clipped gradients.
    fn gradients(
        &self,
        model: &impl Module,
        outputs: &[Graph],
        batch: &Example,
    ) -> Result<(Tensor<1>, GradientsParams), TrainError> {
        let losses =
            outputs.iter().map(|output| loss(output, batch)).collect::<Result<Vec<_>, _>>()?;
        let total = losses.into_iter().reduce(|sum, loss| sum + loss).filter(Tensor::is_tracked);
        let mean = total.ok_or(TrainError::NothingToTrain)? / outputs.len() as f64;
        let gradients = within_limits(|| mean.backward()).map_err(ModelError::from)?;
        let mut gradients = GradientsParams::from_grads(gradients, model);
        add_penalty(model, &mut gradients, self.weight_penalty);
        let norm = clip_global_norm(model, &mut gradients, self.clip_norm.unwrap_or(f64::INFINITY));
        let norm = norm.map(|norm| norm.cast(mean.dtype()));
        Ok((Tensor::cat([mean.inner()].into_iter().chain(norm).collect(), 0), gradients))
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

    fn progress_bar(&self, steps: usize) -> ProgressBar {
        let Some(bars) = &self.progress else { return ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{bar:20} {percent:>3}% {eta:>3} {wide_msg}");
        bars.add(ProgressBar::new(steps as u64).with_style(style.expect("the template is valid")))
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
