//! The directed, attributed multigraph (u, V, E) that graph networks read and write.
//!
//! A [`Topology`] says which node each edge leaves and enters, and is checked once. A [`Graph`]
//! adds optional attributes, one row for each edge, node and graph. A batch is a graph too.

mod batch;
mod builders;
mod error;
mod geometry;
mod graph;
mod level;
mod petgraph_conversion;
mod serialization;
mod symmetry;
mod topology;

pub use error::GraphError;
pub use graph::Graph;
pub use level::{ByLevel, Level, Widths};
pub use petgraph_conversion::PetgraphIds;
pub use topology::Topology;
