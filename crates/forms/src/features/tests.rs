//! The sampler against a posterior that is enumerated from the model's definition.

use std::collections::HashMap;

use faer::linalg::solvers::Solve;
use faer::{Col, Mat, Side, mat};
use graphnets_data::Generator;
use rand::SeedableRng;

use super::buffet::{Buffet, LN_SPREADS};
use crate::logs::{ln_factorial, ln_sum};

/// How many features there are of each of the seven sets of owners among three entities.
type Counts = [usize; 7];

const MOST: usize = 7;

/// Each column is Gaussian, with the covariance σ_A² ZZᵀ + σ_X² I over its known cells.
fn likelihood(data: &Mat<f64>, counts: &Counts, [noise, spread]: [f64; 2]) -> f64 {
    let shared = |a: usize, b: usize| {
        (1..8).filter(|x| x >> a & x >> b & 1 == 1).map(|x| counts[x - 1]).sum::<usize>()
    };
    let column = |column: usize| {
        let known: Vec<_> = (0..3).filter(|&row| !data[(row, column)].is_nan()).collect();
        let entry = |a, b| {
            spread * spread * (1 + shared(known[a], known[b])) as f64
                + f64::from(a == b) * noise * noise
        };
        let covariance = Mat::from_fn(known.len(), known.len(), entry);
        let values = Col::from_fn(known.len(), |x| data[(known[x], column)]);
        let energy = values.transpose() * covariance.llt(Side::Lower).unwrap().solve(&values);
        -0.5 * (energy + covariance.determinant().ln())
    };
    (0..data.ncols()).map(column).sum()
}

/// Griffiths and Ghahramani's formula, with α integrated out.
fn prior(counts: &Counts) -> f64 {
    let each = |(&count, owners): (&usize, u32)| {
        let owners = owners.count_ones() as usize;
        let one = ln_factorial(3 - owners) + ln_factorial(owners - 1)
            - ln_factorial(3)
            - f64::ln(1.0 + 11.0 / 6.0);
        count as f64 * one - ln_factorial(count)
    };
    counts.iter().zip(1..).map(each).sum::<f64>() + ln_factorial(counts.iter().sum())
}

#[test]
fn the_sampler_has_its_exact_posterior() {
    let data = mat![[1.2, -0.9, 0.8, 0.1], [1.0, -1.1, f64::NAN, -0.3], [-1.3, 0.8, -0.7, 0.9]];
    let mut states = vec![[0; 7]];
    for place in 0..7 {
        let more = |counts: Counts| {
            (0..=MOST - counts.iter().sum::<usize>()).map(move |count| {
                std::array::from_fn(|x| if x == place { count } else { counts[x] })
            })
        };
        states = states.into_iter().flat_map(more).collect();
    }
    let [noises, spreads] = LN_SPREADS.map(|x| {
        (0..8).map(move |step| {
            (x.start() + (x.end() - x.start()) * (f64::from(step) + 0.5) / 8.0).exp()
        })
    });
    let grid: Vec<_> =
        noises.flat_map(|noise| spreads.clone().map(move |spread| [noise, spread])).collect();
    let score = |counts| {
        prior(counts)
            + ln_sum(grid.iter().map(|&x| likelihood(&data, counts, x)).collect::<Vec<_>>())
    };
    let scores: Vec<_> = states.iter().map(score).collect();
    let total = ln_sum(scores.iter().copied());

    let (mut buffet, mut generator) = (Buffet::new(data.as_ref()), Generator::seed_from_u64(0));
    let (mut seen, mut kept) = (HashMap::<Counts, f64>::new(), 0.0);
    for _ in 0..150_000 {
        buffet.sweep(false, &mut generator);
        if buffet.features.len() <= MOST + 1 {
            let mut counts = [0; 7];
            buffet.features[1..].iter().for_each(|has| {
                counts[(0..3).map(|x| usize::from(has[x]) << x).sum::<usize>() - 1] += 1
            });
            *seen.entry(counts).or_default() += 1.0;
            kept += 1.0;
        }
    }
    // The thousands of rare states count as one, or chance alone would part them.
    let gaps = states
        .iter()
        .zip(&scores)
        .map(|(x, score)| ((score - total).exp(), seen.get(x).unwrap_or(&0.0) / kept));
    let (common, rare): (Vec<_>, Vec<_>) = gaps.partition(|&(exact, _)| exact > 0.002);
    let distance = (common.iter().map(|(a, b)| (a - b).abs()).sum::<f64>()
        + rare.iter().map(|(a, b)| a - b).sum::<f64>().abs())
        / 2.0;
    assert!(common.len() > 30 && distance < 0.025, "{distance} over {} states", common.len());
}
