//! The samplers against posteriors that are enumerated from the models' closed forms.

use std::collections::HashMap;
use std::f64::consts::PI;
use std::ops::Range;

use faer::Mat;
use graphnets_data::Generator;
use rand::SeedableRng;

use super::blocks::STRENGTH_FACTOR;
use super::*;
use crate::logs::{ln_beta, ln_gamma, ln_sum};
use crate::moments::mean;

const NAN: f64 = f64::NAN;

fn partitions(items: usize) -> Vec<Vec<usize>> {
    let longer = |start: Vec<usize>| {
        (0..=consensus::count(&start)).map(move |next| [&start[..], &[next]].concat())
    };
    (0..items).fold(vec![Vec::new()], |all, _| all.into_iter().flat_map(longer).collect())
}

fn groups(labels: &[usize]) -> Vec<Vec<usize>> {
    let members = |cluster| (0..labels.len()).filter(|&item| labels[item] == cluster).collect();
    (0..consensus::count(labels)).map(members).collect()
}

fn midpoints(start: f64, end: f64) -> impl Iterator<Item = f64> + Clone {
    (0..60).map(move |step| (start + (end - start) * (f64::from(step) + 0.5) / 60.0).exp())
}

/// With α integrated out.
fn ln_prior(labels: &[usize]) -> f64 {
    let (groups, items) = (groups(labels), labels.len() as f64);
    let given = |x: f64| (groups.len() + 1) as f64 * x.ln() - x + ln_gamma(x) - ln_gamma(x + items);
    ln_sum(midpoints(-12.0, 4.0).map(given))
        + groups.iter().map(|x| ln_gamma(x.len() as f64)).sum::<f64>()
}

/// The total variation between the chain's partitions and the posterior.
fn distance(
    model: &impl Collapsed,
    sides: &[Range<usize>],
    likelihood: impl Fn(&[usize], f64) -> f64,
) -> f64 {
    let mut states = vec![(Vec::new(), 0.0)];
    for side in sides {
        let joined = |(start, prior): &(Vec<usize>, f64), more: &Vec<usize>| {
            let shifted = more.iter().map(|label| label + consensus::count(start));
            (start.iter().copied().chain(shifted).collect(), prior + ln_prior(more))
        };
        let more = partitions(side.len());
        states =
            states.iter().flat_map(|start| more.iter().map(move |x| joined(start, x))).collect();
    }
    let strengths = midpoints(*LN_STRENGTHS.start(), *LN_STRENGTHS.end());
    states
        .iter_mut()
        .for_each(|(x, score)| *score += ln_sum(strengths.clone().map(|c| likelihood(x, c))));
    let total = ln_sum(states.iter().map(|state| state.1));
    let mut gaps: HashMap<_, _> =
        states.into_iter().map(|(x, score)| (x, (score - total).exp())).collect();
    assert!(gaps.values().all(|&chance| chance < 0.6), "the posterior should be spread out");

    let (mut generator, sweeps) = (Generator::seed_from_u64(0), 60_000);
    let mut restaurant = Restaurant::new(model, sides, &mut generator);
    for _ in 0..sweeps {
        restaurant.sweep(&mut generator);
        *gaps.get_mut(&restaurant.partition()).unwrap() -= 1.0 / f64::from(sweeps);
    }
    gaps.values().map(|gap| gap.abs() / 2.0).sum()
}

fn ln_normal_inverse_wishart(rows: &[Vec<f64>], width: usize, strength: f64) -> f64 {
    let (size, scatter, freedom) = (rows.len() as f64, 2.0 * strength, width as f64 + 3.0);
    let strength = strength / ROOM;
    let sum = |a: usize| rows.iter().map(|row| row[a]).sum::<f64>();
    let posterior = Mat::from_fn(width, width, |a, b| {
        let products: f64 = rows.iter().map(|row| row[a] * row[b]).sum();
        f64::from(a == b) * scatter + products - sum(a) * sum(b) / (strength + size)
    });
    let gammas = (0..width).map(|x| {
        ln_gamma((freedom + size - x as f64) / 2.0) - ln_gamma((freedom - x as f64) / 2.0)
    });
    let each = freedom * scatter.ln() + (strength / (strength + size)).ln() - size * PI.ln();
    gammas.sum::<f64>()
        + (width as f64 * each - (freedom + size) * posterior.determinant().ln()) / 2.0
}

#[test]
fn the_mixture_samples_its_exact_posterior() {
    let rows = [
        [0.1, 0.2, 1.0, 0.0],
        [0.9, 1.2, NAN, 0.0],
        [1.5, 0.6, 2.5, 1.0],
        [2.0, 2.4, 0.7, NAN],
        [2.2, 1.5, 3.0, 1.0],
    ];
    let columns = Columns::new(&Measurements::from_rows(&rows).unwrap());
    let cluster = |members: &Vec<usize>, strength: f64| {
        // The missing number is integrated out along x = sinh t.
        let given = |step: i32| {
            let t = f64::from(step) / 10.0;
            let row = |&item: &usize| {
                columns.numbers[item]
                    .iter()
                    .map(|&x| if x.is_nan() { t.sinh() } else { x })
                    .collect()
            };
            ln_normal_inverse_wishart(&members.iter().map(row).collect::<Vec<_>>(), 3, strength)
                + (t.cosh() / 10.0).ln()
        };
        let numbers = if members.contains(&1) {
            ln_sum((-40..=40).map(given).collect::<Vec<_>>())
        } else {
            given(0) + 10f64.ln()
        };
        let [no, yes] =
            [0.0, 1.0].map(|word| members.iter().filter(|&&x| rows[x][3] == word).count() as f64);
        let half = strength / 2.0;
        numbers + ln_beta(half + no, half + yes) - ln_beta(half, half)
    };
    let likelihood =
        |labels: &[usize], strength| groups(labels).iter().map(|x| cluster(x, strength)).sum();
    let distance = distance(&Mixture::new(&columns), std::slice::from_ref(&(0..5)), likelihood);
    assert!(distance < 0.02, "{distance}");
}

#[test]
fn the_relational_model_samples_its_exact_posterior() {
    let binary =
        [[9.0, 1.0, 0.0, 0.0], [1.0, 9.0, NAN, 0.0], [1.0, 1.0, 9.0, 1.0], [0.0, 1.0, 1.0, 9.0]];
    let counts = [[5.0, 0.0, 1.0, 0.0], [3.0, NAN, 0.0, 2.0], [0.0, 4.0, 2.0, 0.0], [0.0; 4]];
    for (cells, rows, square) in [(binary, 4, true), (counts, 3, false)] {
        let first = if square { 0 } else { rows };
        let pairs =
            (0..rows).flat_map(|a| (0..4).map(move |b| (a, b))).filter(|(a, b)| !square || a != b);
        let known: Vec<_> = pairs.filter(|&(a, b)| !cells[a][b].is_nan()).collect();
        let rate = mean(known.iter().map(|&(a, b)| cells[a][b]));
        let likelihood = |labels: &[usize], strength: f64| {
            let (mut blocks, c) = (HashMap::<_, (f64, f64)>::new(), STRENGTH_FACTOR * strength);
            for &(a, b) in &known {
                let block = blocks.entry((labels[a], labels[first + b])).or_default();
                *block = (block.0 + cells[a][b], block.1 + 1.0);
            }
            let block = |&(sum, size): &(f64, f64)| match square {
                true => {
                    ln_beta(c * rate + sum, c * (1.0 - rate) + size - sum)
                        - ln_beta(c * rate, c * (1.0 - rate))
                }
                false => {
                    ln_gamma(c + sum) - ln_gamma(c) + c * (c / rate).ln()
                        - (c + sum) * (c / rate + size).ln()
                }
            };
            blocks.values().map(block).sum()
        };
        let data = Cells::new(Mat::from_fn(rows, 4, |a, b| cells[a][b]).as_ref(), square);
        let sides = [0..rows, rows..rows + 4];
        let distance =
            distance(&Blocks::new(&data, 1.0), &sides[..if square { 1 } else { 2 }], likelihood);
        assert!(distance < 0.025, "{distance}");
    }
}
