//! Our kernels for burn's flex backend.
//!
//! From the bottom up: [`simd`], [`buffer`] and [`team`] give vectors, memory and threads;
//! [`product`], [`rowwise`], [`norm`], [`activation`] and [`pool`] work on a tile of [`rows`];
//! [`segment`] and [`update`] walk whole tensors.

#[macro_use]
mod simd;

mod activation;
mod adam;
mod buffer;
mod chunks;
mod elementwise;
mod lookahead;
mod loss;
mod matrix;
mod norm;
mod packed;
mod pool;
mod product;
mod rows;
mod rowwise;
mod segment;
mod sparse;
mod team;
mod update;

pub(crate) use adam::adam_step;
pub use buffer::release_buffers;
pub(crate) use elementwise::{activate, drop_out, softmax};
pub(crate) use loss::{cross_entropy, mean_square};
pub(crate) use matrix::is_flex;
pub(crate) use segment::{concat, head_dots, reduce, weighted_sum};
pub use simd::instruction_set;
pub(crate) use update::{can_fuse, update};

type Call = crate::tape::Call<matrix::Matrix>;
type Gradients = crate::tape::Gradients<matrix::Matrix>;
