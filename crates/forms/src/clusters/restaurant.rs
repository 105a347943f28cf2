//! A sampler of partitions under the Chinese restaurant process, for any model whose clusters'
//! parameters are integrated out.

use std::ops::{Range, RangeInclusive};

use graphnets_data::Generator;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::logs::{accepts, draw, ln_gamma, ln_sum};
use crate::sampling::nudge;

/// The logarithm of the strength is uniform here. Stronger priors would allow clusters that are
/// all alike, which the data could never rule out.
pub(crate) const LN_STRENGTHS: RangeInclusive<f64> = -7.0..=0.0;
const SPLITS_AND_MERGES: usize = 2;

/// What the items in each cluster have shown. An item without a cluster counts as unseen.
pub(super) trait Collapsed: Sized {
    /// The same data with no item placed. A higher strength expects the clusters to be more alike.
    fn emptied(&self, strength: f64) -> Self;

    /// ln p(the item | the items that are placed), if it joined each of these clusters.
    fn gains(
        &mut self,
        item: usize,
        clusters: &[usize],
        labels: &[Option<usize>],
        gains: &mut Vec<f64>,
    );

    /// Adds an item to a cluster, or with `sign` −1 takes it out. Its own label is `None` meanwhile.
    fn shift(&mut self, item: usize, cluster: usize, sign: f64, labels: &[Option<usize>]);

    /// A model that samples missing values drops an item's here, so that they hold it in no cluster.
    fn forget_gaps(&mut self, _item: usize) {}

    /// And draws them again here, before the item joins this cluster.
    fn fill_gaps(&mut self, _item: usize, _cluster: usize, _: &mut Generator) {}
}

pub(super) struct Restaurant<Model> {
    model: Model,
    labels: Vec<Option<usize>>,
    /// The size of each cluster, which may be 0, and its side.
    clusters: Vec<(usize, usize)>,
    /// Items of two sides, such as rows and columns, never share a cluster. Each has its own α,
    /// whose prior is exponential with mean 1.
    sides: Vec<(Range<usize>, f64)>,
    ln_strength: f64,
    gains: Vec<f64>,
}

impl<Model: Collapsed> Restaurant<Model> {
    /// Seats the items one by one, under the strongest prior. Broad clusters are easily split, but
    /// many small ones hold each other in place.
    pub fn new(model: &Model, sides: &[Range<usize>], generator: &mut Generator) -> Self {
        let (items, ln_strength) = (sides.iter().map(Range::len).sum(), *LN_STRENGTHS.end());
        let mut restaurant = Self {
            model: model.emptied(ln_strength.exp()),
            labels: vec![None; items],
            clusters: Vec::new(),
            sides: sides.iter().map(|side| (side.clone(), 1.0)).collect(),
            ln_strength,
            gains: Vec::new(),
        };
        restaurant.reseat_all(generator);
        restaurant
    }

    /// Clusters are numbered in the order of their first items.
    pub fn partition(&self) -> Vec<usize> {
        super::renumbered(self.labels.iter().flatten().copied())
    }

    pub fn sweep(&mut self, generator: &mut Generator) {
        self.reseat_all(generator);
        for side in 0..self.sides.len() {
            (0..SPLITS_AND_MERGES).for_each(|_| self.split_or_merge(side, generator));
            self.resample_concentration(side, generator);
        }
        self.resample_strength(generator);
    }

    /// Gibbs sampling.
    fn reseat_all(&mut self, generator: &mut Generator) {
        let (mut items, mut choices): (Vec<_>, _) = ((0..self.labels.len()).collect(), Vec::new());
        items.shuffle(generator);
        for item in items {
            let side =
                self.sides.iter().position(|side| side.0.contains(&item)).expect("it has one");
            self.unseat(item);
            self.model.forget_gaps(item);
            choices.splice(.., self.occupied(side));
            choices.push(self.empty_cluster(side, None));
            self.model.gains(item, &choices, &self.labels, &mut self.gains);
            for (gain, &cluster) in self.gains.iter_mut().zip(&choices) {
                let size = self.clusters[cluster].0;
                *gain += if size == 0 { self.sides[side].1 } else { size as f64 }.ln();
            }
            let cluster = choices[draw(&self.gains, generator)];
            self.model.fill_gaps(item, cluster, generator);
            self.seat(item, cluster);
        }
    }

    /// Dahl's move: two items' clusters merge, or their cluster is dealt out between them.
    fn split_or_merge(&mut self, side: usize, generator: &mut Generator) {
        let (items, concentration) = self.sides[side].clone();
        let pair = [(); 2].map(|()| generator.random_range(items.clone()));
        if pair[0] == pair[1] {
            return;
        }
        let (before, [first, second]) =
            (self.labels.clone(), pair.map(|x| self.labels[x].expect("all are seated")));
        let mut members: Vec<_> = items
            .filter(|x| !pair.contains(x) && [Some(first), Some(second)].contains(&before[*x]))
            .collect();
        members.shuffle(generator);
        members.splice(..0, pair);
        let (splitting, unseat_all) =
            (first == second, |all: &mut Self| members.iter().for_each(|&x| all.unseat(x)));

        unseat_all(self);
        let merged: f64 = members.iter().map(|&item| self.seat_for_gain(item, first)).sum();
        unseat_all(self);
        let halves =
            [first, if splitting { self.empty_cluster(side, Some(first)) } else { second }];
        // The posterior of the split over the chance of proposing it, in which all but the sums cancel.
        let mut split = concentration.ln()
            + self.seat_for_gain(pair[0], halves[0])
            + self.seat_for_gain(pair[1], halves[1]);
        for &item in &members[2..] {
            self.model.gains(item, &halves, &self.labels, &mut self.gains);
            let weights =
                [0, 1].map(|half| self.gains[half] + (self.clusters[halves[half]].0 as f64).ln());
            let half = if splitting {
                draw(&weights, generator)
            } else {
                usize::from(before[item] == Some(second))
            };
            split += ln_sum(weights);
            self.seat(item, halves[half]);
        }
        let odds = split - merged - ln_gamma(members.len() as f64);
        if accepts(if splitting { odds } else { -odds }, generator) != splitting {
            unseat_all(self);
            members.iter().for_each(|&item| self.seat(item, first));
        }
    }

    fn resample_concentration(&mut self, side: usize, generator: &mut Generator) {
        let (clusters, (items, alpha)) =
            (self.occupied(side).count() as f64, &mut self.sides[side]);
        let density =
            |x: f64| (clusters + 1.0) * x.ln() - x + ln_gamma(x) - ln_gamma(x + items.len() as f64);
        let proposed = *alpha * generator.random_range(-1.0..1.0_f64).exp();
        if accepts(density(proposed) - density(*alpha), generator) {
            *alpha = proposed;
        }
    }

    /// Filling the model again also clears its rounding errors.
    fn resample_strength(&mut self, generator: &mut Generator) {
        let proposed = self.ln_strength + nudge(generator);
        if LN_STRENGTHS.contains(&proposed) {
            let [(old, kept), (new, changed)] =
                [self.ln_strength, proposed].map(|x| self.refilled(x));
            (self.ln_strength, self.model) = if accepts(new - old, generator) {
                (proposed, changed)
            } else {
                (self.ln_strength, kept)
            };
        }
    }

    /// The likelihood of the partition, and the model that holds it.
    fn refilled(&mut self, ln_strength: f64) -> (f64, Model) {
        let (mut model, mut labels, mut likelihood) =
            (self.model.emptied(ln_strength.exp()), vec![None; self.labels.len()], 0.0);
        for (item, &cluster) in self.labels.iter().flatten().enumerate() {
            model.gains(item, &[cluster], &labels, &mut self.gains);
            model.shift(item, cluster, 1.0, &labels);
            (labels[item], likelihood) = (Some(cluster), likelihood + self.gains[0]);
        }
        (likelihood, model)
    }

    fn occupied(&self, side: usize) -> impl Iterator<Item = usize> {
        (0..self.clusters.len())
            .filter(move |&x| self.clusters[x].0 > 0 && self.clusters[x].1 == side)
    }

    fn empty_cluster(&mut self, side: usize, but: Option<usize>) -> usize {
        let free =
            (0..self.clusters.len()).find(|&x| self.clusters[x] == (0, side) && Some(x) != but);
        free.unwrap_or_else(|| {
            self.clusters.push((0, side));
            self.clusters.len() - 1
        })
    }

    fn seat_for_gain(&mut self, item: usize, cluster: usize) -> f64 {
        self.model.gains(item, &[cluster], &self.labels, &mut self.gains);
        self.seat(item, cluster);
        self.gains[0]
    }

    fn seat(&mut self, item: usize, cluster: usize) {
        self.model.shift(item, cluster, 1.0, &self.labels);
        self.clusters[cluster].0 += 1;
        self.labels[item] = Some(cluster);
    }

    fn unseat(&mut self, item: usize) {
        if let Some(cluster) = self.labels[item].take() {
            self.clusters[cluster].0 -= 1;
            self.model.shift(item, cluster, -1.0, &self.labels);
        }
    }
}
