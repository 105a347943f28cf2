//! Our kernels for burn's CubeCL backends, which reach the GPU.
//!
//! A launch costs more than most of the arithmetic, so there is one [`kernel`], which CubeCL
//! specialises to a [`program`]: jobs that run side by side, each a list of steps over a tile of
//! rows. An operation describes its work as [`formula`]s in a [`plan`], which packs it into as few
//! launches as it can. No sum is atomic, so results repeat to the bit.

mod activation;
mod adam;
mod adapter;
mod clipping;
mod formula;
mod index;
mod kernel;
mod launches;
mod limit;
mod loss;
mod matrix;
mod plan;
mod pool;
mod program;
mod segment;
mod update;

pub(crate) use activation::activate;
pub(crate) use adam::AdamBatch;
pub(crate) use adapter::{adapters, is_cube, open};
pub(crate) use clipping::clip_together;
pub(crate) use index::Uploads;
pub use launches::{Launches, count_launches};
pub(crate) use limit::{catch_too_large, insist_on_device_fit};
pub(crate) use loss::{cross_entropy, mean_square};
pub(crate) use segment::{concat, fill_empty, head_dots, reduce, softmax, weighted_sum};
pub(crate) use update::update;

type Call = crate::tape::Call<matrix::Matrix>;
type Gradients = crate::tape::Gradients<matrix::Matrix>;
