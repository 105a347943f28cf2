//! Comparing a network's messages with forces.

use faer::Mat;
use glam::Vec2;
use graphnets_blocks::Block;
use graphnets_graph::{Level, Topology};
use graphnets_train::TrainError;
use graphnets_train::demo::answers;

use super::{Pair, System};
use crate::least_squares::{fit, variance};

/// The number in each system.
pub(super) const PARTICLES: usize = 4;

/// The two components of the messages that vary the most, with a row for each edge.
pub(super) struct Messages {
    largest: Mat<f64>,
    /// Their share of the variance of all components.
    pub share: f64,
}

impl Messages {
    pub fn of(model: &Block, systems: &[System]) -> Result<Self, TrainError> {
        let rows = answers(model, systems.iter().map(System::graph), Level::Edges)?;
        let spread = |column: usize| (variance(rows.iter().map(|row| row[column].into())), column);
        let mut spreads: Vec<_> = (0..rows[0].len()).map(spread).collect();
        spreads.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(Self {
            largest: Mat::from_fn(rows.len(), 2, |edge, rank| rows[edge][spreads[rank].1].into()),
            share: (spreads[0].0 + spreads[1].0) / spreads.iter().map(|x| x.0).sum::<f64>(),
        })
    }

    /// How much of the worse component a linear function of the true force explains. No edge is left out.
    pub fn r2(&self, systems: &[System]) -> Result<f64, TrainError> {
        let forces = each_edge(systems, System::force)?;
        let inputs = Mat::from_fn(forces.len(), 3, |edge, axis| {
            forces[edge].get(axis).map_or(1.0, |&x| x.into())
        });
        let residuals = fit(&inputs, &self.largest).1;
        let unexplained = |rank| {
            let [left, all] =
                [&residuals, &self.largest].map(|x| variance(x.col_as_slice(rank).iter().copied()));
            if all > 0.0 { left / all } else { 1.0 }
        };
        Ok(1.0 - unexplained(0).max(unexplained(1)))
    }

    /// Turns the messages into forces by the linear map that best turns their sums into net forces.
    /// So it needs no true force of any pair.
    pub fn as_forces(&self, systems: &[System]) -> Result<Vec<(Pair, f64)>, TrainError> {
        let (others, net) =
            (PARTICLES - 1, systems.iter().flat_map(System::net_forces).collect::<Vec<_>>());
        let with_one = Mat::from_fn(self.largest.nrows(), 3, |edge, x| {
            if x < 2 { self.largest[(edge, x)] } else { 1.0 }
        });
        let weight = |node: usize| 1.0 / (1.0 + f64::from(net[node].length()));
        let sums = Mat::from_fn(net.len(), 3, |node, x| {
            weight(node) * with_one.col(x).subrows(node * others, others).sum()
        });
        let map = fit(
            &sums,
            &Mat::from_fn(net.len(), 2, |node, axis| weight(node) * f64::from(net[node][axis])),
        )
        .0;
        let forces = with_one * map;
        let sample = |(edge, (way, pair)): (usize, (Vec2, Pair))| {
            (pair, forces[(edge, 0)] * f64::from(way.x) + forces[(edge, 1)] * f64::from(way.y))
        };
        Ok(each_edge(systems, System::pair)?.into_iter().enumerate().map(sample).collect())
    }
}

fn each_edge<T>(
    systems: &[System],
    of: impl Fn(&System, usize, usize) -> T,
) -> Result<Vec<T>, TrainError> {
    let (topology, of) = (Topology::complete(PARTICLES)?, &of);
    Ok(systems
        .iter()
        .flat_map(|x| topology.edges().map(move |(from, to)| of(x, from, to)))
        .collect())
}
