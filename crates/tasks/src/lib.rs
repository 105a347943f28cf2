//! Generated tasks for graph networks, and the demos that learn them. All data here is synthetic.
//!
//! Each module has a generator of problems, and a `run_demo` that trains, tests and draws.

pub mod expressivity;
pub mod force_law;
pub mod inference;
pub mod interactions;
mod least_squares;
pub mod n_body;
mod particles;
pub mod shortest_path;
pub mod sort;
pub mod springs;

pub use graphnets_train::demo::DemoOptions;
