//! Chances that are kept as their logarithms.

use graphnets_data::Generator;
use rand::RngExt;

pub(crate) use libm::lgamma as ln_gamma;

pub(crate) const LN_TAU: f64 = 1.837_877_066_409_345_5;

/// ln Σ exp.
pub(crate) fn ln_sum(logs: impl IntoIterator<Item = f64, IntoIter: Clone>) -> f64 {
    let logs = logs.into_iter();
    let top = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    if top == f64::NEG_INFINITY {
        return top;
    }
    top + logs.filter(|&log| log > top - 40.0).map(|log| (log - top).exp()).sum::<f64>().ln()
}

pub(crate) fn ln_beta(a: f64, b: f64) -> f64 {
    ln_gamma(a) + ln_gamma(b) - ln_gamma(a + b)
}

pub(crate) fn ln_factorial(count: usize) -> f64 {
    ln_gamma(count as f64 + 1.0)
}

/// A place in the list, drawn in proportion to the exponential of what stands there.
pub(crate) fn draw(logs: &[f64], generator: &mut Generator) -> usize {
    let (total, mut rest) = (ln_sum(logs.iter().copied()), generator.random::<f64>());
    let passed = |log: &f64| {
        rest -= (log - total).exp();
        rest < 0.0
    };
    logs.iter().position(passed).unwrap_or(logs.len() - 1)
}

/// The test of Metropolis and Hastings.
pub(crate) fn accepts(ln_ratio: f64, generator: &mut Generator) -> bool {
    generator.random::<f64>().ln() < ln_ratio
}

/// ln Γ(start + count) for whole counts, of which the small ones are looked up.
pub(crate) struct RisingGamma {
    start: f64,
    table: Vec<f64>,
}

impl RisingGamma {
    pub fn new(start: f64) -> Self {
        let next = |&(ln, x): &(f64, f64)| Some((ln + x.ln(), x + 1.0));
        let table = std::iter::successors(Some((ln_gamma(start), start)), next);
        Self { start, table: table.map(|(ln, _)| ln).take(512).collect() }
    }

    pub fn at(&self, count: f64) -> f64 {
        self.table.get(count as usize).copied().unwrap_or_else(|| ln_gamma(self.start + count))
    }
}
