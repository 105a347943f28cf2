//! L-BFGS, uphill. A search fits thousands of candidates, so unlike argmin's it starts from each
//! point's own curvatures, and lets the caller give up after any step.

use std::collections::VecDeque;

const MEMORY: usize = 12;
const MOST_STEPS: usize = 400;
/// Parameters are logarithms, so a longer step is a guess.
const LONGEST_STEP: f64 = 1.5;

/// A function's value and slopes at some parameters.
#[derive(Debug, Clone)]
pub(crate) struct Point {
    pub at: Vec<f64>,
    pub value: f64,
    pub slopes: Vec<f64>,
    /// Positive estimates of how fast each slope falls along its own axis.
    pub stiffness: Vec<f64>,
}

/// Climbs until `enough` says so, given the point and the gain that the next step promises.
pub(crate) fn climb(
    start: Vec<f64>,
    mut evaluate: impl FnMut(Vec<f64>) -> Point,
    mut enough: impl FnMut(&Point, f64) -> bool,
) -> Point {
    let (mut point, mut memory) = (evaluate(start), VecDeque::new());
    for _ in 0..MOST_STEPS {
        let direction = direction(&point, &memory);
        if !point.value.is_finite() || enough(&point, dot(&direction, &point.slopes) / 2.0) {
            break;
        }
        let Some(next) = step_along(&point, &direction, &mut evaluate) else { break };
        let (step, fall) = (minus(&next.at, &point.at), minus(&point.slopes, &next.slopes));
        let bend = dot(&step, &fall);
        if bend > 1e-12 {
            memory.truncate(MEMORY - 1);
            memory.push_front(Pair { step, fall, bend });
        }
        point = next;
    }
    point
}

/// A higher point in this direction, by backtracking.
pub(crate) fn step_along(
    point: &Point,
    direction: &[f64],
    mut evaluate: impl FnMut(Vec<f64>) -> Point,
) -> Option<Point> {
    let (rise, longest) =
        (dot(direction, &point.slopes), direction.iter().fold(0.0, |most, x| x.abs().max(most)));
    let mut share = (LONGEST_STEP / longest).min(1.0);
    for _ in 0..12 {
        let next = evaluate(point.at.iter().zip(direction).map(|(x, d)| x + share * d).collect());
        let gain = next.value - point.value;
        if gain > 1e-4 * share * rise {
            return Some(next);
        }
        // The top of the parabola through both points.
        let top = 0.5 * share * rise / (share * rise - gain);
        share *= if top.is_nan() { 0.1 } else { top.clamp(0.1, 0.5) };
    }
    None
}

struct Pair {
    step: Vec<f64>,
    fall: Vec<f64>,
    bend: f64,
}

fn direction(point: &Point, memory: &VecDeque<Pair>) -> Vec<f64> {
    let (mut direction, mut shares) = (point.slopes.clone(), [0.0; MEMORY]);
    for (pair, share) in memory.iter().zip(&mut shares) {
        *share = dot(&pair.step, &direction) / pair.bend;
        direction.iter_mut().zip(&pair.fall).for_each(|(x, fall)| *x -= *share * fall);
    }
    let scale = memory.front().map_or(1.0, |pair| {
        pair.bend / pair.fall.iter().zip(&point.stiffness).map(|(y, h)| y * y / h).sum::<f64>()
    });
    direction.iter_mut().zip(&point.stiffness).for_each(|(x, stiffness)| *x *= scale / stiffness);
    for (pair, share) in memory.iter().zip(shares).rev() {
        let share = share - dot(&pair.fall, &direction) / pair.bend;
        direction.iter_mut().zip(&pair.step).for_each(|(x, step)| *x += share * step);
    }
    direction
}

pub(crate) fn dot(left: &[f64], right: &[f64]) -> f64 {
    // Four sums, which the compiler keeps in vectors.
    let ((left, left_rest), (right, right_rest)) = (left.as_chunks::<4>(), right.as_chunks::<4>());
    let sums = left
        .iter()
        .zip(right)
        .fold([0.0; 4], |sums, (a, b)| std::array::from_fn(|k| sums[k] + a[k] * b[k]));
    sums.iter().sum::<f64>() + left_rest.iter().zip(right_rest).map(|(a, b)| a * b).sum::<f64>()
}

fn minus(left: &[f64], right: &[f64]) -> Vec<f64> {
    left.iter().zip(right).map(|(a, b)| a - b).collect()
}
