//! Initial weights that depend on a seed alone.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use burn::Tensor;
use burn::module::Param;
use burn::nn::Linear;
use burn::tensor::{Device, TensorData};
use graphnets_ops::insist_on_fit;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::ModelError;

/// A device, and a generator of initial weights.
///
/// One seed gives the same weights on every backend, whatever other threads do. burn's own
/// generator is shared by the whole process, and draws lazily.
#[derive(Debug, Clone)]
pub struct Init {
    generator: Xoshiro256PlusPlus,
    device: Device,
    /// How many more weights may be drawn.
    allowance: usize,
}

/// Unwinds from a tensor that is too large, since a user's parts cannot give errors.
struct TooManyWeights;

impl Init {
    /// Starts the sequence of weights of this seed.
    pub fn new(seed: u64, device: &Device) -> Self {
        let generator = Xoshiro256PlusPlus::seed_from_u64(seed);
        Self { generator, device: device.clone(), allowance: usize::MAX }
    }

    /// Calls `build`, but gives an error before that draws more than `most` weights. This is for
    /// configs that come from files.
    pub fn at_most<M>(
        mut self,
        most: usize,
        build: impl FnOnce(&mut Self) -> Result<M, ModelError>,
    ) -> Result<M, ModelError> {
        self.allowance = most;
        catch_unwind(AssertUnwindSafe(|| build(&mut self))).unwrap_or_else(|cause| {
            if cause.is::<TooManyWeights>() {
                Err(ModelError::TooManyWeights(most))
            } else {
                resume_unwind(cause)
            }
        })
    }

    /// The number of weights of this shape, if there is room for them.
    fn count(&self, shape: &[usize]) -> usize {
        let count = shape.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        if count > self.allowance {
            resume_unwind(Box::new(TooManyWeights));
        }
        insist_on_fit(&self.device, shape);
        count
    }

    /// Where the weights are put.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Weights drawn uniformly between −`bound` and `bound`.
    pub fn uniform<const D: usize>(&mut self, shape: [usize; D], bound: f32) -> Param<Tensor<D>> {
        let count = self.count(&shape);
        self.allowance -= count;
        let draw = |_| (2.0 * self.generator.random::<f32>() - 1.0) * bound;
        let values: Vec<f32> = (0..count).map(draw).collect();
        Param::from_tensor(Tensor::from_data(TensorData::new(values, shape), &self.device))
    }

    /// Weights that are all `value`.
    pub fn constant<const D: usize>(&self, shape: [usize; D], value: f32) -> Param<Tensor<D>> {
        self.count(&shape);
        Param::from_tensor(Tensor::full(shape, value, &self.device))
    }

    /// An `[inputs, outputs]` matrix of variance 1 / `inputs`, which keeps the scale of its input.
    pub fn matrix(&mut self, inputs: usize, outputs: usize) -> Param<Tensor<2>> {
        self.uniform([inputs, outputs], (3.0 / inputs as f32).sqrt())
    }

    /// burn's linear layer, with such a [`matrix`](Self::matrix) and a bias of 0.
    pub fn linear(&mut self, inputs: usize, outputs: usize) -> Linear {
        Linear { weight: self.matrix(inputs, outputs), bias: Some(self.constant([outputs], 0.0)) }
    }
}
