//! Conversions from and to petgraph.

use burn::Tensor;
use burn::tensor::{Device, TensorData};
use graphnets_ops::read_back;
use petgraph::EdgeType;
use petgraph::data::Create;
use petgraph::visit::{
    EdgeRef, GraphProp, IntoEdgeReferences, IntoNodeReferences, NodeIndexable, NodeRef,
};

use crate::{Graph, GraphError, Level, Topology};

/// What each row of a converted graph stands for in petgraph.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PetgraphIds<N, E> {
    /// The id of each node.
    pub nodes: Vec<N>,
    /// The id of each edge. Both directions of an undirected edge have the same.
    pub edges: Vec<E>,
}

type Ids<G> = PetgraphIds<
    <G as petgraph::visit::GraphBase>::NodeId,
    <G as petgraph::visit::GraphBase>::EdgeId,
>;

/// Each edge in the order of our rows, with its sender and receiver.
fn directed_edges<G>(graph: G) -> impl Iterator<Item = (G::EdgeRef, [G::NodeId; 2])>
where
    G: IntoEdgeReferences + GraphProp,
{
    let forward = graph.edge_references().map(|edge| (edge, [edge.source(), edge.target()]));
    let backward = graph.edge_references().map(|edge| (edge, [edge.target(), edge.source()]));
    forward.chain(backward.filter(|(_, [from, to])| !G::EdgeType::is_directed() && from != to))
}

impl Topology {
    /// The structure of a petgraph `Graph` or `StableGraph`, with the id behind each row.
    ///
    /// Nodes and edges keep their order, without the gaps that removals left. An undirected
    /// graph then gets the reverse of each edge that is no loop.
    pub fn from_petgraph<G>(graph: G) -> Result<(Self, Ids<G>), GraphError>
    where
        G: IntoNodeReferences + IntoEdgeReferences + NodeIndexable + GraphProp,
    {
        let nodes: Vec<_> = graph.node_references().map(|node| node.id()).collect();
        let mut rows = vec![0; graph.node_bound()];
        nodes.iter().enumerate().for_each(|(row, &node)| rows[graph.to_index(node)] = row);
        let row = |node| rows[graph.to_index(node)];
        let (edges, ends): (_, Vec<_>) = directed_edges(graph)
            .map(|(edge, [from, to])| (edge.id(), (row(from), row(to))))
            .unzip();
        Ok((Self::new(nodes.len(), ends)?, PetgraphIds { nodes, edges }))
    }
}

impl Graph {
    /// As [`Topology::from_petgraph`], with attributes made from the weights. A function that
    /// returns `[]` leaves its attribute absent.
    pub fn from_petgraph<G, const N: usize, const E: usize>(
        graph: G,
        mut node_row: impl FnMut(&G::NodeWeight) -> [f32; N],
        mut edge_row: impl FnMut(&G::EdgeWeight) -> [f32; E],
        device: &Device,
    ) -> Result<(Self, Ids<G>), GraphError>
    where
        G: IntoNodeReferences + IntoEdgeReferences + NodeIndexable + GraphProp,
    {
        let (topology, ids) = Topology::from_petgraph(graph)?;
        let nodes: Vec<_> =
            graph.node_references().flat_map(|node| node_row(node.weight())).collect();
        let edges = directed_edges(graph).flat_map(|(edge, _)| edge_row(edge.weight())).collect();
        let mut converted = Self::new(topology);
        for (level, values, width) in [(Level::Nodes, nodes, N), (Level::Edges, edges, E)] {
            if width > 0 {
                let data = TensorData::new(values, [converted.topology.count(level), width]);
                converted = converted.with(level, Tensor::from_data(data, device))?;
            }
        }
        Ok((converted, ids))
    }

    /// A petgraph `Graph` or `StableGraph` whose weights are the attribute rows, or empty where
    /// an attribute is absent. petgraph has no place for the globals.
    ///
    /// An undirected result has each of the [undirected edges](Topology::undirected_edges) once,
    /// with the mean of its two directions.
    pub fn to_petgraph<G>(&self) -> Result<G, GraphError>
    where
        G: Create<NodeWeight = Vec<f32>, EdgeWeight = Vec<f32>> + GraphProp,
    {
        let topology = &self.topology;
        let (mut ends, mut edges): (Vec<_>, _) = (topology.edges().collect(), self.edges().ok());
        if !G::EdgeType::is_directed() {
            let pairs = topology.undirected_edges()?;
            let firsts = (0..pairs.segments()).filter_map(|pair| pairs.members(pair).next());
            (ends, edges) =
                (firsts.map(|edge| ends[edge]).collect(), self.undirected_edge_attribute().ok());
        }
        let rows_of = |attribute: Option<Tensor<2>>| {
            let width = attribute.as_ref().map_or(0, |x| x.dims()[1]);
            let values: Vec<f32> = attribute.map(read_back).transpose()?.unwrap_or_default();
            Ok::<_, GraphError>(move |row: usize| values[row * width..][..width].to_vec())
        };
        let (node_row, edge_row) = (rows_of(self.nodes().ok())?, rows_of(edges)?);
        let mut graph = G::with_capacity(topology.node_count(), ends.len());
        let nodes: Vec<_> =
            (0..topology.node_count()).map(|row| graph.add_node(node_row(row))).collect();
        for (row, (from, to)) in ends.into_iter().enumerate() {
            graph.add_edge(nodes[from], nodes[to], edge_row(row));
        }
        Ok(graph)
    }
}
