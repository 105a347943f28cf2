//! How long a sampler runs.

use graphnets_data::Generator;
use graphnets_report::Report;
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::StructureError;

const CHAINS: usize = 4;
/// From each chain.
const MOST_SAMPLES: usize = 100;

/// The settings of four Markov chains, which run side by side. The first half of each is not used.
#[derive(Debug, Clone)]
pub struct Sampling {
    /// The passes over all entities in each chain, from 2 to 1,000,000.
    pub sweeps: usize,
    /// The seed. It gives the same samples on any number of threads.
    pub seed: u64,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { sweeps: 400, seed: 0 }
    }
}

impl Sampling {
    /// Samples from each chain. `sweep` is told whether the chain is still warming up.
    pub(crate) fn run<State, Sample: Send>(
        &self,
        start: impl Fn(&mut Generator) -> State + Sync,
        sweep: impl Fn(&mut State, bool, &mut Generator) + Sync,
        sample: impl Fn(&State) -> Sample + Sync,
    ) -> Result<Vec<Vec<Sample>>, StructureError> {
        if !(2..=1_000_000).contains(&self.sweeps) {
            return Err(StructureError::Setting("the sweeps must be from 2 to 1,000,000".into()));
        }
        let (warm_up, seeds) =
            (self.sweeps / 2, Generator::seed_from_u64(self.seed).random::<[u64; CHAINS]>());
        let gap = (self.sweeps - warm_up).div_ceil(MOST_SAMPLES);
        let chain = |&seed: &u64| {
            let mut generator = Generator::seed_from_u64(seed);
            let mut state = start(&mut generator);
            let kept = (0..self.sweeps).rev().filter_map(|left| {
                let warming = left >= self.sweeps - warm_up;
                sweep(&mut state, warming, &mut generator);
                (!warming && left % gap == 0).then(|| sample(&state))
            });
            kept.collect()
        };
        Ok(seeds.par_iter().with_max_len(1).map(chain).collect())
    }
}

/// A symmetric proposal, of a size that is itself random, so that some suit any posterior.
pub(crate) fn nudge(generator: &mut Generator) -> f64 {
    generator.random_range(-1.0..1.0) * generator.random_range(-3.0..1.0_f64).exp()
}

/// Each count that occurs, from the lowest, with its share.
pub(crate) fn shares(counts: impl IntoIterator<Item = usize>) -> Vec<(usize, f64)> {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_unstable();
    let runs = counts.chunk_by(|a, b| a == b);
    runs.map(|run| (run[0], run.len() as f64 / counts.len() as f64)).collect()
}

/// Adds the [`shares`] to the JSON under a key, and to the text, without the rare ones, under a name.
pub(crate) fn describe_counts(
    report: &mut Report,
    [key, name]: [&str; 2],
    shares: &[(usize, f64)],
) {
    let common = shares.iter().filter(|x| x.1 >= 0.03);
    let common: Vec<_> =
        common.map(|(count, share)| format!("{count} ({:.0}%)", 100.0 * share)).collect();
    let all = shares.iter().map(|(count, chance)| json!({"count": count, "chance": chance}));
    report
        .line(format!("{name} in the samples"), common.join(", "))
        .field(key, all.collect::<Value>());
}
