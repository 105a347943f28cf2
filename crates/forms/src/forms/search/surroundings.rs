//! Knowing when a move need not be tried again: nothing near it has changed.

use super::moves::Move;
use crate::forms::grammar::Grammar;
use crate::forms::signature::mix;
use crate::forms::structure::Structure;

/// For each node of each factor, a hash of what lies near it.
pub(super) struct Surroundings([Vec<u64>; 2]);

impl Surroundings {
    pub fn of(structure: &Structure, directed: bool) -> Self {
        let reach = match structure.factors.each_ref().map(|factor| factor.grammar) {
            [Grammar::Tree, _] => 3,
            [_, Grammar::Point] => 1,
            _ => 0,
        };
        Self([0, 1].map(|axis| structure.colours(axis, reach, directed)))
    }

    /// The same for moves that do the same, whichever entity names them. It is `None` for a link
    /// that has gone.
    pub fn key(&self, structure: &Structure, change: Move) -> Option<(Move, u64)> {
        let node = |entity: usize, axis: usize| self.0[axis][structure.places[entity][axis]];
        let cell = |entity| mix(node(entity, 0)) ^ node(entity, 1);
        Some(match change {
            Move::Join(entity) | Move::Found(entity, _) => (change, cell(entity)),
            Move::Exchange(entity) => (Move::Exchange(0), cell(entity)),
            Move::Relocate(entity, axis) => (Move::Relocate(0, axis), node(entity, axis)),
            Move::Split(entity, axis) => (Move::Split(0, axis), node(entity, axis)),
            Move::Slide(entity, axis) => (Move::Slide(0, axis), node(entity, axis)),
            Move::Rewire(link, axis) => {
                let [from, to] = structure.factors[axis].links.get(link)?.ends;
                (Move::Rewire(0, axis), self.0[axis][from] ^ self.0[axis][to])
            }
        })
    }
}
