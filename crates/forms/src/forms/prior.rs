//! The prior over the graphs of one form: ln P(S | F) = −3k − ln Z.

use std::f64::consts::LN_2;

use super::{Form, Hypothesis};
use crate::logs::{ln_factorial, ln_sum};

const COST_OF_A_CLUSTER: f64 = 3.0;

#[derive(Debug, Clone, Copy)]
pub(super) struct Prior {
    ln_total: f64,
}

impl Prior {
    pub fn new(Hypothesis { form, directed, .. }: Hypothesis, entities: usize) -> Self {
        let (partitions, sizes) = (ln_partitions(entities), 1..=entities);
        let ways = |form, size: usize| partitions[size] + ln_arrangements(form, directed, size);
        let product = |a: usize, b: usize| match form {
            Form::Cylinder => ways(Form::Chain, a) + ways(Form::Ring, b),
            _ if a > b => f64::NEG_INFINITY,
            // Two chains of one length make one grid in either order.
            _ if a == b => {
                let chains = ways(Form::Chain, a);
                ln_sum([2.0 * chains, chains]) - LN_2
            }
            _ => ways(Form::Chain, a) + ways(Form::Chain, b),
        };
        let cost = |clusters: usize| COST_OF_A_CLUSTER * clusters as f64;
        let ln_total = match form {
            Form::Grid | Form::Cylinder => ln_sum(
                sizes.clone().flat_map(|a| sizes.clone().map(move |b| product(a, b) - cost(a * b))),
            ),
            _ => ln_sum(sizes.map(|size| ways(form, size) - cost(size))),
        };
        Self { ln_total }
    }

    /// `clusters` are a tree's leaves, and all nodes of any other form.
    pub fn of(self, clusters: usize) -> f64 {
        -COST_OF_A_CLUSTER * clusters as f64 - self.ln_total
    }
}

/// The Stirling numbers of the second kind, for 0 to `entities` clusters.
fn ln_partitions(entities: usize) -> Vec<f64> {
    let mut row = vec![f64::NEG_INFINITY; entities + 1];
    row[0] = 0.0;
    for count in 1..=entities {
        for clusters in (1..=count).rev() {
            row[clusters] = ln_sum([row[clusters - 1], (clusters as f64).ln() + row[clusters]]);
        }
        row[0] = f64::NEG_INFINITY;
    }
    row
}

/// The graphs of a simple form over labelled clusters.
fn ln_arrangements(form: Form, directed: bool, clusters: usize) -> f64 {
    let size = clusters as f64;
    let (one_way, readings) = match form {
        Form::Chain | Form::Order => (ln_factorial(clusters), size.min(2.0)),
        Form::Ring => (ln_factorial(clusters - 1), if clusters > 2 { 2.0 } else { 1.0 }),
        Form::Hierarchy => ((size - 1.0) * size.ln(), size),
        Form::Tree => ((3..=clusters).map(|leaves| (2.0 * leaves as f64 - 5.0).ln()).sum(), 1.0),
        _ => (0.0, 1.0),
    };
    if directed { one_way } else { one_way - readings.ln() }
}
