//! Which node each edge leaves and enters, and which graph of a batch each belongs to.

use std::fmt;
use std::sync::{Arc, OnceLock};

use graphnets_ops::Index;

use crate::{GraphError, Level};

/// The structure of a directed multigraph, or of a batch of them. It is always valid, and
/// clones share it.
///
/// Edge `k` is the `k`th edge given, whatever order the kernels walk in. Empty graphs, isolated
/// nodes, loops and parallel edges are all allowed.
#[derive(Clone)]
pub struct Topology(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    senders: Index,
    receivers: Index,
    node_graphs: Index,
    edge_graphs: Index,
    /// `None` inside if no loop is missing.
    pub looped: OnceLock<Result<Option<Topology>, GraphError>>,
    pub pairs: OnceLock<Result<Index, GraphError>>,
}

impl Topology {
    /// One graph, from its edges as (sender, receiver). It takes O(nodes + edges).
    pub fn new(
        node_count: usize,
        edges: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self, GraphError> {
        Self::batched(&[node_count], edges)
    }

    /// Several graphs with these numbers of nodes, which are numbered through the whole batch.
    pub fn batched(
        node_counts: &[usize],
        edges: impl IntoIterator<Item = (usize, usize)>,
    ) -> Result<Self, GraphError> {
        let node_graphs = Index::from_sizes(node_counts)?;
        let (node_count, edges) = (node_graphs.rows(), edges.into_iter());
        let expected = check_size(edges.size_hint().0)?;
        let (mut senders, mut receivers) =
            (Vec::with_capacity(expected), Vec::with_capacity(expected));
        for (edge, (sender, receiver)) in edges.enumerate() {
            check_size(edge + 1)?;
            let node = sender.max(receiver);
            if node >= node_count {
                return Err(GraphError::EdgeOutOfBounds { edge, node, node_count });
            }
            senders.push(sender as u32);
            receivers.push(receiver as u32);
        }
        Self::from_ids(node_graphs, senders, receivers)
    }

    pub(crate) fn from_ids(
        node_graphs: Index,
        senders: Vec<u32>,
        receivers: Vec<u32>,
    ) -> Result<Self, GraphError> {
        let senders = Index::new(senders, node_graphs.rows())?;
        let receivers = Index::new(receivers, node_graphs.rows())?;
        let mut edge_graphs = vec![0; senders.rows()];
        if node_graphs.segments() > 1 {
            let ends = senders.ids().iter().zip(receivers.ids());
            for (edge, (&sender, &receiver)) in ends.enumerate() {
                let [from, to] = [sender, receiver].map(|node| node_graphs.ids()[node as usize]);
                if from != to {
                    let (from, to) = (from as usize, to as usize);
                    return Err(GraphError::EdgeBetweenGraphs { edge, from, to });
                }
                edge_graphs[edge] = from;
            }
        }
        let edge_graphs = Index::new(edge_graphs, node_graphs.segments())?;
        let (looped, pairs) = Default::default();
        Ok(Self(Arc::new(Shared { senders, receivers, node_graphs, edge_graphs, looped, pairs })))
    }

    /// The number of nodes, over all graphs.
    pub fn node_count(&self) -> usize {
        self.node_graphs().rows()
    }

    /// The number of edges, over all graphs.
    pub fn edge_count(&self) -> usize {
        self.senders().rows()
    }

    /// The number of graphs, empty ones included.
    pub fn graph_count(&self) -> usize {
        self.node_graphs().segments()
    }

    /// The number of rows that an attribute of this level has.
    pub fn count(&self, level: Level) -> usize {
        match level {
            Level::Edges => self.edge_count(),
            Level::Nodes => self.node_count(),
            Level::Globals => self.graph_count(),
        }
    }

    /// For each edge, the node that it leaves.
    pub fn senders(&self) -> &Index {
        &self.0.senders
    }

    /// For each edge, the node that it enters.
    pub fn receivers(&self) -> &Index {
        &self.0.receivers
    }

    /// For each node, its graph.
    pub fn node_graphs(&self) -> &Index {
        &self.0.node_graphs
    }

    /// For each edge, its graph.
    pub fn edge_graphs(&self) -> &Index {
        &self.0.edge_graphs
    }

    /// The edges as (sender, receiver).
    pub fn edges(&self) -> impl ExactSizeIterator<Item = (usize, usize)> + Clone + '_ {
        let ends = self.senders().ids().iter().zip(self.receivers().ids());
        ends.map(|(&sender, &receiver)| (sender as usize, receiver as usize))
    }
}

pub(crate) fn check_size(size: usize) -> Result<usize, GraphError> {
    if size > Index::LIMIT { Err(GraphError::TooLarge(size)) } else { Ok(size) }
}

impl PartialEq for Topology {
    fn eq(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(|x| [x.node_graphs(), x.senders(), x.receivers()]);
        ours == theirs
    }
}

impl Eq for Topology {}

impl fmt::Debug for Topology {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Topology")
            .field("graphs", &self.graph_count())
            .field("nodes", &self.node_count())
            .field("edges", &self.edge_count())
            .finish()
    }
}
