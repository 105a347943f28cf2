//! Graphs that join points which lie near each other.

use kdtree::KdTree;
use kdtree::distance::squared_euclidean;
use rayon::prelude::*;

use crate::topology::check_size;
use crate::{GraphError, Topology};

const CHECKED: &str = "the points were checked";

type Tree<'a> = KdTree<f64, usize, &'a [f64]>;

impl Topology {
    /// Each point receives an edge from its `k` nearest other points, or from all if there are
    /// fewer. Distances are Euclidean, and edges are ordered by receiver and then by sender.
    pub fn nearest_neighbours(points: &[impl AsRef<[f32]>], k: usize) -> Result<Self, GraphError> {
        let k = k.min(points.len().saturating_sub(1));
        check_size(k.saturating_mul(points.len()))?;
        from_queries(points, k, |tree, point| tree.nearest(point, k + 1, &squared_euclidean))
    }

    /// Each point receives an edge from each other point at most `radius` away. Distances are
    /// Euclidean, and edges are ordered by receiver and then by sender.
    pub fn within_radius(points: &[impl AsRef<[f32]>], radius: f32) -> Result<Self, GraphError> {
        if radius.is_nan() || radius < 0.0 {
            return Err(GraphError::BadRadius(radius));
        }
        let reach = f64::from(radius).powi(2);
        from_queries(points, usize::MAX, |tree, point| {
            tree.within(point, reach, &squared_euclidean)
        })
    }
}

/// Joins each point to the first `most` others that `query` finds in a k-d tree.
fn from_queries(
    points: &[impl AsRef<[f32]>],
    most: usize,
    query: impl for<'t> Fn(&'t Tree, &[f64]) -> Result<Vec<(f64, &'t usize)>, kdtree::ErrorKind> + Sync,
) -> Result<Topology, GraphError> {
    let expected = points.first().map_or(1, |first| first.as_ref().len());
    let mut coordinates = Vec::with_capacity(points.len() * expected);
    for (point, values) in points.iter().map(AsRef::as_ref).enumerate() {
        if values.len() != expected {
            return Err(GraphError::UnequalDimensions { point, found: values.len(), expected });
        }
        if values.is_empty() || !values.iter().all(|value| value.is_finite()) {
            return Err(GraphError::BadPoint(point));
        }
        coordinates.extend(values.iter().map(|&value| f64::from(value)));
    }
    // The tree is not rebalanced, so sorted points would make it a list. Bit-reversed order
    // spreads them.
    let mut order: Vec<usize> = (0..points.len()).collect();
    order.sort_unstable_by_key(|node| node.reverse_bits());
    let point = |node: usize| &coordinates[node * expected..][..expected];
    let mut tree = Tree::new(expected);
    order.iter().for_each(|&node| tree.add(point(node), node).expect(CHECKED));

    // Neighbouring queries walk the same branches, which then stay in cache.
    order.par_sort_unstable_by(|&a, &b| point(a)[0].total_cmp(&point(b)[0]));
    let senders_to = |receiver: usize| {
        let found =
            query(&tree, point(receiver)).expect(CHECKED).into_iter().map(|(_, &node)| node);
        let mut senders: Vec<_> = found.filter(|&node| node != receiver).take(most).collect();
        senders.sort_unstable();
        (receiver, senders)
    };
    let mut found: Vec<_> = order.into_par_iter().with_min_len(256).map(senders_to).collect();
    found.par_sort_unstable_by_key(|&(receiver, _)| receiver);
    let edges =
        found.into_iter().flat_map(|(to, senders)| senders.into_iter().map(move |from| (from, to)));
    Topology::new(points.len(), edges)
}
