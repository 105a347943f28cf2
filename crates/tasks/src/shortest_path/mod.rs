//! Marking the shortest path between two nodes, as in the demo of DeepMind's graph_nets.

mod demo;

pub use demo::run_demo;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use graphnets_data::{DataError, Example, Target};
use graphnets_graph::{Graph, Level, Topology};
use petgraph::algo::{astar, dijkstra, min_spanning_tree};
use petgraph::data::Element;
use petgraph::graph::UnGraph;
use rand::seq::IndexedRandom;
use rand::{Rng, RngExt};
use rand_distr::Exp1;

/// Two points are joined if the sum of their weights is this many squared distances, or more.
const THRESHOLD: f32 = 20.0;

/// A random geographic graph, and the shortest path between two of its nodes.
///
/// Points are uniform in the unit square, with weights from Exp(1). Near or heavy ones are
/// joined, and the minimum spanning tree makes the graph connected. Each number of hops between
/// the two ends is equally likely.
#[derive(Debug, Clone)]
pub struct ShortestPath {
    points: Vec<[f32; 2]>,
    weights: Vec<f32>,
    /// Each in both directions.
    edges: Vec<(usize, usize)>,
    path: Vec<usize>,
}

impl ShortestPath {
    /// Draws a problem.
    ///
    /// # Panics
    /// If the range is empty, or allows fewer than 2 nodes.
    pub fn random(nodes: RangeInclusive<usize>, generator: &mut impl Rng) -> Self {
        assert!(*nodes.start() >= 2, "a path needs 2 nodes or more");
        let count = generator.random_range(nodes);
        let points: Vec<[f32; 2]> = (0..count).map(|_| generator.random()).collect();
        let weights: Vec<f32> = (0..count).map(|_| generator.sample(Exp1)).collect();
        let length = |a: usize, b: usize| distance(points[a], points[b]);
        let weighted = |pairs: &mut dyn Iterator<Item = (usize, usize)>| {
            UnGraph::<(), f32, usize>::from_edges(pairs.map(|(a, b)| (a, b, length(a, b))))
        };

        let pairs = || (0..count).flat_map(|a| (0..a).map(move |b| (b, a)));
        let near =
            |&(a, b): &(usize, usize)| weights[a] + weights[b] >= THRESHOLD * length(a, b).powi(2);
        let mut joined: BTreeSet<_> = pairs().filter(near).collect();
        for element in min_spanning_tree(&weighted(&mut pairs())) {
            if let Element::Edge { source, target, .. } = element {
                joined.insert((source.min(target), source.max(target)));
            }
        }
        let graph = weighted(&mut joined.iter().copied());

        let mut by_hops = BTreeMap::<usize, Vec<_>>::new();
        for start in graph.node_indices() {
            let hops = dijkstra(&graph, start, None, |_| 1);
            for end in graph.node_indices().filter(|&end| end != start) {
                by_hops.entry(hops[&end]).or_default().push((start, end));
            }
        }
        let by_hops: Vec<_> = by_hops.into_values().collect();
        let ends = by_hops.choose(generator).and_then(|ends| ends.choose(generator));
        let &(start, end) = ends.expect("there are two nodes");
        let found = astar(&graph, start, |node| node == end, |edge| *edge.weight(), |_| 0.0);
        let path =
            found.expect("the graph is connected").1.into_iter().map(|node| node.index()).collect();

        let mut edges: Vec<_> = joined.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).collect();
        edges.sort_unstable_by_key(|&(sender, receiver)| (receiver, sender));
        Self { points, weights, edges, path }
    }

    /// The nodes of the shortest path, from its start to its end.
    pub fn path(&self) -> &[usize] {
        &self.path
    }

    /// Nodes carry (x, y, weight, is start, is end), and edges their length. Class 1 is for the
    /// nodes of the path, and for its edges in the direction of travel.
    pub fn example(&self) -> Result<Example, DataError> {
        let (count, ends) = (self.points.len(), [self.path[0], self.path[self.path.len() - 1]]);
        let node = |node: usize| {
            let ([x, y], [start, end]) =
                (self.points[node], ends.map(|end| f32::from(end == node)));
            [x, y, self.weights[node], start, end]
        };
        let lengths = self.edges.iter().map(|&(a, b)| [distance(self.points[a], self.points[b])]);
        let graph = Graph::new(Topology::new(count, self.edges.iter().copied())?)
            .with_rows(Level::Nodes, (0..count).map(node))?
            .with_rows(Level::Edges, lengths)?;
        let nodes = Target::classes(self.nodes_on_path().map(usize::from), 2);
        let edges = Target::classes(self.edges_on_path().map(usize::from), 2);
        Example::new(graph, Level::Nodes, nodes)?.with_target(Level::Edges, edges)
    }

    fn nodes_on_path(&self) -> impl Iterator<Item = bool> {
        (0..self.points.len()).map(|node| self.path.contains(&node))
    }

    fn edges_on_path(&self) -> impl Iterator<Item = bool> {
        self.edges.iter().map(|&(from, to)| self.path.windows(2).any(|hop| hop == [from, to]))
    }
}

fn distance(a: [f32; 2], b: [f32; 2]) -> f32 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

#[cfg(test)]
mod tests {
    use graphnets_data::Generator;
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn the_marked_path_follows_edges_and_no_other_is_shorter() {
        let mut generator = Generator::seed_from_u64(0);
        for _ in 0..200 {
            let task = ShortestPath::random(2..=20, &mut generator);
            let length = |a: usize, b: usize| distance(task.points[a], task.points[b]);
            let mut reach = vec![f32::INFINITY; task.points.len()];
            reach[task.path[0]] = 0.0;
            for &(from, to) in task.edges.iter().cycle().take(task.edges.len() * reach.len()) {
                reach[to] = reach[to].min(reach[from] + length(from, to));
            }
            assert!(reach.iter().all(|distance| distance.is_finite()), "the graph is connected");
            assert_eq!(task.edges_on_path().filter(|&on| on).count(), task.path.len() - 1);
            let marked: f32 = task.path.windows(2).map(|hop| length(hop[0], hop[1])).sum();
            assert!((marked - reach[task.path[task.path.len() - 1]]).abs() < 1e-5);
        }
    }
}
