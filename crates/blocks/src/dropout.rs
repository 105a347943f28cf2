//! Dropout with repeatable masks.

use burn::Tensor;
use burn::module::{Flag, Module, Param};
use graphnets_ops::DropoutMask;

use crate::error::require;
use crate::{Init, ModelError};

/// Dropout whose masks are a function of the seed and the step that
/// [`set_dropout_step`](graphnets_ops::set_dropout_step) was given, the layer and the row.
///
/// It acts in a model on an autodiff device, and not after `valid()`.
#[derive(Module, Debug)]
pub struct Dropout {
    probability: f64,
    training: Param<Flag>,
}

impl Dropout {
    /// Zeroes a share `probability` of the values, which must be in [0, 1).
    pub fn new(probability: f64, init: &Init) -> Result<Self, ModelError> {
        require((0.0..1.0).contains(&probability), "dropout must be at least 0 and below 1")?;
        let training = Param::from_bool(true);
        let training = if init.device().is_autodiff() { training } else { training.valid() };
        Ok(Self { probability, training })
    }

    /// `None` at a probability of 0.
    pub(crate) fn optional(probability: f64, init: &Init) -> Result<Option<Self>, ModelError> {
        let dropout = Self::new(probability, init)?;
        Ok((probability > 0.0).then_some(dropout))
    }

    pub(crate) fn draw(&self) -> Option<DropoutMask> {
        self.training.is_enabled().then(|| DropoutMask::draw(self.probability))
    }

    /// Applies a fresh mask.
    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        match self.draw() {
            Some(mask) => mask.apply(x),
            None => x,
        }
    }
}
