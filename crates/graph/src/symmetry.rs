//! Undirected graphs, which hold each edge in both directions.

use std::collections::{HashMap, VecDeque};

use burn::Tensor;
use graphnets_ops::{Index, Reduction, gather, reduce};

use crate::{Graph, GraphError, Topology};

impl Topology {
    /// For each edge, the undirected edge that it is one direction of. These are numbered by
    /// first appearance. A loop stands alone, and parallel edges pair up in their order.
    ///
    /// It is an error if an edge has no reverse.
    pub fn undirected_edges(&self) -> Result<&Index, GraphError> {
        self.0.pairs.get_or_init(|| self.pair_edges()).as_ref().map_err(Clone::clone)
    }

    fn pair_edges(&self) -> Result<Index, GraphError> {
        let mut unpaired = HashMap::<_, VecDeque<usize>>::new();
        let (mut ids, mut count) = (Vec::with_capacity(self.edge_count()), 0);
        for (edge, (from, to)) in self.edges().enumerate() {
            if let Some(reverse) = unpaired.get_mut(&(to, from)).and_then(VecDeque::pop_front) {
                ids.push(ids[reverse]);
                continue;
            }
            ids.push(count);
            count += 1;
            if from != to {
                unpaired.entry((from, to)).or_default().push_back(edge);
            }
        }
        let lonely = unpaired.iter().filter_map(|(ends, edges)| Some((*edges.front()?, *ends)));
        match lonely.min() {
            Some((edge, (sender, receiver))) => {
                Err(GraphError::NoReverseEdge { edge, sender, receiver })
            }
            None => Ok(Index::new(ids, count as usize)?),
        }
    }
}

impl Graph {
    /// One row for each of the [undirected edges](Topology::undirected_edges): the mean of its
    /// two directions.
    pub fn undirected_edge_attribute(&self) -> Result<Tensor<2>, GraphError> {
        Ok(reduce(self.edges()?, self.topology.undirected_edges()?, Reduction::Mean))
    }

    /// Gives both directions of each edge the mean of their attributes.
    pub fn symmetrised(&self) -> Result<Self, GraphError> {
        let shared = gather(self.undirected_edge_attribute()?, self.topology.undirected_edges()?);
        self.clone().with_edges(shared)
    }
}
