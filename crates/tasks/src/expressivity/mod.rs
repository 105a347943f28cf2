//! Pairs of graphs that some aggregations cannot tell apart, after Xu et al. (2019).

mod demo;

pub use demo::run_demo;

use graphnets_blocks::Aggregation;
use graphnets_data::{DataError, Example, Target};
use graphnets_graph::{Graph, Level, Topology};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

/// A question with two answers, which node 0 of a graph of red and blue nodes must give.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Question {
    /// Is one of my neighbours blue?
    Presence,
    /// Are a third of my neighbours blue, or two thirds? There are 3, 6 or 9.
    Proportion,
    /// Do I have 1 or 2 neighbours of each colour, or 3 or 4?
    Count,
    /// Is the graph one ring of 6 to 12 red nodes, or two rings of half as many?
    Rings,
}

impl Question {
    /// From the easiest to the hardest.
    pub const ALL: [Self; 4] = [Self::Presence, Self::Proportion, Self::Count, Self::Rings];

    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        ["presence", "proportion", "count", "rings"][self as usize]
    }

    /// Whether theory says that message passing can answer it with a maximum, a mean or a sum. A
    /// maximum sees the set of the neighbours, a mean their distribution, and a sum their multiset.
    /// In rings, all nodes have the same multiset at every step.
    pub fn yields_to(self, aggregation: &Aggregation) -> bool {
        match self {
            Self::Presence => true,
            Self::Proportion => matches!(aggregation, Aggregation::Mean | Aggregation::Sum),
            Self::Count => *aggregation == Aggregation::Sum,
            Self::Rings => false,
        }
    }

    /// Draws a graph, with either answer equally likely. Nodes carry (is red, is blue), and only
    /// node 0 has a target.
    pub fn example(self, generator: &mut impl Rng) -> Result<Example, DataError> {
        let answer = usize::from(generator.random::<bool>());
        let (blue, edges) = self.draw(answer, generator);
        let nodes = blue.iter().map(|&blue| [f32::from(!blue), f32::from(blue)]);
        let graph = Graph::new(Topology::new(blue.len(), edges)?).with_rows(Level::Nodes, nodes)?;
        let target = Target::classes(vec![answer; blue.len()], 2);
        Example::new(graph, Level::Nodes, target.with_mask((0..blue.len()).map(|node| node == 0)))
    }

    /// Whether each node is blue, and the edges.
    fn draw(self, answer: usize, generator: &mut impl Rng) -> (Vec<bool>, Vec<(usize, usize)>) {
        let [reds, blues] = match self {
            Self::Presence => {
                let count = generator.random_range(2..=6);
                let blues = answer * generator.random_range(1..count);
                [count - blues, blues]
            }
            Self::Proportion => {
                let third = generator.random_range(1..=3);
                [third * (2 - answer), third * (1 + answer)]
            }
            Self::Count => [2 * answer + generator.random_range(1..=2); 2],
            Self::Rings => {
                let count = 2 * generator.random_range(3..=6);
                let length = count / (1 + answer);
                let next = |node: usize| node - node % length + (node + 1) % length;
                let edges = (0..count).flat_map(|node| [(node, next(node)), (next(node), node)]);
                return (vec![false; count], edges.collect());
            }
        };
        let mut blue = [vec![false; 1 + reds], vec![true; blues]].concat();
        blue[1..].shuffle(generator);
        (blue, (1..=reds + blues).map(|neighbour| (neighbour, 0)).collect())
    }
}
