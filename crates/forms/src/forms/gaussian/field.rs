//! The Gaussian field over a graph: the density of the data, and its derivatives.
//!
//! Every edge is a spring, and so is each entity's tie to 0, of weight σ⁻². The entities are leaves,
//! so they are removed by hand, and what is left is a sparse system over the clusters.

use faer::Mat;

use super::elimination::Elimination;
use super::lanes::{Lanes, LnProduct};
use super::scatter::{Block, Scatter};
use crate::forms::ClusterGraph;

/// Weights come in one order: σ⁻², the entities' edges, and the links.
pub(super) struct Field<'a> {
    pub scatter: &'a Scatter,
    homes: Vec<usize>,
    links: Vec<[usize; 2]>,
    clusters: usize,
    elimination: Elimination,
    state: State,
}

/// The solution for one block.
#[derive(Default)]
struct State {
    /// For each entity, its variance given its cluster, and how far it follows that. Both are 0
    /// where it is observed.
    looseness: Vec<[Lanes; 2]>,
    shares: Vec<Lanes>,
    inverses: Vec<Lanes>,
    /// The clusters' values, given each column.
    means: Vec<Lanes>,
    variances: Vec<Lanes>,
    covariances: Vec<Lanes>,
}

/// For each spring, ∂ ln p / ∂ weight = (slack − strain) / 2.
pub(super) struct Forces {
    /// The variance of its stretch that the data removes, summed over features.
    pub slack: Vec<f64>,
    /// The sum of its squared mean stretches.
    pub strain: Vec<f64>,
}

impl<'a> Field<'a> {
    pub fn new(scatter: &'a Scatter) -> Self {
        let (homes, links, clusters, elimination, state) = Default::default();
        Self { scatter, homes, links, clusters, elimination, state }
    }

    pub fn set_graph(&mut self, graph: &ClusterGraph) {
        self.homes.splice(.., graph.members.iter().map(|member| member.0));
        let links = graph.links.iter().map(|link| link.0);
        if self.clusters != graph.clusters || !links.clone().eq(self.links.iter().copied()) {
            self.clusters = graph.clusters;
            self.links.splice(.., links);
            self.elimination.plan(self.clusters, &self.links);
        }
    }

    /// ln p(D | weights).
    pub fn density(&mut self, weights: &[f64]) -> f64 {
        let scatter = self.scatter;
        with_vectors(
            #[inline(always)]
            || {
                let mut density = scatter.constant;
                for block in &scatter.blocks {
                    density += self.factor(block, weights);
                }
                density
            },
        )
    }

    pub fn density_and_forces(&mut self, weights: &[f64]) -> (f64, Forces) {
        let scatter = self.scatter;
        with_vectors(
            #[inline(always)]
            || {
                let mut forces =
                    Forces { slack: vec![0.0; weights.len()], strain: vec![0.0; weights.len()] };
                let mut density = scatter.constant;
                for block in &scatter.blocks {
                    density += self.factor(block, weights);
                    self.add_forces(block, &mut forces);
                }
                (density, forces)
            },
        )
    }

    /// The lower half of ∂² ln p / ∂weight ∂weight, with 0 for σ⁻².
    pub fn second_derivatives(&mut self, weights: &[f64]) -> Mat<f64> {
        let (scatter, mut sums) = (self.scatter, Mat::zeros(weights.len(), weights.len()));
        with_vectors(
            #[inline(always)]
            || {
                for block in &scatter.blocks {
                    self.factor(block, weights);
                    self.add_second_derivatives(block, &mut sums);
                }
            },
        );
        sums
    }

    /// Gives the block's part of the density, and leaves the means half solved.
    #[inline(always)]
    fn factor(&mut self, block: &Block, weights: &[f64]) -> f64 {
        let State { looseness, shares, inverses, means, .. } = &mut self.state;
        let (tie, (stalks, links)) = (weights[0], weights[1..].split_at(self.homes.len()));
        let (width, mut determinant, mut energy) = (block.width, LnProduct::EMPTY, Lanes::ZERO);
        zeroed(shares, self.elimination.slots);
        zeroed(inverses, self.clusters);
        zeroed(means, self.clusters * width);
        looseness.resize(stalks.len(), [Lanes::ZERO; 2]);
        for (share, &weight) in shares.iter_mut().zip(links) {
            *share = Lanes::ONE * weight;
        }
        for (entity, (&home, &stalk)) in self.homes.iter().zip(stalks).enumerate() {
            let (hidden, held) = (block.hidden[entity], stalk + tie);
            let (seen, variance) = (Lanes::ONE - hidden, hidden * held.recip());
            looseness[entity] = [variance, variance * stalk];
            determinant.times(seen + hidden * held);
            inverses[home] += (seen + variance * tie) * stalk;
            energy += block.squares[entity] * held;
            (Lanes::ONE * stalk)
                .times_into(row(&block.values, entity, width), &mut means[home * width..]);
        }
        self.elimination.factor(shares, inverses, &mut determinant);
        self.elimination.forward(shares, means, width);
        for (cluster, &inverse) in inverses.iter().enumerate() {
            let pull = row(means, cluster, width);
            energy = energy - Lanes::dot(pull, pull) * inverse;
        }
        -0.5 * (block.features * determinant.ln() + energy).sum()
    }

    #[inline(always)]
    fn add_forces(&mut self, block: &Block, forces: &mut Forces) {
        let State { looseness, shares, inverses, means, variances, covariances } = &mut self.state;
        let (width, entities) = (block.width, self.homes.len());
        self.elimination.backward(shares, inverses, means, width);
        zeroed(variances, self.clusters);
        zeroed(covariances, self.elimination.slots);
        self.elimination.invert(shares, inverses, variances, covariances);
        let (mut tie_variance, mut tie_strain) = (Lanes::ZERO, Lanes::ZERO);
        for (entity, (&home, &[own, follows])) in self.homes.iter().zip(&*looseness).enumerate() {
            let (mean, lag) = (row(means, home, width), Lanes::ONE - follows);
            let (square, given) = (Lanes::dot(mean, mean), block.squares[entity]);
            let agreement = Lanes::dot(mean, row(&block.values, entity, width));
            forces.slack[1 + entity] -=
                (block.features * (own + lag * lag * variances[home])).sum();
            forces.strain[1 + entity] += (given - agreement * 2.0 + lag * lag * square).sum();
            tie_variance += own + follows * follows * variances[home];
            tie_strain += given + follows * follows * square;
        }
        forces.slack[0] -= (block.features * tie_variance).sum();
        forces.strain[0] += tie_strain.sum();
        for (link, &[a, b]) in self.links.iter().enumerate() {
            let (variance, mut strain) =
                (variances[a] + variances[b] - covariances[link] * 2.0, Lanes::ZERO);
            for (&a, &b) in row(means, a, width).iter().zip(row(means, b, width)) {
                strain += (a - b) * (a - b);
            }
            forces.slack[1 + entities + link] -= (block.features * variance).sum();
            forces.strain[1 + entities + link] += strain.sum();
        }
    }

    /// For springs whose stretches have the covariance c and the means δ and δ′, each feature adds
    /// c²/2 + c δ δ′.
    #[inline(always)]
    fn add_second_derivatives(&mut self, block: &Block, sums: &mut Mat<f64>) {
        let State { looseness, shares, inverses, means, covariances, variances: along } =
            &mut self.state;
        let (width, clusters, entities) = (block.width, self.clusters, self.homes.len());
        self.elimination.backward(shares, inverses, means, width);
        zeroed(covariances, clusters * clusters);
        covariances.iter_mut().step_by(clusters + 1).for_each(|one| *one = Lanes::ONE);
        self.elimination.forward(shares, covariances, clusters);
        self.elimination.backward(shares, inverses, covariances, clusters);

        // A stretch is a sum over two clusters' values, and for an entity's edge its own value too.
        let stalks = self
            .homes
            .iter()
            .zip(&*looseness)
            .map(|(&home, x)| ([home; 2], [x[1] - 1.0, Lanes::ZERO]));
        let links = self.links.iter().map(|&ends| (ends, [Lanes::ONE, Lanes::ZERO - 1.0]));
        let springs: Vec<_> = stalks.chain(links).collect();
        let mut stretches = block.values.clone();
        stretches.resize(springs.len() * width, Lanes::ZERO);
        for (spring, &(ends, signs)) in springs.iter().enumerate() {
            for (end, sign) in ends.into_iter().zip(signs) {
                sign.times_into(row(means, end, width), &mut stretches[spring * width..]);
            }
        }
        let half = block.features * 0.5;
        for (spring, &(ends, signs)) in springs.iter().enumerate() {
            zeroed(along, clusters);
            for (end, sign) in ends.into_iter().zip(signs) {
                sign.times_into(row(covariances, end, clusters), along);
            }
            let (stretch, sums) =
                (row(&stretches, spring, width), &mut sums.col_as_slice_mut(1 + spring)[1..]);
            for (other, &([a, b], signs)) in springs.iter().enumerate().skip(spring) {
                let mut covariance = signs[0] * along[a] + signs[1] * along[b];
                if other == spring && spring < entities {
                    covariance += looseness[spring][0];
                }
                let together = Lanes::dot(stretch, row(&stretches, other, width));
                sums[other] += (covariance * (half * covariance + together)).sum();
            }
        }
    }
}

/// Runs `work` as compiled for the widest vectors that the processor has.
#[inline(always)]
fn with_vectors<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

#[inline(always)]
fn row(rows: &[Lanes], place: usize, width: usize) -> &[Lanes] {
    &rows[place * width..][..width]
}

#[inline(always)]
fn zeroed(list: &mut Vec<Lanes>, length: usize) {
    list.clear();
    list.resize(length, Lanes::ZERO);
}
