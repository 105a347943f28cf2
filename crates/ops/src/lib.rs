//! The operations under every graph network: gather, segment reductions and the fused update.
//!
//! Each operation is differentiable and picks its own path. `f32` tensors on burn's flex
//! device take our CPU kernels; all others take a portable path made of burn's operations.
//! Most programs use these through the blocks, and call them only in an update function or
//! an aggregator of their own.

mod activation;
mod adam;
#[allow(unsafe_code)]
mod cpu;
mod dropout;
mod execution;
mod index;
mod loss;
mod part;
mod portable;
mod segment;
mod statistics;
mod update;

pub use activation::Activation;
pub use adam::{FusedAdam, ParameterGradients};
pub use cpu::{TiedWeights, instruction_set, release_buffers};
pub use dropout::{DropoutMask, set_dropout_step};
pub use execution::{Execution, Recompute};
pub use index::{Index, IndexError};
pub use loss::{cross_entropy, mean_square};
pub use part::Part;
pub use segment::{Reduction, fill_empty, gather, head_dots, reduce, stack_rows, weighted_sum};
pub use statistics::{softmax, standard_deviation, variance};
pub use update::{FusedUpdate, Layer, LayerNorm, Perceptron, Updated, activated_linear, linear};
