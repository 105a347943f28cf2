//! Sorting numbers by linking each to the next larger one, as in the demo of DeepMind's graph_nets.

mod demo;

pub use demo::run_demo;

use std::ops::RangeInclusive;

use graphnets_data::{DataError, Example, Target};
use graphnets_graph::{Graph, GraphError, Level, Topology};
use rand::{Rng, RngExt};

/// A list of numbers.
#[derive(Debug, Clone)]
pub struct List {
    values: Vec<f32>,
    /// How many values are smaller than each.
    ranks: Vec<usize>,
}

impl List {
    /// These numbers. Of two equal ones, the first counts as the smaller.
    pub fn new(values: Vec<f32>) -> Self {
        let rank = |(place, value): (usize, &f32)| {
            let comes_before =
                |&(at, other): &(usize, &f32)| other.total_cmp(value).then(at.cmp(&place)).is_lt();
            values.iter().enumerate().filter(comes_before).count()
        };
        Self { ranks: values.iter().enumerate().map(rank).collect(), values }
    }

    /// Draws a length, and then values that are uniform from 0 to 1.
    ///
    /// # Panics
    /// If the range is empty.
    pub fn random(lengths: RangeInclusive<usize>, generator: &mut impl Rng) -> Self {
        Self::new((0..generator.random_range(lengths)).map(|_| generator.random()).collect())
    }

    /// The numbers, unsorted.
    pub fn values(&self) -> &[f32] {
        &self.values
    }

    /// A complete graph with loops, whose nodes carry the values.
    pub fn graph(&self) -> Result<Graph, GraphError> {
        let count = self.values.len();
        let edges = (0..count).flat_map(|to| (0..count).map(move |from| (from, to)));
        Graph::new(Topology::new(count, edges)?)
            .with_rows(Level::Nodes, self.values.iter().map(|&x| [x]))
    }

    /// Class 1 is for the smallest node, and for the edge from each value to the next larger one.
    pub fn example(&self) -> Result<Example, DataError> {
        let graph = self.graph()?;
        let links = graph.topology().edges().map(|edge| usize::from(self.follows(edge)));
        let links = Target::classes(links, 2);
        let first = Target::classes(self.ranks.iter().map(|&rank| usize::from(rank == 0)), 2);
        Example::new(graph, Level::Nodes, first)?.with_target(Level::Edges, links)
    }

    fn follows(&self, (from, to): (usize, usize)) -> bool {
        self.ranks[from] + 1 == self.ranks[to]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_links_run_from_the_smallest_value_up() {
        let list = List::new(vec![0.7, 0.1, 0.7, 0.4]);
        let links: Vec<_> =
            list.graph().unwrap().topology().edges().filter(|&x| list.follows(x)).collect();
        assert_eq!(links, [(3, 0), (0, 2), (1, 3)]);
    }
}
