//! Sparse Cholesky for a graph's Laplacian plus a diagonal, for eight matrices at once.
//!
//! Removing a node leaves links among its neighbours. Trees and rings never have more than two at
//! their turn, so the work is linear in their size.

use std::ops::Range;

use smallvec::SmallVec;

use super::lanes::{Lanes, LnProduct};

/// The order of removal, and where each number is kept. The graph's own links have the first slots.
#[derive(Default)]
pub(super) struct Elimination {
    pivots: Vec<Pivot>,
    /// The neighbour and the slot of each link that a node has at its turn.
    arms: Vec<(usize, usize)>,
    /// The slot of the link between each two of those neighbours.
    pairs: Vec<usize>,
    pub slots: usize,
    neighbours: Vec<SmallVec<(usize, usize), 4>>,
}

struct Pivot {
    node: usize,
    arms: Range<usize>,
    first_pair: usize,
}

impl Elimination {
    /// Takes the nodes of fewest neighbours first.
    pub fn plan(&mut self, nodes: usize, links: &[[usize; 2]]) {
        let Self { pivots, arms, pairs, slots, neighbours } = self;
        (_, _, _, _, *slots) =
            (pivots.clear(), arms.clear(), pairs.clear(), neighbours.clear(), links.len());
        neighbours.resize(nodes, SmallVec::new());
        for (slot, &[a, b]) in links.iter().enumerate() {
            neighbours[a].push((b, slot));
            neighbours[b].push((a, slot));
        }
        let (mut waiting, mut most): (Vec<_>, _) = ((0..nodes).collect(), 2);
        while !waiting.is_empty() {
            waiting.retain(|&node| {
                if neighbours[node].len() > most {
                    return true;
                }
                let first = arms.len();
                arms.extend_from_slice(&neighbours[node]);
                pivots.push(Pivot { node, arms: first..arms.len(), first_pair: pairs.len() });
                for (place, &(a, _)) in arms[first..].iter().enumerate() {
                    let back = neighbours[a].iter().position(|x| x.0 == node);
                    neighbours[a].swap_remove(back.expect("links go both ways"));
                    for &(b, _) in &arms[first..first + place] {
                        let known = neighbours[a].iter().find(|x| x.0 == b).map(|x| x.1);
                        pairs.push(known.unwrap_or_else(|| {
                            neighbours[a].push((b, *slots));
                            neighbours[b].push((a, *slots));
                            *slots += 1;
                            *slots - 1
                        }));
                    }
                }
                false
            });
            most = waiting.iter().map(|&node| neighbours[node].len()).min().unwrap_or(0).max(2);
        }
    }

    /// Turns each slot's weight into its share of its pivot, and each node's diagonal term into the
    /// inverse of its pivot. Nothing is subtracted, so it is exact however unequal the weights.
    #[inline(always)]
    pub fn factor(&self, slots: &mut [Lanes], nodes: &mut [Lanes], determinant: &mut LnProduct) {
        for pivot in &self.pivots {
            let (arms, leak) = (&self.arms[pivot.arms.clone()], nodes[pivot.node]);
            let mut total = leak;
            for &(_, slot) in arms {
                total += slots[slot];
            }
            determinant.times(total);
            let (inverse, mut pair) = (Lanes::ONE / total, pivot.first_pair);
            for (place, &(node, slot)) in arms.iter().enumerate() {
                let weight = slots[slot];
                for &(_, earlier) in &arms[..place] {
                    let added = weight * slots[earlier];
                    slots[self.pairs[pair]] += added;
                    pair += 1;
                }
                slots[slot] = weight * inverse;
                nodes[node] += slots[slot] * leak;
            }
            nodes[pivot.node] = inverse;
        }
    }

    /// The first half of solving for `rows`, which has `width` entries for each node.
    #[inline(always)]
    pub fn forward(&self, shares: &[Lanes], rows: &mut [Lanes], width: usize) {
        for pivot in &self.pivots {
            for &(node, slot) in &self.arms[pivot.arms.clone()] {
                add_row(rows, width, shares[slot], [pivot.node, node]);
            }
        }
    }

    #[inline(always)]
    pub fn backward(&self, shares: &[Lanes], inverses: &[Lanes], rows: &mut [Lanes], width: usize) {
        for pivot in self.pivots.iter().rev() {
            for entry in &mut rows[pivot.node * width..][..width] {
                *entry = *entry * inverses[pivot.node];
            }
            for &(node, slot) in &self.arms[pivot.arms.clone()] {
                add_row(rows, width, shares[slot], [node, pivot.node]);
            }
        }
    }

    /// The inverse's entries at the nodes and the slots, by Takahashi's recurrence. Both start at 0.
    #[inline(always)]
    pub fn invert(
        &self,
        shares: &[Lanes],
        inverses: &[Lanes],
        nodes: &mut [Lanes],
        slots: &mut [Lanes],
    ) {
        for pivot in self.pivots.iter().rev() {
            let (arms, mut pair) = (&self.arms[pivot.arms.clone()], pivot.first_pair);
            for (place, &(node, slot)) in arms.iter().enumerate() {
                slots[slot] = shares[slot] * nodes[node];
                for &(_, earlier) in &arms[..place] {
                    let between = slots[self.pairs[pair]];
                    slots[slot] += shares[earlier] * between;
                    slots[earlier] += shares[slot] * between;
                    pair += 1;
                }
            }
            nodes[pivot.node] = inverses[pivot.node];
            for &(_, slot) in arms {
                nodes[pivot.node] += shares[slot] * slots[slot];
            }
        }
    }
}

#[inline(always)]
fn add_row(rows: &mut [Lanes], width: usize, share: Lanes, [from, to]: [usize; 2]) {
    for column in 0..width {
        let term = share * rows[from * width + column];
        rows[to * width + column] += term;
    }
}
