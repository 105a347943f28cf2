//! The prior over the graphs of one form: ln P(S | F) = −3k − ln Z.

use std::f64::consts::LN_2;

use super::structure::Structure;
use super::{Form, Hypothesis};
use crate::logs::{ln_factorial, ln_sum};

const COST_OF_A_CLUSTER: f64 = 3.0;

/// For each way in which a graph fails to be distinct. It is finite, so that a search can start there.
const COST_OF_A_SHORTFALL: f64 = 1e7;

#[derive(Debug, Clone, Copy)]
pub(super) struct Prior {
    ln_total: f64,
    /// The form, if the prior keeps to the graphs that no simpler form has.
    distinct: Option<Form>,
}

impl Prior {
    pub fn new(hypothesis: Hypothesis, entities: usize, distinct: bool) -> Self {
        let ln_total = ln_sum(by_size(hypothesis, entities, distinct).iter().map(|x| x.1));
        Self { ln_total, distinct: distinct.then_some(hypothesis.form) }
    }

    /// `clusters` are a tree's leaves, and all nodes of any other form.
    pub fn of_size(self, clusters: usize) -> f64 {
        -COST_OF_A_CLUSTER * clusters as f64 - self.ln_total
    }

    pub fn of(self, structure: &Structure) -> f64 {
        let shortfall = self.distinct.map_or(0, |form| match form {
            Form::Grid | Form::Cylinder => shortfall(form, structure.sizes()),
            Form::Hierarchy if !structure.factors[0].branches() => {
                1 + shortfall(form, structure.sizes())
            }
            _ => shortfall(form, [structure.clusters(), 1]),
        });
        self.of_size(structure.clusters()) - COST_OF_A_SHORTFALL * shortfall as f64
    }
}

/// The clusters that the factors lack for the graph to be distinct.
fn shortfall(form: Form, [a, b]: [usize; 2]) -> usize {
    let lacking = |least: [usize; 2], [a, b]: [usize; 2]| {
        least[0].saturating_sub(a) + least[1].saturating_sub(b)
    };
    match form {
        Form::Partition | Form::Connected => lacking([2, 1], [a, b]),
        Form::Chain | Form::Order => lacking([3, 1], [a, b]),
        Form::Ring | Form::Hierarchy | Form::Tree => lacking([4, 1], [a, b]),
        Form::Grid => lacking([2, 3], [a.min(b), a.max(b)]),
        Form::Cylinder => lacking([2, 3], [a, b]),
    }
}

/// The mass of all graphs whose factors have so many clusters, before it is normalised.
pub(super) fn by_size(
    Hypothesis { form, directed, .. }: Hypothesis,
    entities: usize,
    distinct: bool,
) -> Vec<([usize; 2], f64)> {
    let partitions = ln_partitions(entities);
    let ways = |form, size: usize| partitions[size] + ln_arrangements(form, directed, size);
    let graphs = |[a, b]: [usize; 2]| match form {
        Form::Cylinder => Some(ways(Form::Chain, a) + ways(Form::Ring, b)),
        // Two chains of one length make one grid in either order.
        Form::Grid if a == b => Some(ln_sum([2.0, 1.0].map(|x| x * ways(Form::Chain, a))) - LN_2),
        Form::Grid => (a < b).then(|| ways(Form::Chain, a) + ways(Form::Chain, b)),
        Form::Hierarchy if distinct => (b == 1)
            .then(|| ways(form, a) + (-(ways(Form::Chain, a) - ways(form, a)).exp()).ln_1p()),
        _ => (b == 1).then(|| ways(form, a)),
    };
    let sizes = (1..=entities).flat_map(|a| (1..=entities).map(move |b| [a, b]));
    sizes
        .filter(|&sizes| !distinct || shortfall(form, sizes) == 0)
        .filter_map(|[a, b]| Some(([a, b], graphs([a, b])? - COST_OF_A_CLUSTER * (a * b) as f64)))
        .collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_normalisers_are_those_of_kemps_code() {
        let totals = [
            35.674140, 46.413670, 47.106817, 44.080428, 51.847735, 47.111199, 46.945799, 46.987870,
        ];
        for (form, total) in Form::OF_FEATURES.into_iter().zip(totals) {
            let found = Prior::new(Hypothesis::of_features(form), 33, false).ln_total;
            assert!((found - total).abs() < 1e-6, "{form}: {found}");
        }
    }
}
