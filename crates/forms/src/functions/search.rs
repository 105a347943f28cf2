//! Best-first search over kernels (Duvenaud and others 2013): add a base kernel, multiply by one, swap
//! one or drop one, and keep the best ln p(y) − ½ × parameters × ln n. A period counts as
//! three, since n points fix it to within n^−3/2, and not n^−1/2.

use std::collections::HashSet;

use graphnets_data::Generator;
use rand::SeedableRng;
use rayon::prelude::*;

use super::fitting::{Fitting, parameters};
use super::{Factor, GaussianProcess, Kernel, Series, Term, periods};
use crate::StructureError;
use crate::moments::mean_and_spread;

/// The structure is chosen on a sample of this size, since each fit is cubic in it.
const MOST_POINTS: usize = 256;
/// Every start gets a few steps, and the best start of the best few structures many more.
const STEPS: [usize; 2] = [7, 80];
const FINALISTS: usize = 8;
/// The search ends when so many kernels in a row have no neighbour that is the best so far.
const PATIENCE: usize = 3;

/// The settings of a search for a kernel.
#[derive(Debug, Clone)]
pub struct KernelSearch {
    /// The most base kernels that it may combine, from 1 to 10.
    pub depth: usize,
    /// The seed of the sample that a long series is searched on.
    pub seed: u64,
}

impl Default for KernelSearch {
    fn default() -> Self {
        Self { depth: 6, seed: 0 }
    }
}

impl KernelSearch {
    /// The process with the best kernel that it finds.
    pub fn fit(&self, series: &Series) -> Result<GaussianProcess, StructureError> {
        if !(1..=10).contains(&self.depth) {
            return Err(StructureError::Setting("the depth must be from 1 to 10".into()));
        }
        let [across, up] =
            [&series.x, &series.y].map(|values| mean_and_spread(values.iter().copied()));
        for (values, name) in [&series.x, &series.y].into_iter().zip(&series.names) {
            if values.iter().all(|&value| value == values[0]) {
                return Err(StructureError::Unsuitable(format!(
                    "`{name}` never varies, so there is no function to find"
                )));
            }
        }
        let standardised = |values: &[f64], [mean, spread]: [f64; 2]| {
            values.iter().map(|x| (x - mean) / spread).collect()
        };
        let all = Fitting::new(standardised(&series.x, across), standardised(&series.y, up));
        let size = all.x.len();
        let mut chosen = rand::seq::index::sample(
            &mut Generator::seed_from_u64(self.seed),
            size,
            size.min(MOST_POINTS),
        )
        .into_vec();
        chosen.sort_unstable();
        let sample = Fitting::new(
            chosen.iter().map(|&x| all.x[x]).collect(),
            chosen.iter().map(|&x| all.y[x]).collect(),
        );

        let kernel = all.fitted(self.search(&sample, &all)?, 25).0;
        GaussianProcess::new(series, kernel.rescaled(across, up[1]))
    }

    fn search(&self, sample: &Fitting, all: &Fitting) -> Result<Kernel, StructureError> {
        let shortest = periods::shortest(&all.x);
        let scored = |kernel: Kernel, steps: usize| {
            let (mut kernel, likelihood) = sample.fitted(kernel, steps);
            let factors = kernel.terms.iter().flat_map(|term| &term.factors);
            let period = |x: &Factor| {
                if let Factor::Periodic { period, .. } = *x { Some(period) } else { None }
            };
            let periods: Vec<_> = factors.filter_map(period).collect();
            let count = parameters(&mut kernel).len() + 2 * periods.len();
            let score = likelihood - count as f64 * (sample.x.len() as f64).ln() / 2.0;
            let aliased = periods.iter().any(|&period| period < 0.95 * shortest);
            (kernel, if aliased { f64::NEG_INFINITY } else { score })
        };
        let offset = Term { variance: 1.0, factors: Vec::new() };
        let mut best = scored(Kernel { terms: vec![offset], noise: 1.0 }, STEPS[1]);
        let plain = periods::strongest(&all.x, &periods::detrended(&all.y), 2);
        let points = Series::new(sample.x.iter().copied().zip(sample.y.iter().copied()))?;
        let (mut waiting, mut expanded, mut idle) = (vec![best.clone()], HashSet::new(), 0);
        while !waiting.is_empty() && idle < PATIENCE && expanded.len() < 3 * self.depth + 4 {
            // Every base kernel gets its turn, since a flexible one can hide what a plain one shows.
            let base = waiting.iter().position(|(kernel, _)| size(kernel) == 1);
            let kernel = waiting.remove(base.unwrap_or(0)).0;
            expanded.insert(kernel.to_string());
            let predicted = GaussianProcess::new(&points, kernel.clone())?.predict(&all.x);
            let rest: Vec<_> =
                predicted.iter().zip(&all.y).map(|([mean, _], y)| y - mean).collect();
            let mut starts = [plain.clone(), periods::strongest(&all.x, &rest, 2)].concat();
            starts.extend(plain.first().map(|period| 2.0 * period));

            let mut candidates = neighbours(&kernel, &starts, shortest);
            candidates.retain(|kernel| size(kernel) <= self.depth);
            let tried = candidates.into_par_iter().map(|kernel| scored(kernel, STEPS[0])).collect();
            let finalists = best_of_each(tried).into_par_iter().take(FINALISTS);
            waiting.par_extend(finalists.map(|(kernel, _)| scored(kernel, STEPS[1])));
            waiting = best_of_each(waiting);
            idle += usize::from(base.is_none());
            if let Some(better) = waiting.first().filter(|first| first.1 > best.1 + 0.1) {
                (best, idle) = (better.clone(), 0);
            }
            waiting.retain(|(kernel, _)| !expanded.contains(&kernel.to_string()));
        }
        Ok(best.0)
    }
}

/// The number of base kernels.
fn size(kernel: &Kernel) -> usize {
    kernel.terms.iter().map(|term| term.factors.len()).sum()
}

/// The best kernel of each structure, the best first.
fn best_of_each(mut scored: Vec<(Kernel, f64)>) -> Vec<(Kernel, f64)> {
    let mut structures = HashSet::new();
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    scored.retain(|(kernel, score)| score.is_finite() && structures.insert(kernel.to_string()));
    scored
}

/// Each kernel that is one step away, from several starting values. The first term is the offset.
fn neighbours(kernel: &Kernel, periods: &[f64], shortest: f64) -> Vec<Kernel> {
    let mut bases = vec![
        Factor::Linear { origin: -2.0 },
        Factor::Linear { origin: 2.0 },
        Factor::RationalQuadratic { length: 0.5, alpha: 1.0 },
    ];
    bases.extend([shortest, 0.4, 3.0].map(|length| Factor::SquaredExponential { length }));
    for (place, &period) in periods.iter().enumerate() {
        let is_new = periods[..place].iter().all(|other| (period / other - 1.0).abs() > 0.005);
        bases.extend(is_new.then_some(Factor::Periodic { period, length: 1.5 }));
    }
    let mut found = Vec::new();
    let mut add = |change: &dyn Fn(&mut Kernel)| {
        let mut changed = kernel.clone();
        change(&mut changed);
        let twice =
            |term: &Term| ["SE × SE", "PER × PER"].iter().any(|x| term.to_string().contains(x));
        if !changed.terms.iter().any(twice) {
            changed.terms.extract_if(1.., |term| term.factors.is_empty()).for_each(drop);
            let lines = changed.terms.iter_mut().filter(|term| term.is_line());
            lines.for_each(|line| line.factors[0] = Factor::Linear { origin: 0.0 });
            found.push(changed);
        }
    };
    for &base in &bases {
        let size = if base.is_linear() { 0.2 } else { 1.0 };
        add(&|kernel| {
            kernel.terms.push(Term { variance: size * kernel.noise.max(0.01), factors: vec![base] })
        });
        for (place, term) in kernel.terms.iter().enumerate().skip(1) {
            add(&|kernel| {
                kernel.terms[place].factors.push(base);
                kernel.terms[place].variance *= size;
            });
            for old in
                (0..term.factors.len()).filter(|&old| term.factors[old].symbol() != base.symbol())
            {
                add(&|kernel| kernel.terms[place].factors[old] = base);
                // A slow factor often stands in for a trend at first.
                if base.is_linear() && term.factors.len() > 1 {
                    add(&|kernel| {
                        kernel.terms[place].factors.remove(old);
                        kernel.terms.push(Term { variance: size, factors: vec![base] });
                    });
                }
            }
        }
    }
    for (place, term) in kernel.terms.iter().enumerate() {
        (0..term.factors.len())
            .for_each(|old| add(&|kernel| _ = kernel.terms[place].factors.remove(old)));
        // A product often stands in for a sum at first.
        for old in (0..term.factors.len()).filter(|_| term.factors.len() > 1) {
            add(&|kernel| {
                let factors = vec![kernel.terms[place].factors.remove(old)];
                kernel.terms.push(Term { variance: term.variance, factors });
            });
        }
    }
    found
}
