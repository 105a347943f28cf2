//! The marginals of binary Markov fields, after Yoon et al. (2018).

mod demo;
mod shape;

pub use demo::run_demo;
pub use shape::Shape;

use graphnets_data::{DataError, Example, Target};
use graphnets_graph::{Graph, GraphError, Level, Topology};
use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

/// Variables of ±1, with p(x) ∝ exp(Σ bᵢ xᵢ + Σ Jᵢⱼ xᵢ xⱼ), where each pair counts once.
#[derive(Debug, Clone)]
pub struct MarkovField {
    biases: Vec<f64>,
    couplings: Vec<(usize, usize, f64)>,
}

impl MarkovField {
    /// The most variables. Enumeration takes twice as long with each.
    pub const LIMIT: usize = 24;

    /// Draws couplings of standard deviation 1, and biases of 0.25.
    ///
    /// # Panics
    /// If there are more variables than the limit.
    pub fn random(shape: Shape, variables: usize, generator: &mut impl Rng) -> Self {
        assert!(variables <= Self::LIMIT, "a field has at most {} variables", Self::LIMIT);
        let mut normal = || generator.sample::<f64, _>(StandardNormal);
        let biases = (0..variables).map(|_| 0.25 * normal()).collect();
        Self { biases, couplings: shape.pairs(variables).map(|(a, b)| (a, b, normal())).collect() }
    }

    /// The chance that each variable is +1, from a sum over all states.
    pub fn exact_marginals(&self) -> Vec<f64> {
        // Bit i of a state says whether xᵢ is +1. Each variable in turn doubles the list of states.
        let mut weights = vec![1.0];
        for (variable, bias) in self.biases.iter().enumerate() {
            let mut pulls = vec![0.0; variable];
            self.couplings.iter().filter(|x| x.1 == variable).for_each(|&(a, _, j)| pulls[a] = j);
            // The square root of the odds of +1 against −1, for each state of the earlier variables.
            let mut roots = vec![(bias - pulls.iter().sum::<f64>()).exp()];
            for factor in pulls.iter().map(|pull| (2.0 * pull).exp()) {
                roots.extend_from_within(..);
                let half = roots.len() / 2;
                roots[half..].iter_mut().for_each(|x| *x *= factor);
            }
            let with = |sign: i32| {
                weights.iter().zip(&roots).map(move |(weight, root)| weight * root.powi(sign))
            };
            weights = with(-1).chain(with(1)).collect();
        }
        let total: f64 = weights.iter().sum();
        let upper = |variable: usize| {
            weights.chunks(1 << variable).skip(1).step_by(2).flatten().sum::<f64>()
        };
        (0..self.biases.len()).map(|variable| upper(variable) / total).collect()
    }

    /// Loopy belief propagation's estimates. Messages are updated one at a time and damped by half,
    /// until they settle or for 1,000 rounds.
    pub fn belief_propagation(&self) -> Vec<f64> {
        // A message is half the log of its odds, and a belief the bias plus the messages received.
        let (mut beliefs, mut messages) =
            (self.biases.clone(), vec![[0.0; 2]; self.couplings.len()]);
        for _ in 0..1000 {
            let mut largest_change = 0f64;
            for (&(a, b, coupling), both) in self.couplings.iter().zip(&mut messages) {
                for (way, (from, to)) in [(a, b), (b, a)].into_iter().enumerate() {
                    let message =
                        (coupling.tanh() * (beliefs[from] - both[1 - way]).tanh()).atanh();
                    let change = (message - both[way]) / 2.0;
                    both[way] += change;
                    beliefs[to] += change;
                    largest_change = largest_change.max(change.abs());
                }
            }
            if largest_change < 1e-8 {
                break;
            }
        }
        beliefs.iter().map(|belief| chance(2.0 * belief)).collect()
    }

    /// Nodes carry their bias, and edges, which run both ways, their coupling.
    pub fn graph(&self) -> Result<Graph, GraphError> {
        let edges = self.couplings.iter().flat_map(|&(a, b, _)| [(a, b), (b, a)]);
        Graph::new(Topology::new(self.biases.len(), edges)?)
            .with_rows(Level::Nodes, self.biases.iter().map(|&bias| [bias as f32]))?
            .with_rows(Level::Edges, self.couplings.iter().flat_map(|x| [[x.2 as f32]; 2]))
    }

    /// The graph, with the exact marginals as its target.
    pub fn example(&self) -> Result<Example, DataError> {
        let marginals = self.exact_marginals().into_iter().map(|chance| [chance as f32]);
        Example::new(self.graph()?, Level::Nodes, Target::rows(marginals))
    }
}

fn chance(log_odds: f64) -> f64 {
    1.0 / (1.0 + (-log_odds).exp())
}

#[cfg(test)]
mod tests {
    use graphnets_data::Generator;
    use rand::SeedableRng;

    use super::*;

    fn assert_close(found: &[f64], expected: &[f64]) {
        assert!(
            found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-6),
            "{found:?}, not {expected:?}"
        );
    }

    #[test]
    fn the_marginals_follow_the_definition() {
        let field = MarkovField::random(Shape::Wheel, 6, &mut Generator::seed_from_u64(0));
        let weight = |state: usize| {
            let x = |variable: usize| if state >> variable & 1 == 1 { 1.0 } else { -1.0 };
            let singles = field.biases.iter().enumerate().map(|(i, bias)| bias * x(i));
            singles
                .chain(field.couplings.iter().map(|&(a, b, j)| j * x(a) * x(b)))
                .sum::<f64>()
                .exp()
        };
        let total: f64 = (0..64).map(weight).sum();
        let marginal =
            |i: usize| (0..64).filter(|state| state >> i & 1 == 1).map(weight).sum::<f64>() / total;
        assert_close(&field.exact_marginals(), &(0..6).map(marginal).collect::<Vec<_>>());
    }

    #[test]
    fn belief_propagation_is_exact_on_trees() {
        for shape in Shape::TREES {
            let field = MarkovField::random(shape, 12, &mut Generator::seed_from_u64(1));
            assert_close(&field.belief_propagation(), &field.exact_marginals());
        }
    }

    #[test]
    fn the_shapes_have_their_numbers_of_edges() {
        assert_eq!(Shape::TREES.map(|shape| shape.pairs(16).count()), [15; 3]);
        assert_eq!(
            Shape::LOOPY.map(|shape| shape.pairs(16).count()),
            [16, 22, 24, 24, 57, 36, 30, 64, 85, 120]
        );
    }
}
