//! A graph of clusters, as users give it and get it.

use petgraph::algo::{connected_components, is_isomorphic};
use petgraph::graph::UnGraph;

use super::grammar::Grammar;
use super::structure::Structure;
use super::{Form, Hypothesis};
use crate::StructureError;

/// Cluster nodes, the links between them, and the entities that hang on them. A relation has no use
/// for the lengths or for σ.
#[derive(Debug, Clone, PartialEq)]
pub struct ClusterGraph {
    /// The number of cluster nodes, empty ones too.
    pub clusters: usize,
    /// Each entity's cluster, and the length of the edge that it hangs on.
    pub members: Vec<(usize, f64)>,
    /// Each link's two clusters and its length. Directed links run from the first to the second.
    /// Self-links, and the links that an order implies, are left out.
    pub links: Vec<([usize; 2], f64)>,
    /// The spread of each entity's features around 0, apart from the graph.
    pub sigma: f64,
}

impl ClusterGraph {
    /// The entities of each cluster.
    pub fn groups(&self) -> Vec<Vec<usize>> {
        let mut groups = vec![Vec::new(); self.clusters];
        self.members.iter().enumerate().for_each(|(entity, x)| groups[x.0].push(entity));
        groups
    }

    /// The number of clusters that the prior counts, if the graph has this form.
    pub(super) fn check(
        &self,
        hypothesis: Hypothesis,
        entities: usize,
    ) -> Result<usize, StructureError> {
        let refuse = |cause: &str| Err(StructureError::Graph(cause.into()));
        let mentioned = self.links.iter().flat_map(|x| x.0).chain(self.members.iter().map(|x| x.0));
        let lengths = self.links.iter().map(|x| x.1).chain(self.members.iter().map(|x| x.1));
        if self.members.len() != entities {
            return refuse(&format!(
                "has {} entities, but the data has {entities}",
                self.members.len()
            ));
        } else if self.clusters > entities * entities || mentioned.max() >= Some(self.clusters) {
            return refuse("names a cluster that it lacks, or has more than any form allows");
        } else if !lengths.chain([self.sigma]).all(|x| x > 0.0 && x.is_finite()) {
            return refuse("has a length or a σ that is not above 0");
        } else if !self.has_form(hypothesis) {
            return refuse(&format!("is not of the form `{hypothesis}`"));
        }
        Ok(if hypothesis.form == Form::Tree { self.clusters / 2 + 1 } else { self.clusters })
    }

    fn has_form(&self, Hypothesis { form, directed, .. }: Hypothesis) -> bool {
        let (shape, groups, count) = (self.shape(), self.groups(), self.clusters);
        let mut parents = vec![0; count];
        self.links.iter().for_each(|link| parents[link.0[1]] += 1);
        let mut degrees = shape.node_indices().map(|node| shape.neighbors(node).count());
        let is_tree = self.links.len() + 1 == count && connected_components(&shape) == 1;
        let is_like = |sizes| {
            is_isomorphic(
                &shape,
                &Structure::lattice(form.grammars(), sizes).graph(directed).shape(),
            )
        };
        let filled = groups.iter().all(|group| !group.is_empty());
        let one_way = !directed || parents.iter().all(|&parents| parents <= 1);
        match form.grammars() {
            [Grammar::Tree, _] => {
                let fits = |(degree, group): (usize, &Vec<_>)| {
                    if group.is_empty() { degree == 3 } else { degree <= 1 }
                };
                is_tree && degrees.zip(&groups).all(fits)
            }
            [Grammar::Hierarchy, _] => is_tree && filled && one_way,
            [Grammar::Chain, Grammar::Point] if directed => {
                let mut senders: Vec<_> = self.links.iter().map(|link| link.0[0]).collect();
                senders.sort_unstable();
                is_tree && filled && one_way && senders.is_sorted_by(|a, b| a < b)
            }
            [Grammar::Partition, _] => filled && degrees.all(|degree| degree == 0),
            [_, Grammar::Point] => filled && one_way && is_like([count, 1]),
            _ => (1..=count).any(|rows| count % rows == 0 && is_like([rows, count / rows])),
        }
    }

    fn shape(&self) -> UnGraph<(), (), usize> {
        let mut shape = UnGraph::default();
        let nodes: Vec<_> = (0..self.clusters).map(|_| shape.add_node(())).collect();
        shape.extend_with_edges(self.links.iter().map(|&([from, to], _)| (nodes[from], nodes[to])));
        shape
    }
}
