//! Counting isolated nodes, loops and repeated edges.

use graphnets_graph::Level;
use rayon::prelude::*;

use crate::GraphTables;

/// Counts of what makes a graph other than simple and connected.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Structure {
    /// Nodes without any edge.
    pub isolated_nodes: usize,
    /// Edges from a node to itself.
    pub self_loops: usize,
    /// Edges with the same source and target as an earlier one.
    pub parallel_edges: usize,
    /// Distinct pairs of nodes with an edge either way, loops included.
    pub unordered_pairs: usize,
    /// Those of them that are listed both ways.
    pub two_way_pairs: usize,
}

impl GraphTables {
    /// Counts isolated nodes, loops and repeated edges.
    pub fn structure(&self) -> Structure {
        // Edges are sorted in buckets that fit the cache.
        const BUCKETS: usize = 256;
        let [sources, targets] = &self.ends;
        let size = sources.len().div_ceil(rayon::current_num_threads()).max(1);
        let spread = |(sources, targets): (&[u32], &[u32])| {
            let room = sources.len() / BUCKETS * 11 / 10;
            let mut buckets: Vec<Vec<u64>> =
                (0..BUCKETS).map(|_| Vec::with_capacity(room)).collect();
            for (&from, &to) in sources.iter().zip(targets) {
                let key = u64::from(from.min(to)) << 32 | u64::from(from.max(to)) << 1;
                buckets[(from ^ to) as usize % BUCKETS].push(key | u64::from(from > to));
            }
            buckets
        };
        let pieces: Vec<_> =
            sources.par_chunks(size).zip(targets.par_chunks(size)).map(spread).collect();
        let count = |bucket: usize| {
            let mut keys = possible_repeats(pieces.iter().map(|piece| &piece[bucket][..]));
            keys.sort_unstable();
            let same = |shift| keys.windows(2).filter(|x| x[0] >> shift == x[1] >> shift).count();
            [same(0), same(1)]
        };
        let repeats = || {
            let counts = (0..BUCKETS).into_par_iter().map(count);
            counts.reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]])
        };
        let mut joined = vec![false; self.count(Level::Nodes)];
        let join = || self.ends.iter().flatten().for_each(|&node| joined[node as usize] = true);
        let ((), [parallel_edges, repeated_pairs]) = rayon::join(join, repeats);
        Structure {
            isolated_nodes: joined.iter().filter(|&&joined| !joined).count(),
            self_loops: sources.iter().zip(targets).filter(|(from, to)| from == to).count(),
            parallel_edges,
            unordered_pairs: sources.len() - repeated_pairs,
            two_way_pairs: repeated_pairs - parallel_edges,
        }
    }
}

/// The keys whose pair shares a slot with another's. The rest need no sorting.
fn possible_repeats<'a>(parts: impl Iterator<Item = &'a [u64]> + Clone) -> Vec<u64> {
    let bits = (8 * parts.clone().map(<[u64]>::len).sum::<usize>()).max(2).ilog2();
    let slot = |key: u64| ((key >> 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - bits)) as usize;
    let (mut counts, mut keys) = (vec![0u8; 1 << bits], Vec::new());
    parts
        .clone()
        .flatten()
        .for_each(|&key| counts[slot(key)] = counts[slot(key)].saturating_add(1));
    parts.for_each(|part| keys.extend(part.iter().filter(|&&key| counts[slot(key)] > 1)));
    keys
}
