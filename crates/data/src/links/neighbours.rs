//! Who is joined to whom, and what that says about a pair of nodes.

use graphnets_ops::Index;
use rayon::prelude::*;

use crate::GraphTables;

/// Paths of three edges are counted through at most this many neighbours, and scaled up.
const MOST_BRANCHES: usize = 32;
const PAIRS_PER_JOB: usize = 4096;

/// Each node's distinct neighbours, in order, whichever way the edges point. Loops are left out.
pub(super) struct Neighbours {
    offsets: Vec<usize>,
    nodes: Vec<u32>,
    /// The number of edges that leave each node, and that enter it.
    degrees: Vec<[u32; 2]>,
}

impl Neighbours {
    pub const MEASURES: usize = 7;
    pub const DIRECTED_MEASURES: usize = 4;

    pub fn new(tables: &GraphTables, edges: impl Iterator<Item = usize>) -> Self {
        let count = tables.ids.nodes.rows();
        let (mut degrees, mut ends, mut others) = (vec![[0; 2]; count], Vec::new(), Vec::new());
        for (from, to) in edges.map(|row| tables.ends_of(row)).filter(|(from, to)| from != to) {
            degrees[from][0] += 1;
            degrees[to][1] += 1;
            ends.extend([from as u32, to as u32]);
            others.extend([to as u32, from as u32]);
        }
        let index = Index::new(ends, count).expect("the edges were checked");
        let (mut offsets, mut nodes, mut own) = (vec![0], Vec::new(), Vec::new());
        for node in 0..count {
            own.extend(index.members(node).map(|place| others[place]));
            own.sort_unstable();
            own.dedup();
            nodes.append(&mut own);
            offsets.push(nodes.len());
        }
        Self { offsets, nodes, degrees }
    }

    pub fn of(&self, node: usize) -> impl ExactSizeIterator<Item = usize> + Clone + '_ {
        self.list(node).iter().map(|&other| other as usize)
    }

    pub fn are_joined(&self, (from, to): (usize, usize)) -> bool {
        self.list(from).binary_search(&(to as u32)).is_ok()
    }

    fn list(&self, node: usize) -> &[u32] {
        &self.nodes[self.offsets[node]..self.offsets[node + 1]]
    }

    fn degree(&self, node: usize) -> f32 {
        self.list(node).len() as f32
    }

    /// Writes the measures of each pair at the end of its row.
    pub fn measure(
        &self,
        pairs: &[(usize, usize)],
        directed: bool,
        rows: &mut [f32],
        width: usize,
    ) {
        let jobs = pairs.par_chunks(PAIRS_PER_JOB).zip(rows.par_chunks_mut(PAIRS_PER_JOB * width));
        jobs.for_each_init(
            || vec![false; self.degrees.len()],
            |marks, (pairs, rows)| {
                for (&(from, to), row) in pairs.iter().zip(rows.chunks_exact_mut(width)) {
                    let degrees = [from, to].into_iter().flat_map(|node| self.degrees[node]);
                    let degrees =
                        degrees.filter(|_| directed).map(|degree| (degree as f32).ln_1p());
                    let measures = self.closeness([from, to], marks).into_iter().chain(degrees);
                    row.iter_mut().rev().zip(measures).for_each(|(out, measure)| *out = measure);
                }
            },
        );
    }

    /// Common neighbours, the indices of Adamic and Adar, of resource allocation and of Jaccard,
    /// paths of three edges, and the two degrees. An edge between the pair counts in none.
    fn closeness(&self, mut pair: [usize; 2], marks: &mut [bool]) -> [f32; Self::MEASURES] {
        pair.sort_by_key(|&node| (self.list(node).len(), node));
        let [small, large] = pair;
        self.of(large).for_each(|node| marks[node] = node != small);
        let (mut common, mut adamic, mut resource, mut paths) = (0.0, 0.0, 0.0, 0.0);
        for degree in self.of(small).filter(|&node| marks[node]).map(|node| self.degree(node)) {
            (common, adamic, resource) =
                (common + 1.0, adamic + 1.0 / degree.ln(), resource + 1.0 / degree);
        }
        let stride = self.list(small).len().div_ceil(MOST_BRANCHES).max(1);
        for first in self.of(small).step_by(stride).filter(|&node| node != large) {
            for second in self.of(first).filter(|&node| marks[node]) {
                paths += stride as f32 / (self.degree(first) * self.degree(second)).sqrt();
            }
        }
        self.of(large).for_each(|node| marks[node] = false);
        let own = f32::from(self.are_joined((small, large)));
        let [least, most] = pair.map(|node| self.degree(node) - own);
        let jaccard = common / (least + most - common).max(1.0);
        [common, adamic, 10.0 * resource, 10.0 * jaccard, 10.0 * paths, least, most].map(f32::ln_1p)
    }
}
