//! Generated tasks for graph networks, and the demos that learn them. All data here is synthetic.

mod demo;
pub mod shortest_path;

pub use demo::DemoOptions;
