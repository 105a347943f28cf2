//! A topology with attributes.

use burn::Tensor;
use burn::tensor::{Device, TensorData};
use graphnets_ops::read_back;

use crate::{ByLevel, GraphError, Level, Topology, Widths};

/// A [`Topology`] with optional attributes: one row for each edge, node and graph.
///
/// Clones share the topology and the tensors.
///
/// ```
/// # use burn::{Tensor, tensor::Device};
/// # use graphnets_graph::*;
/// let device = Device::flex();
/// let graph = Graph::new(Topology::new(3, [(0, 1), (2, 1)])?)
///     .with_nodes(Tensor::from_data([[0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], &device))?
///     .with_edges(Tensor::from_data([[0.5], [2.0]], &device))?;
/// assert_eq!(graph.widths(), Widths { edges: Some(1), nodes: Some(2), globals: None });
/// # Ok::<(), GraphError>(())
/// ```
#[derive(Debug, Clone)]
pub struct Graph {
    pub(crate) topology: Topology,
    pub(crate) attributes: ByLevel<Tensor<2>>,
}

impl Graph {
    /// A graph without attributes.
    pub fn new(topology: Topology) -> Self {
        Self { topology, attributes: ByLevel::default() }
    }

    /// Sets the attribute of a level, which needs one row for each of its members.
    pub fn with(mut self, level: Level, attribute: Tensor<2>) -> Result<Self, GraphError> {
        let ([rows, width], expected) = (attribute.dims(), self.topology.count(level));
        if rows != expected {
            return Err(GraphError::RowCount { level, rows, expected });
        }
        if width == 0 {
            return Err(GraphError::NoColumns(level));
        }
        self.attributes[level] = Some(attribute);
        Ok(self)
    }

    /// Sets the attribute of a level from plain rows, on the CPU.
    pub fn with_rows<const WIDTH: usize>(
        self,
        level: Level,
        rows: impl IntoIterator<Item = [f32; WIDTH]>,
    ) -> Result<Self, GraphError> {
        let rows: Vec<_> = rows.into_iter().collect();
        let shape = [rows.len(), WIDTH];
        self.with(
            level,
            Tensor::from_data(TensorData::new(rows.into_flattened(), shape), &Device::flex()),
        )
    }

    /// Sets the edge attribute, of shape `[edges, width]`.
    pub fn with_edges(self, edges: Tensor<2>) -> Result<Self, GraphError> {
        self.with(Level::Edges, edges)
    }

    /// Sets the node attribute, of shape `[nodes, width]`.
    pub fn with_nodes(self, nodes: Tensor<2>) -> Result<Self, GraphError> {
        self.with(Level::Nodes, nodes)
    }

    /// Sets the global attribute, of shape `[graphs, width]`.
    pub fn with_globals(self, globals: Tensor<2>) -> Result<Self, GraphError> {
        self.with(Level::Globals, globals)
    }

    /// Removes the attribute of a level.
    pub fn without(mut self, level: Level) -> Self {
        self.attributes[level] = None;
        self
    }

    /// The structure.
    pub fn topology(&self) -> &Topology {
        &self.topology
    }

    /// All attributes.
    pub fn attributes(&self) -> &ByLevel<Tensor<2>> {
        &self.attributes
    }

    /// The attribute of a level, or an error if it is absent.
    pub fn get(&self, level: Level) -> Result<Tensor<2>, GraphError> {
        self.attributes[level].clone().ok_or(GraphError::Absent(level))
    }

    /// The edge attribute, or an error if it is absent.
    pub fn edges(&self) -> Result<Tensor<2>, GraphError> {
        self.get(Level::Edges)
    }

    /// The node attribute, or an error if it is absent.
    pub fn nodes(&self) -> Result<Tensor<2>, GraphError> {
        self.get(Level::Nodes)
    }

    /// The global attribute, or an error if it is absent.
    pub fn globals(&self) -> Result<Tensor<2>, GraphError> {
        self.get(Level::Globals)
    }

    /// The attribute of a level as one `Vec` for each row.
    pub fn to_rows(&self, level: Level) -> Result<Vec<Vec<f32>>, GraphError> {
        let attribute = self.get(level)?;
        let width = attribute.dims()[1];
        Ok(read_back(attribute)?.chunks(width).map(<[f32]>::to_vec).collect())
    }

    /// The number of columns of each attribute, from which a model takes its sizes.
    pub fn widths(&self) -> Widths {
        self.attributes.map(|attribute| attribute.dims()[1])
    }

    /// Moves the attributes to a device.
    pub fn to_device(&self, device: &Device) -> Self {
        let attributes = self.attributes.map(|attribute| attribute.clone().to_device(device));
        Self { topology: self.topology.clone(), attributes }
    }
}

impl From<Topology> for Graph {
    fn from(topology: Topology) -> Self {
        Self::new(topology)
    }
}
