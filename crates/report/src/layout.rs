//! Places for the nodes of a small graph, by stress majorisation (Gansner, Koren and North).

use std::collections::VecDeque;

const ROUNDS: usize = 200;

/// Points in the unit square whose distances follow those along the edges.
pub(crate) fn spread(count: usize, edges: &[[usize; 2]]) -> Vec<[f64; 2]> {
    let distances = distances(count, edges);
    let mut points = first_guess(&distances);
    for _ in 0..ROUNDS {
        for node in 0..count {
            let (mut sum, mut total) = ([0.0; 2], 0.0);
            for other in (0..count).filter(|&other| other != node) {
                let (wanted, apart) =
                    (distances[node][other], [0, 1].map(|k| points[node][k] - points[other][k]));
                let (weight, length) = (wanted.powi(-2), apart[0].hypot(apart[1]).max(1e-9));
                sum = [0, 1]
                    .map(|k| sum[k] + weight * (points[other][k] + wanted * apart[k] / length));
                total += weight;
            }
            points[node] = sum.map(|sum| sum / f64::max(total, 1e-9));
        }
    }
    let bounds = [0, 1]
        .map(|k| points.iter().fold([f64::MAX, f64::MIN], |[a, b], x| [a.min(x[k]), b.max(x[k])]));
    let side = bounds.iter().fold(1e-9, |side: f64, [least, most]| side.max(most - least));
    points
        .iter()
        .map(|x| [0, 1].map(|k| 0.5 + (x[k] - (bounds[k][0] + bounds[k][1]) / 2.0) / side))
        .collect()
}

/// Differences of the distances to nodes that are far apart, which leaves few folds to undo.
fn first_guess(distances: &[Vec<f64>]) -> Vec<[f64; 2]> {
    let nodes = 0..distances.len();
    let mut pivots = vec![0];
    for _ in 0..4 {
        let from = &pivots[usize::from(pivots.len() > 1)..];
        let remoteness =
            |&node: &usize| from.iter().map(|&x| distances[x][node]).fold(f64::MAX, f64::min);
        pivots.push(
            nodes.clone().max_by(|a, b| remoteness(a).total_cmp(&remoteness(b))).unwrap_or(0),
        );
    }
    // Twins would otherwise never part.
    let nudge = |node: usize| <[f64; 2]>::from((node as f64 * 2.4).sin_cos()).map(|x| 0.1 * x);
    let along = |node: usize, k: usize| {
        distances[pivots[2 * k + 1]][node] - distances[pivots[2 * k + 2]][node]
    };
    nodes.map(|node| [0, 1].map(|k| along(node, k) / 2.0 + nudge(node)[k])).collect()
}

/// The number of edges between any two nodes. Those that no path joins are a little further apart
/// than most.
fn distances(count: usize, edges: &[[usize; 2]]) -> Vec<Vec<f64>> {
    let mut neighbours = vec![Vec::new(); count];
    for &[from, to] in edges {
        neighbours[from].push(to);
        neighbours[to].push(from);
    }
    let from = |start: usize| {
        let (mut steps, mut queue) = (vec![None; count], VecDeque::from([(start, 0.0)]));
        steps[start] = Some(0.0);
        while let Some((node, far)) = queue.pop_front() {
            for &next in &neighbours[node] {
                if steps[next].is_none() {
                    steps[next] = Some(far + 1.0);
                    queue.push_back((next, far + 1.0));
                }
            }
        }
        steps
    };
    let steps: Vec<Vec<Option<f64>>> = (0..count).map(from).collect();
    let apart =
        1.0 + 0.75 * steps.iter().flatten().flatten().fold(1.0, |most: f64, &x| most.max(x));
    steps.into_iter().map(|row| row.into_iter().map(|x| x.unwrap_or(apart)).collect()).collect()
}
