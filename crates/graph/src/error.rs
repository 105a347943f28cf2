//! Why a graph could not be built or converted.

use graphnets_ops::{DeviceError, Index, IndexError};

use crate::{Level, Widths};

/// Why a graph could not be built or converted.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum GraphError {
    /// An attribute could not be read from its device.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// An edge starts or ends at a node that is not there.
    #[error("edge {edge} refers to node {node}, but the graph has {node_count} nodes")]
    EdgeOutOfBounds { edge: usize, node: usize, node_count: usize },
    /// An edge joins two graphs of a batch.
    #[error("edge {edge} goes from graph {from} to graph {to} of the batch")]
    EdgeBetweenGraphs { edge: usize, from: usize, to: usize },
    /// There are more nodes, edges or graphs than [`Index::LIMIT`].
    #[error("{0} nodes, edges or graphs are more than the limit of {limit}", limit = Index::LIMIT)]
    TooLarge(usize),
    /// An attribute has the wrong number of rows.
    #[error("the {level} attribute has {rows} rows, but needs {expected}")]
    RowCount { level: Level, rows: usize, expected: usize },
    /// An attribute has no columns.
    #[error("the {0} attribute has no columns; leave it out instead")]
    NoColumns(Level),
    /// An attribute that is needed is absent.
    #[error("the graph has no {0} attribute")]
    Absent(Level),
    /// The graphs of a batch have different attributes.
    #[error("graph {graph} of the batch has the widths {found}, but graph 0 has {expected}")]
    UnequalWidths { graph: usize, found: Widths, expected: Widths },
    /// A selected node is not there.
    #[error("node {node} was selected, but the graph has {node_count} nodes")]
    NoSuchNode { node: usize, node_count: usize },
    /// A node was selected twice.
    #[error("node {0} was selected twice")]
    RepeatedNode(usize),
    /// The nodes selected from a batch are not listed graph by graph.
    #[error("node {0} was selected after a node of a later graph of the batch")]
    SelectionOutOfOrder(usize),
    /// A graph that must be undirected has an edge in one direction only.
    #[error("edge {edge}, from node {sender} to node {receiver}, has no reverse edge")]
    NoReverseEdge { edge: usize, sender: usize, receiver: usize },
    /// The points differ in their number of coordinates.
    #[error("point {point} has {found} coordinates, but point 0 has {expected}")]
    UnequalDimensions { point: usize, found: usize, expected: usize },
    /// A point has no coordinates, or one that is NaN or infinite.
    #[error("point {0} needs one or more coordinates, all finite")]
    BadPoint(usize),
    /// A radius is negative or NaN.
    #[error("a radius must be 0 or more, not {0}")]
    BadRadius(f32),
}

/// Ids are checked with their edges, so only the size of an index can be at fault.
impl From<IndexError> for GraphError {
    fn from(error: IndexError) -> Self {
        match error {
            IndexError::TooLarge(size) => Self::TooLarge(size),
            IndexError::OutOfBounds { row, id, count } => {
                Self::EdgeOutOfBounds { edge: row, node: id, node_count: count }
            }
        }
    }
}
