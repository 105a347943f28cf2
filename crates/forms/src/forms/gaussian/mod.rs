//! ln P(D | S) for features and similarities, with the lengths integrated out by Laplace's method.
//!
//! The parameters are x = (ln σ, ln weights), where a weight is 1 / length. Each length, and 1 / σ,
//! has an exponential prior.

mod elimination;
mod field;
mod lanes;
mod scatter;
#[cfg(test)]
mod tests;

use faer::linalg::solvers::Solve;
use faer::{ColRef, Mat, Side};
use field::Field;
pub(super) use scatter::Scatter;

use super::ClusterGraph;
use super::search::Likelihood;
use super::structure::Structure;
use crate::climb::{Point, climb, dot, step_along};
use crate::logs::LN_TAU;
use crate::moments::half_ln_determinant;

pub(super) const MEAN_LENGTH: f64 = 0.4;
/// How far the guess of Laplace's term may be too low.
const DOUBT: f64 = 1.5;

pub(super) struct Gaussian<'a> {
    field: Field<'a>,
    tied: bool,
    /// By how much Laplace's term was last above its guess from the stiffness alone.
    surplus: f64,
}

impl<'a> Gaussian<'a> {
    pub fn new(scatter: &'a Scatter) -> Self {
        Self { field: Field::new(scatter), tied: false, surplus: f64::INFINITY }
    }

    /// At the graph's own lengths.
    pub fn of(&mut self, graph: &ClusterGraph) -> f64 {
        let at = self.parameters(graph);
        let point = self.point(at);
        let eigenvalues =
            self.curvature(&point).self_adjoint_eigenvalues(Side::Lower).unwrap_or_default();
        // Away from a peak some are negative, and Kemp's code leaves those out.
        let widths = eigenvalues.iter().filter(|&&x| x > 0.0).map(|x| 0.5 * (LN_TAU - x.ln()));
        point.value + widths.sum::<f64>()
    }

    pub fn fit_lengths(&mut self, graph: &mut ClusterGraph) {
        let start = self.parameters(graph);
        let at = self.peak(start, f64::NEG_INFINITY).0.at;
        let lengths = graph
            .members
            .iter_mut()
            .map(|x| &mut x.1)
            .chain(graph.links.iter_mut().map(|x| &mut x.1));
        lengths.zip(&at[1..]).for_each(|(length, x)| *length = (-x).exp());
        graph.sigma = at[0].exp();
    }

    fn parameters(&mut self, graph: &ClusterGraph) -> Vec<f64> {
        self.field.set_graph(graph);
        [graph.sigma.ln()].into_iter().chain(lengths(graph).map(|length| -length.ln())).collect()
    }

    fn point(&mut self, at: Vec<f64>) -> Point {
        let scales: Vec<_> = at.iter().map(|x| x.exp()).collect();
        let mut weights = scales.clone();
        weights[0] = scales[0].powi(-2);
        let (mut value, forces) = self.field.density_and_forces(&weights);
        let (mut slopes, mut stiffness) = (forces.strain, forces.slack);
        for place in 0..at.len() {
            // σ⁻² = exp(−2x), and it holds every entity.
            let rate = if place == 0 { -2.0 } else { 1.0 };
            let (slack, strain) =
                (weights[place] * stiffness[place], weights[place] * slopes[place]);
            let length = 1.0 / (scales[place] * MEAN_LENGTH);
            value -= MEAN_LENGTH.ln() + at[place] + length;
            slopes[place] = rate * (slack - strain) / 2.0 - 1.0 + length;
            let share = (slack / self.field.scatter.features).min(1.0);
            stiffness[place] = rate * rate * share * (slack + strain) / 4.0 + length.max(0.5);
        }
        let in_range = at.iter().all(|x| x.abs() < 20.0) && at[0].abs() < 10.0;
        Point { at, value: if in_range { value } else { f64::NEG_INFINITY }, slopes, stiffness }
    }

    /// The lower half of −∇²f.
    fn curvature(&mut self, point: &Point) -> Mat<f64> {
        const STEP: f64 = 1e-5;
        let mut weights: Vec<_> = point.at.iter().map(|x| x.exp()).collect();
        weights[0] = weights[0].powi(-2);
        let mut curvature = self.field.second_derivatives(&weights);
        for (column, &weight) in weights.iter().enumerate().skip(1) {
            let entries = &mut curvature.col_as_slice_mut(column)[column..];
            entries.iter_mut().zip(&weights[column..]).for_each(|(x, other)| *x *= -weight * other);
            entries[0] += 2.0 / (weight * MEAN_LENGTH) - 1.0 - point.slopes[column];
        }
        // σ is in every entity's tie, so two more gradients are the cheapest way to its column.
        let [below, above] = [-STEP, STEP].map(|step| {
            let mut at = point.at.clone();
            at[0] += step;
            self.point(at).slopes
        });
        for (entry, (below, above)) in
            curvature.col_as_slice_mut(0).iter_mut().zip(below.iter().zip(above))
        {
            *entry = (below - above) / (2.0 * STEP);
        }
        curvature
    }

    /// The peak and its score, or a guess if that is below the bar.
    fn peak(&mut self, start: Vec<f64>, bar: f64) -> (Point, f64) {
        let guess =
            |x: &Point| x.value + 0.5 * (LN_TAU * x.at.len() as f64 - ln_product(&x.stiffness));
        let (surplus, mut hopeless) = (self.surplus, false);
        let mut point = climb(
            start,
            |at| self.point(at),
            |point, promise| {
                hopeless = guess(point) + surplus + DOUBT + 4.0 * promise < bar;
                hopeless || promise < 2e-3
            },
        );
        if hopeless {
            let score = guess(&point) + surplus;
            return (point, score);
        }
        for _ in 0..8 {
            let Ok(factor) = self.curvature(&point).llt(Side::Lower) else {
                point = climb(point.at, |at| self.point(at), |_, promise| promise < 1e-6);
                continue;
            };
            let step: Vec<_> =
                factor.solve(ColRef::from_slice(&point.slopes)).iter().copied().collect();
            let widths = 0.5 * LN_TAU * step.len() as f64 - half_ln_determinant(&factor);
            let (score, promise) = (point.value + widths, dot(&step, &point.slopes) / 2.0);
            self.surplus = score - guess(&point);
            // Laplace's term moves with the step, whose length is about √promise.
            let settled = promise < 1e-5 || score + promise + 3.0 * promise.sqrt() < bar;
            match (!settled).then(|| step_along(&point, &step, |at| self.point(at))).flatten() {
                Some(next) => point = next,
                None => return (point, score),
            }
        }
        (point, f64::NEG_INFINITY)
    }

    /// The peak when σ, the entities' edges and the links of each factor have one parameter each.
    fn tied_peak(&mut self, kinds: &[usize], free: &[f64], bar: f64) -> (Vec<f64>, f64) {
        let spread = |at: &[f64]| kinds.iter().map(|&kind| at[kind]).collect::<Vec<_>>();
        let tied_point = |at: Vec<f64>| {
            let free = self.point(spread(&at));
            let (mut slopes, mut stiffness) = (vec![0.0; KINDS], vec![1.0; KINDS]);
            for (place, &kind) in kinds.iter().enumerate() {
                slopes[kind] += free.slopes[place];
                stiffness[kind] += free.stiffness[place];
            }
            Point { at, value: free.value, slopes, stiffness }
        };
        let enough =
            |point: &Point, promise: f64| promise < 2e-3 || point.value + 4.0 * promise < bar;
        let point = climb(means(kinds, free).into(), tied_point, enough);
        (spread(&point.at), point.value)
    }
}

impl Likelihood for Gaussian<'_> {
    fn finalists(&self) -> usize {
        if self.tied { 1 } else { 3 }
    }

    fn glance(&mut self, structure: &Structure) -> f64 {
        let graph = structure.graph(false);
        self.field.set_graph(&graph);
        let mut scales: Vec<_> = [graph.sigma.recip()].into_iter().chain(lengths(&graph)).collect();
        if self.tied {
            let kinds = kinds(structure, &graph);
            let means = means(&kinds, &scales);
            scales = kinds.iter().map(|&kind| means[kind]).collect();
        }
        let prior = ln_product(&scales)
            - scales.iter().sum::<f64>() / MEAN_LENGTH
            - MEAN_LENGTH.ln() * scales.len() as f64;
        let tie = scales[0].powi(2);
        scales.iter_mut().for_each(|length| *length = length.recip());
        scales[0] = tie;
        self.field.density(&scales) + prior
    }

    fn fit(&mut self, structure: &mut Structure, bar: f64) -> f64 {
        let graph = structure.graph(false);
        let start = self.parameters(&graph);
        let (at, score) = if self.tied {
            self.tied_peak(&kinds(structure, &graph), &start, bar)
        } else {
            let (point, score) = self.peak(start, bar);
            (point.at, score)
        };
        structure.set_lengths(at[0].exp(), at[1..].iter().map(|x| (-x).exp()));
        score
    }

    fn tie_lengths(&mut self, tied: bool) {
        self.tied = tied;
    }
}

const KINDS: usize = 4;

/// For each parameter, the one that it is tied to.
fn kinds(structure: &Structure, graph: &ClusterGraph) -> Vec<usize> {
    let columns = structure.factors[1].nodes;
    let links =
        graph.links.iter().map(|([a, b], _)| if a / columns == b / columns { 3 } else { 2 });
    [0].into_iter().chain(graph.members.iter().map(|_| 1)).chain(links).collect()
}

fn means(kinds: &[usize], values: &[f64]) -> [f64; KINDS] {
    let mut sums = [(0.0, 0.0_f64); KINDS];
    kinds
        .iter()
        .zip(values)
        .for_each(|(&kind, x)| sums[kind] = (sums[kind].0 + x, sums[kind].1 + 1.0));
    sums.map(|(sum, count)| sum / count.max(1.0))
}

fn lengths(graph: &ClusterGraph) -> impl Iterator<Item = f64> {
    graph.members.iter().map(|member| member.1).chain(graph.links.iter().map(|link| link.1))
}

fn ln_product(factors: &[f64]) -> f64 {
    factors.chunks(16).map(|factors| factors.iter().product::<f64>().ln()).sum()
}
