//! Sorting features by how they bear on a relation.

use serde::{Deserialize, Serialize};

use crate::findings::mean;

/// How a feature bears on a relation such as "larger".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cluster {
    /// Large things have it.
    Pro,
    /// It says little.
    Neutral,
    /// Small things have it.
    Con,
}

impl Cluster {
    /// From the most favourable to the least.
    pub const ALL: [Self; 3] = [Self::Pro, Self::Neutral, Self::Con];
}

/// k-means on each feature's two weights, which are given one role after the other. It starts from
/// the highest, the median and the lowest difference of the two, and that also names the clusters.
pub(super) fn clusters(weights: &[f64]) -> Vec<Cluster> {
    let (first, second) = weights.split_at(weights.len() / 2);
    let points: Vec<[f64; 2]> = first.iter().zip(second).map(|(&a, &b)| [a, b]).collect();
    let by_difference = |a: &[f64; 2], b: &[f64; 2]| (b[0] - b[1]).total_cmp(&(a[0] - a[1]));
    let mut sorted = points.clone();
    sorted.sort_by(by_difference);
    let mut centres = [0, points.len() / 2, points.len() - 1].map(|place| sorted[place]);
    let mut clusters = Vec::new();
    for _ in 0..100 {
        let nearest = |point: &[f64; 2]| {
            let distances =
                centres.map(|centre| (point[0] - centre[0]).hypot(point[1] - centre[1]));
            Cluster::ALL
                [(0..3).fold(0, |best, k| if distances[k] < distances[best] { k } else { best })]
        };
        let new: Vec<_> = points.iter().map(nearest).collect();
        if std::mem::replace(&mut clusters, new) == clusters {
            break;
        }
        centres = Cluster::ALL.map(|cluster| {
            let members = || points.iter().zip(&clusters).filter(move |(_, x)| **x == cluster);
            [0, 1].map(|role| {
                mean(members().map(|(x, _)| x[role])).unwrap_or(centres[cluster as usize][role])
            })
        });
        centres.sort_by(by_difference);
    }
    clusters
}
