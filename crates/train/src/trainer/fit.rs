//! The supervised training loop.

use std::time::{Duration, Instant};

use burn::Tensor;
use burn::module::Module;
use burn::optim::{GradientsParams, ModuleOptimizer};
use graphnets_blocks::{GraphNetwork, ModelError};
use graphnets_data::{Example, Examples, Generator};
use graphnets_graph::{ByLevel, Graph};
use graphnets_ops::{read_back, set_dropout_step, within_limits};
use indicatif::{ProgressBar, ProgressStyle};
use rand::SeedableRng;
use rand::seq::SliceRandom;

use crate::checkpoint::Progress;
use crate::penalty::add_penalty;
use crate::scores::{answer, batches, input_on, tally};
use crate::{Scores, TrainError, Trained, Trainer, clip_global_norm, loss};

/// The least time between two checkpoints.
const SAVE_INTERVAL: Duration = Duration::from_secs(1);

impl Trainer {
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
                if has_targets(&batch) {
                    set_dropout_step(self.seed, step as u64);
                    let rate = self.learning_rate
                        * self.schedule.factor(step, self.epochs.saturating_mul(steps));
                    let loss;
                    (progress, loss) = self.step(progress, &mut optimizer, &batch, rate)?;
                    losses.push(loss);
                }
                bar.inc(1);
            }
            let scores = (!validation.is_empty()).then(|| self.validate(&progress, &validation));
            let record = progress.end_epoch(losses, scores.transpose()?, self.criterion)?;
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

    fn validate<M: GraphNetwork>(
        &self,
        progress: &Progress<M>,
        batches: &[Example],
    ) -> Result<Scores, TrainError> {
        let Some(loss) = &self.loss else {
            return tally(&progress.model, batches.iter().cloned().map(Ok))?.scores();
        };
        let (model, mut sum, mut graphs) = (progress.model.valid(), 0.0, 0.0);
        for batch in batches.iter().filter(|batch| has_targets(batch)) {
            let loss = loss(&answer(&model, &progress.device, batch)?, batch)?.mean();
            let count = batch.graph().topology().graph_count() as f64;
            sum += count * read_back::<f64, 1>(loss).map_err(ModelError::from)?[0];
            graphs += count;
            if let Some((level, _)) = batch.targets().iter().next().filter(|_| !sum.is_finite()) {
                return Err(TrainError::ScoreNotFinite(level));
            }
        }
        let scores = Scores { loss: sum / graphs, metrics: ByLevel::default(), solved: None };
        (graphs > 0.0).then_some(scores).ok_or(TrainError::NoTargets)
    }

    fn has_stalled<M>(&self, trained: &Trained<M>) -> bool {
        self.patience.is_some_and(|patience| trained.history.len() - trained.best_epoch > patience)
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
        let loss = |output| match &self.loss {
            Some(loss) => loss(output, batch).map(Tensor::mean),
            None => loss(output, batch),
        };
        let losses = outputs.iter().map(loss).collect::<Result<Vec<_>, _>>()?;
        let total = losses.into_iter().reduce(|sum, loss| sum + loss).filter(Tensor::is_tracked);
        let mean = total.ok_or(TrainError::NothingToTrain)? / outputs.len() as f64;
        let gradients = within_limits(|| mean.backward()).map_err(ModelError::from)?;
        let mut gradients = GradientsParams::from_grads(gradients, model);
        add_penalty(model, &mut gradients, self.weight_penalty);
        let norm = clip_global_norm(model, &mut gradients, self.clip_norm.unwrap_or(f64::INFINITY));
        let norm = norm.map(|norm| norm.cast(mean.dtype()));
        Ok((Tensor::cat([mean.inner()].into_iter().chain(norm).collect(), 0), gradients))
    }

    fn progress_bar(&self, steps: usize) -> ProgressBar {
        let Some(bars) = &self.progress else { return ProgressBar::hidden() };
        let style = ProgressStyle::with_template("{bar:20} {percent:>3}% {eta:>3} {wide_msg}");
        bars.add(ProgressBar::new(steps as u64).with_style(style.expect("the template is valid")))
    }
}

fn has_targets(batch: &Example) -> bool {
    batch.targets().iter().any(|(_, target)| target.mask().contains(&true))
}
