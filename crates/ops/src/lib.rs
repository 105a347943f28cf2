//! The operations under every graph network: gather, segment reductions and the fused update.
//!
//! Each operation is differentiable and picks its own path. `f32` tensors on burn's flex
//! device take our CPU kernels, and those on a GPU our CubeCL kernels. All others take a portable
//! path made of burn's operations.
//! Most programs use these through the blocks, and call them only in an update function or
//! an aggregator of their own.

#[macro_use]
mod execution;

mod activation;
mod adam;
mod clipping;
#[allow(unsafe_code)]
mod cpu;
mod device;
mod dropout;
#[cfg(feature = "wgpu")]
#[allow(unsafe_code)]
mod gpu;
mod index;
mod loss;
mod part;
mod portable;
mod segment;
mod statistics;
mod tape;
mod update;
mod update_slots;

pub use activation::Activation;
pub use adam::{AdamState, FusedAdam, ParameterGradients};
pub use clipping::clip_together;
pub use cpu::{instruction_set, release_buffers};
pub use device::{Adapter, DeviceChoice, DeviceError, insist_on_fit, read_back, within_limits};
pub use dropout::{DropoutMask, keeping_dropout_step, set_dropout_step};
pub use execution::{Execution, Recompute};
#[cfg(feature = "wgpu")]
pub use gpu::{Launches, count_launches};
pub use index::{Index, IndexError};
pub use loss::{cross_entropy, mean_square};
pub use part::Part;
pub use segment::{Reduction, fill_empty, gather, head_dots, reduce, stack_rows, weighted_sum};
pub use statistics::{softmax, standard_deviation, variance};
pub use tape::TiedWeights;
pub use update::{FusedUpdate, Layer, LayerNorm, Perceptron, Updated, activated_linear, linear};

/// A list that is usually short. On small graphs, allocating such lists outweighs the arithmetic.
type Few<T> = smallvec::SmallVec<T, 4>;

/// The place of the wanted item, which is appended if it is not there.
fn find_or_push<T>(
    list: &mut Vec<T>,
    wanted: impl Fn(&T) -> bool,
    new: impl FnOnce() -> T,
) -> usize {
    list.iter().position(wanted).unwrap_or_else(|| {
        list.push(new());
        list.len() - 1
    })
}
