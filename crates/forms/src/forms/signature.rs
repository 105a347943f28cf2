//! Hashes of a structure that do not depend on how its nodes are numbered.

use super::structure::Structure;

/// Enough to tell apart trees that differ only among their empty forks.
const WHOLE: usize = 4;

/// SplitMix64's finaliser.
pub(super) fn mix(value: u64) -> u64 {
    let value = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let value = (value ^ value >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let value = (value ^ value >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    value ^ value >> 31
}

impl Structure {
    /// For each node of a factor, a hash of the members within so many links of it.
    pub fn colours(&self, axis: usize, reach: usize, directed: bool) -> Vec<u64> {
        let mut colours = vec![self.factors[axis].grammar as u64; self.factors[axis].nodes];
        for (cell, entity) in self.places.iter().zip(0..) {
            colours[cell[axis]] = colours[cell[axis]].wrapping_add(mix(entity));
        }
        let mut before = colours.clone();
        for _ in 0..reach {
            before.iter_mut().zip(&colours).for_each(|(before, &now)| *before = mix(now));
            for &[from, to] in self.factors[axis].links.iter().map(|link| &link.ends) {
                colours[from] = colours[from].wrapping_add(before[to]);
                colours[to] = colours[to].wrapping_add(before[from].rotate_left(directed.into()));
            }
        }
        colours
    }

    pub fn signature(&self, directed: bool) -> u64 {
        let colours = self.axes().flat_map(|axis| self.colours(axis, WHOLE, directed));
        colours.map(mix).fold(0, u64::wrapping_add)
    }
}
