//! The pairs of nodes that a model of links is asked about.

use std::cmp::Reverse;
use std::path::Path;

use graphnets_graph::Level;

use super::neighbours::Neighbours;
use crate::read::find_pairs;
use crate::table::FastMap;
use crate::{DataError, GraphTables};

/// In a graph of up to this many nodes, every pair is a candidate.
const SMALL_GRAPH: usize = 500;
/// In a larger one, each node has this many.
const NEARBY: usize = 100;

impl GraphTables {
    /// Reads pairs of ids from a table or an edge list, as rows of the nodes.
    pub fn read_pairs(&self, path: impl AsRef<Path>) -> Result<Vec<(usize, usize)>, DataError> {
        find_pairs(self, path.as_ref())
    }

    /// For each node in turn, the nodes that it has no edge with but might have. In a graph of
    /// more than 500 nodes these are the 100 that the most paths of two or three edges lead to.
    pub fn unlinked_pairs(&self) -> Vec<(usize, usize)> {
        let neighbours = Neighbours::new(self, 0..self.count(Level::Edges));
        let graphs = self.graphs(Level::Nodes);
        let candidates = |node: usize| {
            let is_open = |&other: &usize| other != node && !neighbours.are_joined((node, other));
            let all = graphs.members(graphs.ids()[node] as usize);
            if all.len() <= SMALL_GRAPH {
                return all.filter(is_open).collect();
            }
            let reached = |from: &[usize]| {
                let mut paths = FastMap::<usize, usize>::default();
                let next = from.iter().flat_map(|&x| neighbours.of(x).take(10 * NEARBY));
                next.filter(is_open).for_each(|other| *paths.entry(other).or_default() += 1);
                let mut nodes: Vec<_> = paths.into_iter().collect();
                nodes.sort_unstable_by_key(|&(other, paths)| (Reverse(paths), other));
                nodes.into_iter().take(NEARBY).map(|(other, _)| other).collect::<Vec<_>>()
            };
            // In a bipartite graph, only the second kind are on the other side.
            let mut nearby = reached(&neighbours.of(node).collect::<Vec<_>>());
            let mut further = reached(&nearby);
            further.retain(|other| !nearby.contains(other));
            nearby.truncate(NEARBY - further.len().min(NEARBY / 2));
            nearby.into_iter().chain(further).take(NEARBY).collect::<Vec<_>>()
        };
        (0..graphs.rows())
            .flat_map(|node| candidates(node).into_iter().map(move |x| (node, x)))
            .collect()
    }
}
