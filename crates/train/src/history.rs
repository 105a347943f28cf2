//! What a training run leaves behind.

use std::fmt;

use burn::module::Module;
use graphnets_report::{LineChart, Picture, ReportError};
use serde::{Deserialize, Serialize};

use crate::{Criterion, Scores};

/// The figures of one epoch.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Epoch {
    /// The mean loss of its steps.
    pub training_loss: f64,
    /// The scores after it, if there were validation examples.
    pub validation: Option<Scores>,
}

impl fmt::Display for Epoch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "training loss {:.4}", self.training_loss)?;
        self.validation.iter().try_for_each(|scores| write!(f, ", validation {scores}"))
    }
}

/// A trained model, and how it got there.
#[derive(Debug, Clone)]
pub struct Trained<M> {
    /// The model after the best epoch, ready for inference. `train()` turns gradients on again.
    pub model: M,
    /// Every epoch that was run.
    pub history: Vec<Epoch>,
    /// The loss of every step that was taken.
    pub losses: Vec<f64>,
    /// The place of the best epoch in the history.
    pub best_epoch: usize,
}

impl<M: Module> Trained<M> {
    /// The figures of the best epoch.
    pub fn best(&self) -> &Epoch {
        &self.history[self.best_epoch]
    }

    /// Draws the training and validation losses, on a logarithmic axis if they fall thirtyfold.
    pub fn learning_curve(&self) -> Result<Picture, ReportError> {
        let epochs = || (1..).map(f64::from).zip(&self.history);
        let training = epochs().map(|(number, epoch)| (number, epoch.training_loss));
        let mut chart =
            LineChart::new("Learning curve", "epoch", "loss").with_line("training", training);
        if self.best().validation.is_some() {
            let validation =
                epochs().filter_map(|(number, epoch)| Some((number, epoch.validation?.loss)));
            chart = chart.with_line("validation", validation);
        }
        let [first, last] =
            [self.history.first(), self.history.last()].map(|x| x.map(|x| x.training_loss));
        if first.zip(last).is_some_and(|(first, last)| last > 0.0 && first > 30.0 * last) {
            chart = chart.with_log_axis();
        }
        chart.draw()
    }

    pub(crate) fn record(&mut self, epoch: Epoch, model: &M, criterion: Criterion) {
        let best = self.history.get(self.best_epoch).and_then(|best| best.validation);
        if epoch.validation.zip(best).is_none_or(|(scores, best)| criterion.prefers(&scores, &best))
        {
            (self.model, self.best_epoch) = (model.valid(), self.history.len());
        }
        self.history.push(epoch);
    }
}
