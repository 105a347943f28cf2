//! Joining graphs into one, and taking them apart again.

use std::borrow::Borrow;

use burn::Tensor;
use graphnets_ops::{Index, gather, stack_rows};

use crate::topology::check_size;
use crate::{ByLevel, Graph, GraphError, Level, Topology};

impl Topology {
    /// The graphs side by side, with their nodes and edges numbered one graph after another.
    pub fn batch<'a>(parts: impl IntoIterator<Item = &'a Self>) -> Result<Self, GraphError> {
        let parts: Vec<&Self> = parts.into_iter().collect();
        let node_counts: Vec<_> =
            parts.iter().flat_map(|part| part.node_graphs().sizes()).collect();
        let edge_count = check_size(parts.iter().map(|part| part.edge_count()).sum())?;
        let node_graphs = Index::from_sizes(&node_counts)?;
        let [senders, receivers] = [Self::senders, Self::receivers].map(|end| {
            let (mut ids, mut first) = (Vec::with_capacity(edge_count), 0);
            for part in &parts {
                ids.extend(end(part).ids().iter().map(|node| node + first));
                first += part.node_count() as u32;
            }
            ids
        });
        Self::from_ids(node_graphs, senders, receivers)
    }
}

impl Graph {
    /// The graphs side by side as one, without padding. They need the same attribute widths.
    ///
    /// A model gives each graph of a batch what it would give that graph alone.
    pub fn batch(graphs: impl IntoIterator<Item = impl Borrow<Self>>) -> Result<Self, GraphError> {
        let graphs: Vec<_> = graphs.into_iter().collect();
        let graphs: Vec<&Self> = graphs.iter().map(Borrow::borrow).collect();
        if let [only] = graphs[..] {
            return Ok(only.clone());
        }
        let expected = graphs.first().map(|first| first.widths()).unwrap_or_default();
        for (graph, found) in graphs.iter().map(|graph| graph.widths()).enumerate() {
            if found != expected {
                return Err(GraphError::UnequalWidths { graph, found, expected });
            }
        }
        let topology = Topology::batch(graphs.iter().map(|graph| &graph.topology))?;
        let attributes = ByLevel::from_fn(|level| {
            let parts = graphs.iter().filter_map(|graph| graph.attributes[level].clone());
            expected[level].map(|_| stack_rows(parts.collect()))
        });
        Ok(Self { topology, attributes })
    }

    /// The graphs of a batch, each with its nodes and edges in their order.
    pub fn unbatch(&self) -> Vec<Self> {
        const VALID: &str = "a part of a valid topology is valid";
        let whole = &self.topology;
        let edge_order =
            (0..whole.graph_count()).flat_map(|graph| whole.edge_graphs().members(graph));
        let edge_order = edge_order.map(|edge| edge as u32).collect();
        let edge_order = Index::new(edge_order, whole.edge_count()).expect(VALID);
        let mut sorted = self.attributes.clone();
        sorted.edges = sorted.edges.map(|edges| gather(edges, &edge_order));

        let part = |graph: usize| {
            let rows = |level| {
                let offsets = match level {
                    Level::Edges => whole.edge_graphs().offsets(),
                    Level::Nodes => whole.node_graphs().offsets(),
                    Level::Globals => return graph..graph + 1,
                };
                offsets[graph] as usize..offsets[graph + 1] as usize
            };
            let nodes = rows(Level::Nodes);
            let local = |end: &Index, edge: usize| end.ids()[edge] as usize - nodes.start;
            let edges = whole.edge_graphs().members(graph);
            let edges =
                edges.map(|edge| (local(whole.senders(), edge), local(whole.receivers(), edge)));
            let attributes = ByLevel::from_fn(|level| {
                let all = sorted[level].as_ref()?;
                Some(match rows(level) {
                    none if none.is_empty() => zero_rows(0, all),
                    rows => all.clone().narrow(0, rows.start, rows.len()),
                })
            });
            Self { topology: Topology::new(nodes.len(), edges).expect(VALID), attributes }
        };
        (0..whole.graph_count()).map(part).collect()
    }
}

/// Zeros with the width, type and device of `like`.
pub(crate) fn zero_rows(rows: usize, like: &Tensor<2>) -> Tensor<2> {
    Tensor::zeros([rows, like.dims()[1]], (&like.device(), like.dtype()))
}
