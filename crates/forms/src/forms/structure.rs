//! A graph of clusters as the search holds it: the product of two factors.

use std::ops::Range;

use smallvec::SmallVec;

use super::grammar::Grammar;
use super::graph::ClusterGraph;

/// The length of an edge that nothing is known about.
const FIRST_LENGTH: f64 = 0.4;

/// A node of each factor.
pub(super) type Cell = [usize; 2];

#[derive(Debug, Clone)]
pub(super) struct Structure {
    pub factors: [Factor; 2],
    /// The cell of each entity.
    pub places: Vec<Cell>,
    /// The length of the edge that each entity hangs on.
    pub stalks: Vec<f64>,
    pub sigma: f64,
}

#[derive(Debug, Clone)]
pub(super) struct Factor {
    pub grammar: Grammar,
    pub nodes: usize,
    pub links: Vec<Link>,
}

#[derive(Debug, Clone)]
pub(super) struct Link {
    pub ends: [usize; 2],
    /// The product has a copy of the link for each node of the other factor.
    pub lengths: SmallVec<f64, 4>,
}

impl Structure {
    /// All entities in one cluster.
    pub fn whole(grammars: [Grammar; 2], entities: usize) -> Self {
        let factors = grammars.map(|grammar| Factor { grammar, nodes: 1, links: Vec::new() });
        let (places, stalks) = (vec![[0; 2]; entities], vec![FIRST_LENGTH; entities]);
        let mut whole = Self { factors, places, stalks, sigma: 2.5 };
        for axis in (0..2).filter(|&axis| grammars[axis] == Grammar::Ring) {
            whole.link(axis, [0, 0]);
        }
        whole
    }

    /// The factors that can grow.
    pub fn axes(&self) -> Range<usize> {
        0..if self.factors[1].grammar == Grammar::Point { 1 } else { 2 }
    }

    pub fn cells(&self) -> impl Iterator<Item = Cell> + use<> {
        let [rows, columns] = self.sizes();
        (0..rows).flat_map(move |row| (0..columns).map(move |column| [row, column]))
    }

    pub fn sizes(&self) -> [usize; 2] {
        [self.factors[0].nodes, self.factors[1].nodes]
    }

    /// The number of clusters that the prior counts.
    pub fn clusters(&self) -> usize {
        let nodes = self.sizes().iter().product::<usize>();
        if self.factors[0].grammar == Grammar::Tree { nodes / 2 + 1 } else { nodes }
    }

    pub fn members(&self, within: impl Fn(Cell) -> bool) -> Vec<usize> {
        (0..self.places.len()).filter(|&entity| within(self.places[entity])).collect()
    }

    /// Adds a node without links. Its row of the product takes the lengths of the row `like`.
    pub fn add_node(&mut self, axis: usize, like: usize) -> usize {
        for link in &mut self.factors[1 - axis].links {
            link.lengths.push(link.lengths[like]);
        }
        self.factors[axis].nodes += 1;
        self.factors[axis].nodes - 1
    }

    /// Removes a node without links or members. The last node takes its number.
    pub fn remove_node(&mut self, axis: usize, node: usize) {
        self.factors[1 - axis].links.iter_mut().for_each(|x| _ = x.lengths.swap_remove(node));
        let factor = &mut self.factors[axis];
        factor.nodes -= 1;
        let ends = factor.links.iter_mut().flat_map(|link| &mut link.ends);
        let mentions = ends.chain(self.places.iter_mut().map(|cell| &mut cell[axis]));
        mentions.filter(|other| **other == factor.nodes).for_each(|other| *other = node);
    }

    /// Adds a link of a usual length.
    pub fn link(&mut self, axis: usize, ends: [usize; 2]) {
        let known = self.factors[axis].links.iter().flat_map(|link| &link.lengths);
        // The harmonic mean lies near the shorter lengths, as those of new links do.
        let (count, sum) =
            known.fold((1.0, 1.0 / FIRST_LENGTH), |(n, sum), x| (n + 1.0, sum + 1.0 / x));
        let lengths = std::iter::repeat_n(count / sum, self.factors[1 - axis].nodes).collect();
        self.factors[axis].links.push(Link { ends, lengths });
    }

    /// The same, with the nodes of chains and rings numbered along them.
    pub fn in_order(mut self) -> Self {
        for axis in self.axes() {
            if matches!(self.factors[axis].grammar, Grammar::Chain | Grammar::Ring) {
                let line = self.factors[axis].line();
                let mut numbers = vec![0; line.len()];
                line.iter().enumerate().for_each(|(number, &node)| numbers[node] = number);
                self.places.iter_mut().for_each(|cell| cell[axis] = numbers[cell[axis]]);
                let links = &mut self.factors[axis].links;
                links.iter_mut().for_each(|link| link.ends = link.ends.map(|end| numbers[end]));
                links.sort_by_key(|link| link.ends);
                for link in &mut self.factors[1 - axis].links {
                    link.lengths = line.iter().map(|&node| link.lengths[node]).collect();
                }
            }
        }
        self
    }

    pub fn forget_lengths(&mut self, axis: usize) {
        self.factors[axis].links.iter_mut().for_each(|link| link.lengths.fill(FIRST_LENGTH));
    }

    /// The product, spelled out.
    pub fn graph(&self, directed: bool) -> ClusterGraph {
        let columns = self.factors[1].nodes;
        let number = |[row, column]: Cell| row * columns + column;
        let mut links = Vec::with_capacity(self.axes().len() * self.factors[0].nodes * columns);
        for (axis, factor) in self.factors.iter().enumerate() {
            for link in factor.links.iter().filter(|link| factor.shows(link.ends, directed)) {
                for (across, &length) in link.lengths.iter().enumerate() {
                    let cell = |end| if axis == 0 { [end, across] } else { [across, end] };
                    links.push((link.ends.map(|end| number(cell(end))), length));
                }
            }
        }
        let members = self.places.iter().zip(&self.stalks).map(|(&x, &stalk)| (number(x), stalk));
        let clusters = self.factors[0].nodes * columns;
        ClusterGraph { clusters, members: members.collect(), links, sigma: self.sigma }
    }

    /// Takes σ, the stalks and the lengths of the undirected [`graph`](Self::graph), in that order.
    pub fn set_lengths(&mut self, sigma: f64, mut lengths: impl Iterator<Item = f64>) {
        self.sigma = sigma;
        self.stalks.iter_mut().zip(&mut lengths).for_each(|(stalk, length)| *stalk = length);
        for factor in &mut self.factors {
            for place in 0..factor.links.len() {
                if factor.shows(factor.links[place].ends, false) {
                    let own = factor.links[place].lengths.iter_mut();
                    own.zip(&mut lengths).for_each(|(own, length)| *own = length);
                }
            }
        }
    }
}

impl Factor {
    /// A ring of one has no edge, and an undirected ring of two has only one.
    fn shows(&self, [from, to]: [usize; 2], directed: bool) -> bool {
        self.grammar != Grammar::Ring || self.nodes > 2 || from < to || (directed && from != to)
    }

    /// Whether some node has three neighbours.
    pub fn branches(&self) -> bool {
        let mut degrees = vec![0; self.nodes];
        self.links.iter().flat_map(|link| link.ends).for_each(|end| degrees[end] += 1);
        degrees.iter().any(|&degree| degree > 2)
    }

    /// The node and its neighbours, some of them twice.
    pub fn around(&self, node: usize) -> impl Iterator<Item = usize> + Clone {
        let ends = self.links.iter().map(|link| link.ends).filter(move |ends| ends.contains(&node));
        ends.flatten().chain([node])
    }

    /// A node that no link leads to, or any node of a ring.
    pub fn root(&self) -> usize {
        let mut reached = vec![false; self.nodes];
        self.links.iter().for_each(|link| reached[link.ends[1]] = true);
        reached.iter().position(|reached| !reached).unwrap_or(0)
    }

    /// The nodes that `start` reaches, depth first, each with the link that led to it. The walk
    /// takes a chain or a ring forwards, and does not cross the link `cut`.
    pub fn walk(&self, start: usize, cut: Option<usize>) -> Vec<(usize, Option<usize>)> {
        let mut ways = vec![SmallVec::<(usize, usize), 4>::new(); self.nodes];
        for [near, far] in [[1, 0], [0, 1]] {
            for (place, link) in self.links.iter().enumerate().filter(|x| Some(x.0) != cut) {
                ways[link.ends[near]].push((link.ends[far], place));
            }
        }
        let (mut seen, mut stack) = (vec![false; self.nodes], vec![(start, None)]);
        let mut walk = Vec::with_capacity(self.nodes);
        while let Some((node, link)) = stack.pop() {
            if !std::mem::replace(&mut seen[node], true) {
                walk.push((node, link));
                stack.extend(ways[node].iter().map(|&(next, link)| (next, Some(link))));
            }
        }
        walk
    }

    /// Turns the links of a hierarchy away from this node.
    pub fn hang_from(&mut self, root: usize) {
        for (node, link) in self.walk(root, None) {
            if let Some(link) = link.filter(|&link| self.links[link].ends[1] != node) {
                self.links[link].ends.reverse();
            }
        }
    }
}
