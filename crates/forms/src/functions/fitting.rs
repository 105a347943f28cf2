//! Fitting a kernel's parameters to a standardised series, by its marginal likelihood.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Col, Mat};

use super::process::solve;
use super::{Factor, Kernel};
use crate::climb::{Point, climb, dot};

/// Keeps K positive definite when the data has no noise.
const LEAST_NOISE: f64 = 1e-7;
/// A faint pull of each parameter towards 0, which keeps unused ones finite.
const PULL: f64 = 1e-3;

pub(super) struct Fitting {
    pub x: Vec<f64>,
    pub y: Vec<f64>,
    /// The distinct distances. Evenly spaced inputs have few, so kernels are cheap to evaluate.
    distances: Vec<f64>,
    /// The number of each pair's distance, for the lower half of K, column by column.
    pairs: Vec<Vec<u32>>,
}

/// The variances, and the factors' parameters: their logarithms, but origins as they are. A plain
/// line needs no origin, since the constant term shifts it.
pub(super) fn parameters(kernel: &mut Kernel) -> Vec<(&mut f64, bool)> {
    let mut all = vec![(&mut kernel.noise, true)];
    for term in kernel.terms.iter_mut().filter(|term| !term.factors.is_empty()) {
        let shaped = if term.is_line() { 0 } else { term.factors.len() };
        all.push((&mut term.variance, true));
        for factor in &mut term.factors[..shaped] {
            let logarithmic = !factor.is_linear();
            all.extend(factor.parameters().into_iter().map(|value| (value, logarithmic)));
        }
    }
    all
}

impl Fitting {
    pub fn new(x: Vec<f64>, y: Vec<f64>) -> Self {
        let (mut numbers, mut distances) =
            (hashbrown::HashMap::<_, _, foldhash::fast::FixedState>::default(), Vec::new());
        let mut number = |r: f64| {
            *numbers.entry((r * 1e10).round() as u64).or_insert_with(|| {
                distances.push(r);
                distances.len() as u32 - 1
            })
        };
        let pairs = (0..x.len())
            .map(|a| x[a..].iter().map(|b| number((b - x[a]).abs())).collect())
            .collect();
        Self { x, y, distances, pairs }
    }

    /// The kernel after at most so many steps, and its likelihood. Constants stay as they are.
    pub fn fitted(&self, mut kernel: Kernel, mut steps: usize) -> (Kernel, f64) {
        kernel.noise = (kernel.noise - LEAST_NOISE).max(LEAST_NOISE);
        let start =
            parameters(&mut kernel).iter().map(|(x, ln)| if *ln { x.ln() } else { **x }).collect();
        let with = |at: &[f64]| {
            let mut kernel = kernel.clone();
            parameters(&mut kernel)
                .into_iter()
                .zip(at)
                .for_each(|((value, ln), &x)| *value = if ln { x.exp() } else { x });
            Kernel { noise: kernel.noise + LEAST_NOISE, ..kernel }
        };
        let enough = |_: &Point, promise: f64| {
            steps = steps.saturating_sub(1);
            steps == 0 || promise < 2e-3
        };
        let point = climb(start, |at| self.point(&with(&at), at), enough);
        (with(&point.at), point.value + PULL / 2.0 * dot(&point.at, &point.at))
    }

    /// ∂ ln p = (αᵀ ∂K α − tr K⁻¹ ∂K) / 2 with α = K⁻¹y, and the stiffness is (∂K α)ᵀ K⁻¹ (∂K α) / 2.
    fn point(&self, kernel: &Kernel, at: Vec<f64>) -> Point {
        let (size, mut point) = (
            self.x.len(),
            Point {
                value: f64::NEG_INFINITY,
                slopes: vec![0.0; at.len()],
                stiffness: vec![1.0; at.len()],
                at,
            },
        );
        let tables: Vec<_> =
            kernel.terms.iter().map(|term| self.tables(term.variance, &term.factors)).collect();
        let sides: Vec<Vec<_>> = kernel
            .terms
            .iter()
            .map(|term| self.x.iter().map(|&x| term.at_place(x)).collect())
            .collect();
        let mut covariance = Mat::zeros(size, size);
        for (a, pairs) in self.pairs.iter().enumerate() {
            let column = &mut covariance.col_as_slice_mut(a)[a..];
            column[0] = kernel.noise;
            for (tables, side) in tables.iter().zip(&sides) {
                let entries = column.iter_mut().zip(pairs).zip(&side[a..]);
                entries.for_each(|((entry, &pair), b)| {
                    *entry += tables[0][pair as usize] * side[a] * b
                });
            }
        }
        let Some((factor, weights, likelihood)) = solve(&covariance, &self.y) else { return point };
        let (inverse, alpha): (_, Vec<f64>) = (factor.inverse(), weights.iter().copied().collect());

        let noise = kernel.noise - LEAST_NOISE;
        let mut changes = vec![(
            noise * inverse.diagonal().column_vector().sum(),
            alpha.iter().map(|x| noise * x).collect(),
        )];
        for ((term, tables), side) in
            kernel.terms.iter().zip(&tables).zip(&sides).filter(|x| !x.0.0.factors.is_empty())
        {
            let (mut slopes, change) = (tables.iter(), |table, left: &[f64]| {
                self.change(table, [left, side], &inverse, &alpha)
            });
            changes.extend(slopes.next().map(|table| change(table, side)));
            for (place, mut factor) in
                term.factors.iter().copied().enumerate().filter(|_| !term.is_line())
            {
                if factor.is_linear() {
                    let others = |&x: &f64| {
                        term.factors
                            .iter()
                            .enumerate()
                            .map(|(other, f)| if other == place { -2.0 } else { f.at_place(x) })
                            .product()
                    };
                    changes
                        .push(change(&tables[0], &self.x.iter().map(others).collect::<Vec<_>>()));
                } else {
                    changes.extend(
                        slopes
                            .by_ref()
                            .take(factor.parameters().len())
                            .map(|table| change(table, side)),
                    );
                }
            }
        }
        for (place, (trace, pushed)) in changes.iter().enumerate() {
            let pushed: &Vec<f64> = pushed;
            let column = Col::from_fn(size, |x| pushed[x]);
            point.slopes[place] = (dot(&alpha, pushed) - trace) / 2.0 - PULL * point.at[place];
            point.stiffness[place] = column.transpose() * (&inverse * &column) / 2.0 + 0.3;
        }
        Point { value: likelihood - PULL / 2.0 * dot(&point.at, &point.at), ..point }
    }

    /// A term at each distance, and then its slopes along the parameters that depend on distance.
    fn tables(&self, variance: f64, factors: &[Factor]) -> Vec<Vec<f64>> {
        let mut tables = vec![vec![variance; self.distances.len()]];
        for mut factor in factors.iter().copied().filter(|factor| !factor.is_linear()) {
            let values: Vec<_> = self.distances.iter().map(|&r| factor.at_distance(r)).collect();
            tables[0].iter_mut().zip(&values).for_each(|(product, value)| *product *= value.0);
            tables.extend(
                (0..factor.parameters().len())
                    .map(|x| values.iter().map(|value| value.1[x]).collect()),
            );
        }
        let (values, slopes) = tables.split_first_mut().expect("there is one");
        slopes
            .iter_mut()
            .for_each(|slopes| slopes.iter_mut().zip(&*values).for_each(|(x, value)| *x *= value));
        tables
    }

    /// tr K⁻¹D and Dα, where D = table × (left rightᵀ + right leftᵀ) / 2.
    fn change(
        &self,
        table: &[f64],
        [left, right]: [&[f64]; 2],
        inverse: &Mat<f64>,
        alpha: &[f64],
    ) -> (f64, Vec<f64>) {
        let (mut trace, mut pushed, mut column) = (0.0, vec![0.0; alpha.len()], Vec::new());
        for (a, pairs) in self.pairs.iter().enumerate() {
            let sides =
                left[a..].iter().zip(&right[a..]).map(|(l, r)| (left[a] * r + right[a] * l) / 2.0);
            column.clear();
            column
                .extend(pairs.iter().zip(sides).map(|(&pair, sides)| table[pair as usize] * sides));
            // The diagonal is met twice below.
            column[0] /= 2.0;
            trace += 2.0 * dot(&column, &inverse.col_as_slice(a)[a..]);
            pushed[a] += dot(&column, &alpha[a..]);
            pushed[a..].iter_mut().zip(&column).for_each(|(sum, entry)| *sum += entry * alpha[a]);
        }
        (trace, pushed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Term;

    #[test]
    fn the_slopes_are_those_of_the_likelihood() {
        let x: Vec<_> = (0..12).map(|step| f64::from(step * step % 17) / 5.0 - 1.5).collect();
        let fitting = Fitting::new(
            x.clone(),
            x.iter().zip(0..).map(|(x, step)| x.sin() + f64::from(step % 3)).collect(),
        );
        let factors = [
            vec![],
            vec![
                Factor::Linear { origin: 0.3 },
                Factor::Periodic { period: 0.9, length: 1.2 },
                Factor::Linear { origin: -1.0 },
            ],
            vec![
                Factor::RationalQuadratic { length: 0.7, alpha: 1.5 },
                Factor::SquaredExponential { length: 2.0 },
            ],
        ];
        let mut kernel = Kernel {
            terms: factors.map(|factors| Term { variance: 0.6, factors }).into(),
            noise: 0.2,
        };
        let zeros = vec![0.0; parameters(&mut kernel).len()];
        for (place, slope) in fitting.point(&kernel, zeros.clone()).slopes.into_iter().enumerate() {
            let [below, above] = [-1e-6, 1e-6_f64].map(|step| {
                let mut moved = kernel.clone();
                let (value, logarithmic) = parameters(&mut moved).swap_remove(place);
                *value = if logarithmic { *value * step.exp() } else { *value + step };
                fitting.point(&moved, zeros.clone()).value
            });
            assert!(((above - below) / 2e-6 - slope).abs() < 1e-4, "parameter {place}");
        }
    }
}
