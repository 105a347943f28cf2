//! Likely periods, from which the fit of a periodic kernel starts. Its likelihood has many peaks.

use std::f64::consts::TAU;

/// Frequencies between two that fit the span a whole number of times.
const FINENESS: f64 = 8.0;

/// The periods of the highest peaks of the periodogram, from twice the usual gap up to half the span.
/// `x` is sorted.
pub(super) fn strongest(x: &[f64], y: &[f64], count: usize) -> Vec<f64> {
    let span = x[x.len() - 1] - x[0];
    let steps = (2.0 * FINENESS) as usize
        ..(FINENESS * span / shortest(x)).min(FINENESS * 2.0 * x.len() as f64) as usize + 2;
    let mut sums = vec![(0.0, 0.0); steps.end];
    for (x, &y) in x.iter().zip(y) {
        // Each frequency's wave is the last one's, turned once more.
        let ((sin, cos), mut wave) = ((TAU * x / (FINENESS * span)).sin_cos(), (y, 0.0));
        for sum in &mut sums {
            *sum = (sum.0 + wave.0, sum.1 + wave.1);
            wave = (wave.0 * cos - wave.1 * sin, wave.0 * sin + wave.1 * cos);
        }
    }
    let power =
        |step: usize| sums.get(step).map_or(0.0, |sum: &(f64, f64)| sum.0 * sum.0 + sum.1 * sum.1);
    let mut peaks: Vec<_> =
        steps.filter(|&x| power(x) > power(x - 1) && power(x) >= power(x + 1)).collect();
    peaks.sort_by(|&a, &b| power(b).total_cmp(&power(a)));
    peaks.iter().take(count).map(|&step| FINENESS * span / step as f64).collect()
}

/// A shorter period cannot be told from a longer one.
pub(super) fn shortest(x: &[f64]) -> f64 {
    let mut gaps: Vec<_> = x.array_windows().map(|[a, b]| b - a).filter(|&gap| gap > 0.0).collect();
    // Points that all but coincide are repeats of one.
    gaps.sort_by(f64::total_cmp);
    let usual = gaps[9 * gaps.len() / 10];
    gaps.retain(|&gap| gap > 0.02 * usual);
    2.0 * gaps[gaps.len() / 2]
}

/// The series less its mean over a quarter of its length, twice, which takes a trend away.
pub(super) fn detrended(y: &[f64]) -> Vec<f64> {
    let once = |y: &[f64]| -> Vec<f64> {
        let reach = |place: usize| (y.len() / 8).max(1).min(place).min(y.len() - 1 - place);
        let around = |place: usize| {
            crate::moments::mean(y[place - reach(place)..=place + reach(place)].iter().copied())
        };
        (0..y.len()).map(|place| y[place] - around(place)).collect()
    };
    once(&once(y))
}
