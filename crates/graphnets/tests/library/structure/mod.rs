//! Bayesian discovery of structure, on synthetic data with a known answer.

mod files;
mod forms;
mod functions;
mod samplers;

use graphnets::forms::*;
use graphnets::prelude::{Generator, RngExt, SeedableRng};

/// Box and Muller's method.
fn normal(rng: &mut Generator) -> f64 {
    (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt()
        * (std::f64::consts::TAU * rng.random::<f64>()).cos()
}

fn table(rows: usize, columns: usize, mut cell: impl FnMut(usize, usize) -> f64) -> Measurements {
    let rows: Vec<Vec<_>> =
        (0..rows).map(|row| (0..columns).map(|x| cell(row, x)).collect()).collect();
    Measurements::from_rows(&rows).unwrap()
}

/// The same with a share of its cells missing.
fn with_gaps(full: &Measurements, share: f64, rng: &mut Generator) -> Measurements {
    let cell = |row, column| if rng.random_bool(share) { f64::NAN } else { full.cell(row, column) };
    table(full.entities().len(), full.columns().len(), cell)
}

fn refusal<T>(result: Result<T, StructureError>) -> String {
    result.err().expect("it should be refused").to_string()
}
