//! Graph grammars: how each kind of factor gains a node, and loses one.

use super::structure::{Factor, Link, Structure};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Grammar {
    /// One node, which never grows.
    Point,
    Partition,
    Chain,
    Ring,
    Hierarchy,
    Tree,
}

/// Where a new node goes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Production {
    Alone,
    /// With a link to this node.
    Before(usize),
    /// With a link from this node.
    After(usize),
    /// In the middle of this link.
    Within(usize),
    /// After an empty node in the middle of this link.
    Branch(usize),
}

impl Factor {
    /// Every way to add a node and keep the form.
    pub fn productions(&self) -> Vec<Production> {
        use Production::*;
        let (links, nodes) = (0..self.links.len(), 0..self.nodes);
        let is_last = |&node: &usize| self.links.iter().all(|link| link.ends[0] != node);
        match self.grammar {
            Grammar::Point => Vec::new(),
            Grammar::Partition => vec![Alone],
            Grammar::Ring => links.map(Within).collect(),
            Grammar::Chain => {
                let last = nodes.filter(is_last).take(1).map(After);
                links.map(Within).chain([Before(self.root())]).chain(last).collect()
            }
            Grammar::Hierarchy => {
                links.map(Within).chain([Before(self.root())]).chain(nodes.map(After)).collect()
            }
            Grammar::Tree if links.is_empty() => vec![After(0)],
            Grammar::Tree => links.map(Branch).collect(),
        }
    }

    /// Those that put the new node next to this one.
    pub fn productions_at(&self, node: usize) -> Vec<Production> {
        let mut productions = self.productions();
        productions.retain(|&production| match production {
            Production::Alone => true,
            Production::Before(other) | Production::After(other) => other == node,
            Production::Within(link) | Production::Branch(link) => {
                self.links[link].ends.contains(&node)
            }
        });
        productions
    }

    /// The one that follows the last node of a line.
    pub fn production_at_end(&self) -> Production {
        let last = self.nodes - 1;
        match self.links.iter().position(|link| link.ends[0] == last) {
            _ if self.grammar == Grammar::Partition => Production::Alone,
            Some(closing) => Production::Within(closing),
            None => Production::After(last),
        }
    }

    /// The nodes of a chain or a ring, in order.
    pub fn line(&self) -> Vec<usize> {
        self.walk(self.root(), None).into_iter().map(|(node, _)| node).collect()
    }
}

impl Structure {
    /// Chains or rings of these sizes, numbered in order, without entities.
    pub fn lattice(grammars: [Grammar; 2], sizes: [usize; 2]) -> Self {
        let mut lattice = Self::whole(grammars, 0);
        for axis in lattice.axes() {
            (1..sizes[axis]).for_each(|_| _ = lattice.add_node(axis, 0));
            lattice.factors[axis].links.clear();
            let closed = usize::from(grammars[axis] == Grammar::Ring);
            (1..sizes[axis] + closed)
                .for_each(|next| lattice.link(axis, [next - 1, next % sizes[axis]]));
        }
        lattice
    }

    /// Moves these entities to a new node.
    pub fn with_node(mut self, axis: usize, production: Production, entities: &[usize]) -> Self {
        let node = self.grow(axis, production);
        entities.iter().for_each(|&entity| self.places[entity][axis] = node);
        self
    }

    /// Links the nodes of a chain or a ring in this order. New links take the lengths of cut ones.
    pub fn with_line(mut self, axis: usize, line: &[usize]) -> Self {
        let links = &mut self.factors[axis].links;
        let mut wanted: Vec<_> =
            (0..links.len()).map(|x| Some([line[x], line[(x + 1) % line.len()]])).collect();
        let mut places = vec![0; line.len()];
        line.iter().enumerate().for_each(|(place, &node)| places[node] = place);
        let mut cut = Vec::new();
        for link in links {
            let [a, b] = link.ends;
            let mut keep =
                |ends: [usize; 2]| wanted.get_mut(places[ends[0]])?.take_if(|x| *x == ends);
            match keep([a, b]).or_else(|| keep([b, a])) {
                Some(ends) => link.ends = ends,
                None => cut.push(link),
            }
        }
        cut.into_iter().zip(wanted.into_iter().flatten()).for_each(|(link, ends)| link.ends = ends);
        self
    }

    /// Returns the new node, which has no members yet.
    pub fn grow(&mut self, axis: usize, production: Production) -> usize {
        match production {
            Production::Alone => self.add_node(axis, 0),
            Production::Before(node) | Production::After(node) => {
                let new = self.add_node(axis, node);
                let before = production == Production::Before(node);
                self.link(axis, if before { [new, node] } else { [node, new] });
                new
            }
            Production::Within(link) => {
                let [from, to] = self.factors[axis].links[link].ends;
                let new = self.add_node(axis, from);
                let links = &mut self.factors[axis].links;
                links[link].ends[1] = new;
                links[link].lengths.iter_mut().for_each(|length| *length /= 2.0);
                links.push(Link { ends: [new, to], lengths: links[link].lengths.clone() });
                new
            }
            Production::Branch(link) => {
                let fork = self.grow(axis, Production::Within(link));
                self.grow(axis, Production::After(fork))
            }
        }
    }

    /// Removes the nodes without members, but for the forks of a tree.
    pub fn tidied(mut self) -> Self {
        for axis in self.axes() {
            while let Some(node) = self.needless_node(axis) {
                self.bridge(axis, node);
                self.remove_node(axis, node);
            }
        }
        self
    }

    fn needless_node(&self, axis: usize) -> Option<usize> {
        const ENOUGH: usize = 3;
        let factor = &self.factors[axis];
        let mut reasons = vec![0; factor.nodes];
        self.places.iter().for_each(|cell| reasons[cell[axis]] = ENOUGH);
        if factor.grammar == Grammar::Tree {
            factor.links.iter().flat_map(|link| link.ends).for_each(|end| reasons[end] += 1);
        }
        reasons.iter().position(|&reasons| reasons < ENOUGH)
    }

    /// Hands a node's links to its parent, or else to a child. Their lengths add.
    fn bridge(&mut self, axis: usize, node: usize) {
        let links = &mut self.factors[axis].links;
        let reaching = |end: usize| links.iter().position(|link| link.ends[end] == node);
        let Some(place) = reaching(1).or_else(|| reaching(0)) else { return };
        let gone = links.swap_remove(place);
        let heir = gone.ends[0] + gone.ends[1] - node;
        for link in links.iter_mut().filter(|link| link.ends.contains(&node)) {
            link.ends = link.ends.map(|end| if end == node { heir } else { end });
            link.lengths.iter_mut().zip(&gone.lengths).for_each(|(own, more)| *own += more);
        }
    }
}
