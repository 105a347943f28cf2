//! What the built-in experiments have in common.

use burn::tensor::Device;

/// What every demo can be told.
#[derive(Debug, Clone)]
pub struct DemoOptions {
    /// The seed of the data and of the initial weights.
    pub seed: u64,
    /// Overrides the number of epochs.
    pub epochs: Option<usize>,
    /// Where the model runs.
    pub device: Device,
}
