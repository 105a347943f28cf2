//! The neighbours of a structure, in groups whose members compete with one another.

use graphnets_data::Generator;
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::Distances;
use crate::forms::grammar::Grammar;
use crate::forms::structure::{Cell, Structure};

/// The ways in which a node's members are cut in two.
const CUTS: usize = 6;

/// Nodes and cells are named by an entity in them, since their numbers change.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Move {
    /// An entity goes to another cell.
    Join(usize),
    /// An entity gets a node of its own, anywhere along an axis.
    Found(usize, usize),
    /// A cell's members go to another cell, or change places with those there.
    Exchange(usize),
    /// A node's members go to a new node, or in a product to another one.
    Relocate(usize, usize),
    /// Some of a node's members go to a new node beside it.
    Split(usize, usize),
    /// In a product, the members of part of a node's line move one cell along it.
    Slide(usize, usize),
    /// A link is cut, and the parts are joined in another way.
    Rewire(usize, usize),
}

impl Move {
    pub fn all(structure: &Structure) -> Vec<Self> {
        let entities = 0..structure.places.len();
        let links = |axis: usize| (0..structure.factors[axis].links.len()).map(move |x| (x, axis));
        let rewirings =
            structure.axes().flat_map(links).map(|(link, axis)| Self::Rewire(link, axis));
        entities.flat_map(|entity| Self::around(entity, structure)).chain(rewirings).collect()
    }

    pub fn resizes(self) -> bool {
        matches!(self, Self::Found(..) | Self::Relocate(..) | Self::Split(..))
    }

    pub fn around(entity: usize, structure: &Structure) -> impl Iterator<Item = Self> + use<> {
        let along = move |axis| {
            [Self::Found, Self::Relocate, Self::Split, Self::Slide].map(|kind| kind(entity, axis))
        };
        [Self::Join(entity), Self::Exchange(entity)]
            .into_iter()
            .chain(structure.axes().flat_map(along))
    }
}

/// What the moves start from.
pub(super) struct Neighbourhood<'a> {
    pub of: &'a Structure,
    pub directed: bool,
    pub distances: &'a Distances,
    pub generator: &'a mut Generator,
}

impl Neighbourhood<'_> {
    pub fn by(&mut self, change: Move) -> Vec<Structure> {
        let (structure, product) = (self.of, self.of.axes().len() == 2);
        let node_of = |entity: usize, axis: usize| {
            let node = structure.places[entity][axis];
            (node, structure.members(|cell| cell[axis] == node))
        };
        let found = match change {
            Move::Join(entity) => {
                self.homes_but(entity).map(|cell| self.moved(&[entity], |x| *x = cell)).collect()
            }
            Move::Found(entity, axis) => self.founded(&[entity], axis),
            Move::Exchange(entity) => self.exchanges(entity),
            Move::Relocate(entity, axis) => match node_of(entity, axis) {
                (_, members) if members.len() == 1 => Vec::new(),
                (node, members) => {
                    let others =
                        (0..structure.factors[axis].nodes).filter(|&x| product && x != node);
                    let merged = others.map(|other| self.moved(&members, |x| x[axis] = other));
                    merged.chain(self.founded(&members, axis)).collect()
                }
            },
            Move::Split(entity, axis) => self.splits(axis, node_of(entity, axis)),
            Move::Slide(entity, axis) if product => self.slides(1 - axis, &node_of(entity, axis).1),
            Move::Slide(..) => Vec::new(),
            Move::Rewire(link, axis) => self.rewirings(axis, link),
        };
        found.into_iter().map(Structure::tidied).collect()
    }

    /// The other cells that may have members. A product has too many, so there it is those in and
    /// around the cells of the entity and its nearest neighbours.
    fn homes_but(&self, entity: usize) -> impl Iterator<Item = Cell> {
        let Structure { factors, places, .. } = self.of;
        let mut homes: Vec<_> = match factors.each_ref().map(|factor| factor.grammar) {
            [Grammar::Tree, _] => places.clone(),
            [_, Grammar::Point] => self.of.cells().collect(),
            _ => {
                let around = |other: &usize| {
                    let [rows, columns] = [0, 1].map(|x| factors[x].around(places[*other][x]));
                    rows.flat_map(move |row| columns.clone().map(move |column| [row, column]))
                };
                self.distances.nearest(entity).iter().take(3).flat_map(around).collect()
            }
        };
        homes.sort_unstable();
        homes.dedup();
        homes.into_iter().filter(move |cell| *cell != places[entity])
    }

    fn moved(&self, entities: &[usize], change: impl Fn(&mut Cell)) -> Structure {
        let mut changed = self.of.clone();
        entities.iter().for_each(|&entity| change(&mut changed.places[entity]));
        changed
    }

    fn founded(&self, entities: &[usize], axis: usize) -> Vec<Structure> {
        let productions = self.of.factors[axis].productions();
        productions.into_iter().map(|x| self.of.clone().with_node(axis, x, entities)).collect()
    }

    fn exchanges(&self, entity: usize) -> Vec<Structure> {
        let home = self.of.places[entity];
        let (members, mut found) = (self.of.members(|cell| cell == home), Vec::new());
        for other in self.homes_but(entity) {
            if members.len() > 1 {
                found.push(self.moved(&members, |cell| *cell = other));
            }
            if self.of.places.contains(&other) {
                let both = self.of.members(|cell| cell == home || cell == other);
                found.push(self.moved(&both, |x| *x = if *x == home { other } else { home }));
            }
        }
        found
    }

    fn splits(&mut self, axis: usize, (node, members): (usize, Vec<usize>)) -> Vec<Structure> {
        let (productions, mut found) = (self.of.factors[axis].productions_at(node), Vec::new());
        for _ in 0..CUTS.min(members.len() * (members.len() - 1) / 2) {
            let mut poles = members.sample(self.generator, 2).copied();
            let mut poles = [poles.next(), poles.next()].map(|pole| pole.expect("there are two"));
            // Neighbours outside show which members belong at which end.
            if self.generator.random_bool(0.3) {
                poles[1] = self.generator.random_range(0..self.of.places.len());
            }
            for half in self.distances.halves(&members, poles) {
                found
                    .extend(productions.iter().map(|&x| self.of.clone().with_node(axis, x, &half)));
            }
        }
        found
    }

    fn slides(&self, axis: usize, members: &[usize]) -> Vec<Structure> {
        let (mut line, mut found) = (self.of.factors[axis].line(), Vec::new());
        let closed = self.of.factors[axis].grammar == Grammar::Ring;
        for _ in 0..2 {
            let mut steps: Vec<_> = line.array_windows().copied().collect();
            steps.extend(closed.then(|| [line[line.len() - 1], line[0]]));
            for cut in 0..steps.len() {
                for part in [&steps[..=cut], &steps[cut..]] {
                    found.push(self.moved(members, |cell| {
                        cell[axis] =
                            part.iter().find(|x| x[0] == cell[axis]).map_or(cell[axis], |x| x[1]);
                    }));
                }
            }
            line.reverse();
        }
        found
    }
}
