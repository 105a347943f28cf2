//! Functions of one input: Gaussian processes, and a search for their kernels.

mod clock;
mod fitting;
mod kernel;
mod periods;
mod process;
mod report;
mod search;
mod series;

pub use kernel::{Factor, Kernel, Term};
pub use process::GaussianProcess;
pub use search::KernelSearch;
pub use series::Series;
