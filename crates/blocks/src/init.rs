//! Initial weights that depend on a seed alone.

use burn::Tensor;
use burn::module::Param;
use burn::nn::Linear;
use burn::tensor::{Device, TensorData};
use graphnets_ops::insist_on_fit;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

/// A device, and a generator of initial weights.
///
/// One seed gives the same weights on every backend, whatever other threads do. burn's own
/// generator is shared by the whole process, and draws lazily.
#[derive(Debug, Clone)]
pub struct Init {
    generator: Xoshiro256PlusPlus,
    device: Device,
}

impl Init {
    /// Starts the sequence of weights of this seed.
    pub fn new(seed: u64, device: &Device) -> Self {
        Self { generator: Xoshiro256PlusPlus::seed_from_u64(seed), device: device.clone() }
    }

    /// Where the weights are put.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Weights drawn uniformly between −`bound` and `bound`.
    pub fn uniform<const D: usize>(&mut self, shape: [usize; D], bound: f32) -> Param<Tensor<D>> {
        insist_on_fit(&self.device, &shape);
        let draw = |_| (2.0 * self.generator.random::<f32>() - 1.0) * bound;
        let values: Vec<f32> = (0..shape.iter().product()).map(draw).collect();
        Param::from_tensor(Tensor::from_data(TensorData::new(values, shape), &self.device))
    }

    /// Weights that are all `value`.
    pub fn constant<const D: usize>(&self, shape: [usize; D], value: f32) -> Param<Tensor<D>> {
        insist_on_fit(&self.device, &shape);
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
