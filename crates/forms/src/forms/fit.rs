//! A graph with its score, and the ways to take it elsewhere.

use std::fmt;

use petgraph::dot::{Config, Dot};
use petgraph::graph::{EdgeReference, NodeIndex};
use petgraph::visit::EdgeRef;
use petgraph::{Directed, EdgeType, Graph, Undirected};

use super::{ClusterGraph, Hypothesis};

/// A graph of one form, and its score.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// The form.
    pub hypothesis: Hypothesis,
    /// ln P(data | graph) + ln P(graph | form). Higher is better.
    pub score: f64,
    /// The graph. A search numbers chains and rings along their links, and products row by row.
    pub graph: ClusterGraph,
    /// For a grid or a cylinder from a search, the length of a row. A cylinder's rows are rings.
    pub columns: Option<usize>,
}

/// A node of [`Fit::to_petgraph`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Node {
    /// A cluster, by its number.
    Cluster(usize),
    /// An entity, by its name.
    Entity(String),
}

impl fmt::Display for Node {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Self::Entity(name) = self { f.write_str(name) } else { Ok(()) }
    }
}

impl Fit {
    /// The clusters and then the entities, which have these names. Edges hold their lengths, and run
    /// from a cluster to its members.
    ///
    /// # Panics
    /// If there is not one name for each entity.
    pub fn to_petgraph<Direction: EdgeType>(
        &self,
        names: &[String],
    ) -> Graph<Node, f64, Direction> {
        assert_eq!(names.len(), self.graph.members.len(), "each entity needs a name");
        let mut graph = Graph::default();
        (0..self.graph.clusters).for_each(|cluster| _ = graph.add_node(Node::Cluster(cluster)));
        for &([from, to], length) in &self.graph.links {
            graph.add_edge(NodeIndex::new(from), NodeIndex::new(to), length);
        }
        for (name, &(cluster, length)) in names.iter().zip(&self.graph.members) {
            let entity = graph.add_node(Node::Entity(name.clone()));
            graph.add_edge(NodeIndex::new(cluster), entity, length);
        }
        graph
    }

    /// [`to_petgraph`](Self::to_petgraph) in Graphviz's language, with each length as `len`.
    pub fn to_dot(&self, names: &[String]) -> String {
        if self.hypothesis.directed {
            self.dot::<Directed>(names)
        } else {
            self.dot::<Undirected>(names)
        }
    }

    fn dot<Direction: EdgeType>(&self, names: &[String]) -> String {
        let graph = self.to_petgraph::<Direction>(names);
        let edge = |_, edge: EdgeReference<f64>| {
            let is_stalk = edge.target().index() >= self.graph.clusters;
            format!(
                "len={:.4} {}",
                edge.weight(),
                if is_stalk { "dir=none color=gray " } else { "" }
            )
        };
        let node = |_, (_, node): (_, &Node)| {
            if let Node::Cluster(_) = node { "shape=point " } else { "shape=plaintext " }.to_owned()
        };
        Dot::with_attr_getters(&graph, &[Config::EdgeNoLabel], &edge, &node).to_string()
    }
}
