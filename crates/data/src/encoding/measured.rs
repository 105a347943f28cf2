//! Finding node columns that were measured on the edges. In link prediction they give the hidden
//! edges away: a node whose listed degree is above the one that the model sees has lost some.

use graphnets_graph::Level;

use super::feature::moments;
use super::roles::words;
use crate::GraphTables;
use crate::table::{Column, Content};

/// Parts of the names that networkx, igraph and Gephi give their measures.
const MEASURES: [&str; 8] = [
    "centrality",
    "pagerank",
    "betweenness",
    "closeness",
    "eccentricity",
    "clustering",
    "triangles",
    "modularity",
];
const LEAST_CORRELATION: f64 = 0.9;

/// The number of edges that leave each node, that enter it, and that do either.
pub(super) struct Degrees([Vec<f64>; 3]);

impl Degrees {
    pub fn new(tables: &GraphTables) -> Self {
        let [mut out, mut into] = [(); 2].map(|()| vec![0.0; tables.count(Level::Nodes)]);
        for (from, to) in tables.edges() {
            out[from] += 1.0;
            into[to] += 1.0;
        }
        let both = out.iter().zip(&into).map(|(a, b)| a + b).collect();
        Self([out, into, both])
    }

    /// Whether a column of the nodes is named like a measure, or follows a degree closely.
    pub fn explain(&self, column: &Column) -> bool {
        let Ok(Content::Numbers(numbers)) = column.content() else { return false };
        let name = words(column).concat();
        let values = || column.codes().iter().map(|&code| numbers[code as usize]);
        let (mean, deviation) = moments(values());
        let follows = |degrees: &Vec<f64>| {
            let (centre, spread) = moments(degrees.iter().copied());
            let products =
                values().zip(degrees).map(|(value, degree)| (value - mean) * (degree - centre));
            moments(products).0 > LEAST_CORRELATION * deviation * spread
        };
        MEASURES.iter().any(|measure| name.contains(measure)) || self.0.iter().any(follows)
    }
}
