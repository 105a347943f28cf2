//! Features for the nodes of one graph that has none: where in the graph each lies.

use flate2::Crc;
use graphnets_graph::Level;
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::{DataError, Generator, GraphTables};

const SIGNS: usize = 32;
/// After how many steps of spreading the signs are read off.
const STEPS: [usize; 2] = [4, 16];
const LANDMARKS: usize = 32;

/// Each node gets random signs, which its id fixes, and they spread along the edges. Nodes that are
/// close then have like values. These mean nothing in another graph.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Positions {
    /// The smallest hashes of the edges, by which the graph is known again.
    landmarks: Vec<u64>,
}

impl Positions {
    pub const WIDTH: usize = SIGNS * STEPS.len();

    pub fn new(tables: &GraphTables) -> Self {
        let mut landmarks = edge_hashes(tables, &node_hashes(tables));
        landmarks.truncate(LANDMARKS);
        Self { landmarks }
    }

    /// A row for each node.
    pub fn compute(&self, tables: &GraphTables) -> Result<Vec<f32>, DataError> {
        let hashes = node_hashes(tables);
        let edges = edge_hashes(tables, &hashes);
        let found = self.landmarks.iter().filter(|x| edges.binary_search(x).is_ok()).count();
        if 2 * found < self.landmarks.len() || tables.count(Level::Globals) != 1 {
            return Err(DataError::AnotherGraph);
        }
        let signs =
            |&bits: &u64| std::array::from_fn(|k| if bits >> k & 1 == 1 { 1.0 } else { -1.0 });
        let mut values: Vec<[f32; SIGNS]> = hashes.iter().map(signs).collect();
        let (mut degrees, mut rows) =
            (vec![0f32; hashes.len()], vec![0.0; hashes.len() * Self::WIDTH]);
        let both_ways = tables.edges().flat_map(|(from, to)| [(from, to), (to, from)]);
        both_ways.clone().for_each(|(_, to)| degrees[to] += 1.0);
        for step in 1..=STEPS[STEPS.len() - 1] {
            let mut next = values.clone();
            for (from, to) in both_ways.clone() {
                next[to].iter_mut().zip(values[from]).for_each(|(sum, x)| *sum += x / degrees[to]);
            }
            values = next;
            centre(&mut values);
            let Some(part) = STEPS.iter().position(|&wanted| wanted == step) else { continue };
            for (row, values) in rows.as_chunks_mut::<{ Self::WIDTH }>().0.iter_mut().zip(&values) {
                let size =
                    (values.iter().map(|x| x * x).sum::<f32>() / SIGNS as f32).sqrt().max(1e-20);
                row[part * SIGNS..][..SIGNS].copy_from_slice(&values.map(|x| x / size));
            }
        }
        Ok(rows)
    }
}

/// What all nodes share would drown what tells them apart.
fn centre(values: &mut [[f32; SIGNS]]) {
    let (mut means, count) = ([0f64; SIGNS], values.len() as f64);
    for row in values.iter() {
        means.iter_mut().zip(row).for_each(|(mean, &x)| *mean += f64::from(x) / count);
    }
    for row in values {
        row.iter_mut().zip(means).for_each(|(x, mean)| *x -= mean as f32);
    }
}

fn scrambled(number: u64) -> u64 {
    Generator::seed_from_u64(number).next_u64()
}

fn node_hashes(tables: &GraphTables) -> Vec<u64> {
    let hash = |id: &str| {
        let mut crc = Crc::new();
        crc.update(id.as_bytes());
        scrambled(crc.sum().into())
    };
    let distinct: Vec<_> = tables.ids.nodes.ids().map(hash).collect();
    tables.ids.nodes.codes().iter().map(|&code| distinct[code as usize]).collect()
}

/// In order, and whichever way round an edge is listed.
fn edge_hashes(tables: &GraphTables, nodes: &[u64]) -> Vec<u64> {
    let mut hashes: Vec<_> = tables.edges().map(|(a, b)| nodes[a].wrapping_add(nodes[b])).collect();
    hashes.sort_unstable();
    hashes.dedup();
    hashes
}
