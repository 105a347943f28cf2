//! ln P(D | S) for a relation, whose ties should fall between linked clusters.

use std::array::from_fn;
use std::mem::take;

use faer::MatRef;
use foldhash::fast::FixedState;
use hashbrown::HashMap;

use super::search::Likelihood;
use super::structure::Structure;
use super::{ClusterGraph, Form, Hypothesis};
use crate::logs::{ln_beta, ln_gamma, ln_sum};

const STRENGTHS: usize = 10;

/// A number for each strength and each of ten densities. For counts, the upper five are the shares
/// of linked pairs of clusters, and the lower five, mirrored, those of the others.
type Grid = [[f64; STRENGTHS]; 10];

fn grid(entry: impl Fn(f64, f64) -> f64) -> Grid {
    from_fn(|density| {
        from_fn(|power| entry(0.05 + 0.1 * density as f64, 2f64.powi(power as i32 - 4)))
    })
}

/// A square relation without its diagonal.
#[derive(Debug, Clone)]
pub(super) struct Ties {
    ties: Vec<([usize; 2], u64)>,
    missing: Vec<[usize; 2]>,
    binary: bool,
}

impl Ties {
    /// The cells are whole numbers from 0, or NaN.
    pub fn new(cells: MatRef<f64>) -> Self {
        let pairs = (0..cells.nrows()).flat_map(|a| (0..cells.nrows()).map(move |b| [a, b]));
        let cells = pairs.filter(|[a, b]| a != b).map(|[a, b]| ([a, b], cells[(a, b)]));
        let ties: Vec<_> =
            cells.clone().filter(|x| x.1 > 0.0).map(|(pair, x)| (pair, x as u64)).collect();
        let missing = cells.filter(|x| x.1.is_nan()).map(|x| x.0).collect();
        Self { binary: ties.iter().all(|tie| tie.1 == 1), ties, missing }
    }
}

pub(super) struct Relational<'a> {
    data: &'a Ties,
    hypothesis: Hypothesis,
    /// Pairs of clusters with the same sum and size have the same terms, which are computed once.
    places: HashMap<[u64; 2], usize, FixedState>,
    terms: Vec<Grid>,
    /// How often each occurs in the graph at hand, unlinked and linked.
    uses: Vec<[f64; 2]>,
    /// The Dirichlet's normalisers, by the number of linked pairs of entities.
    normalisers: HashMap<u64, Grid, FixedState>,
}

impl<'a> Relational<'a> {
    pub fn new(data: &'a Ties, hypothesis: Hypothesis) -> Self {
        let (places, terms, uses, normalisers) = Default::default();
        Self { data, hypothesis, places, terms, uses, normalisers }
    }

    pub fn of(&mut self, graph: &ClusterGraph) -> f64 {
        let (blocks, mut used) = (self.blocks(graph), Vec::new());
        let (mut pairs, mut total) = ([0; 2], 0);
        for (&[sum, size], linked) in blocks.iter().zip(self.links(graph)) {
            pairs[usize::from(linked)] += size;
            total += sum;
            if size > 0 && (sum > 0 || self.data.binary) {
                let place = self.place([sum, size]);
                used.extend((self.uses[place] == [0.0; 2]).then_some(place));
                self.uses[place][usize::from(linked)] += 1.0;
            }
        }
        let mut sums = [Grid::default(); 2];
        pulp::Arch::new().dispatch(
            #[inline(always)]
            || {
                for place in used {
                    let (terms, uses) =
                        (self.terms[place].as_flattened(), take(&mut self.uses[place]));
                    for (sums, uses) in sums.iter_mut().zip(uses).filter(|x| x.1 > 0.0) {
                        sums.as_flattened_mut()
                            .iter_mut()
                            .zip(terms)
                            .for_each(|(sum, x)| *sum += uses * x);
                    }
                }
            },
        );
        if self.data.binary {
            return of_binary(sums);
        }
        let normaliser = |share: f64, strength: f64| {
            let prior = strength * (share * pairs[1] as f64 + (1.0 - share) * pairs[0] as f64);
            ln_gamma(prior) - ln_gamma(prior + total as f64)
        };
        of_counts(sums, self.normalisers.entry(pairs[1]).or_insert_with(|| grid(normaliser)))
    }

    /// For each pair of clusters, the sum of the ties and the number of known pairs of entities.
    fn blocks(&self, graph: &ClusterGraph) -> Vec<[u64; 2]> {
        let mut sizes = vec![0; graph.clusters];
        graph.members.iter().for_each(|member| sizes[member.0] += 1);
        let mut blocks = Vec::with_capacity(sizes.len() * sizes.len());
        sizes.iter().for_each(|a| blocks.extend(sizes.iter().map(|b| [0, a * b])));
        blocks
            .iter_mut()
            .step_by(graph.clusters + 1)
            .zip(sizes)
            .for_each(|(own, size)| own[1] -= size);
        let block = |[a, b]: [usize; 2]| graph.members[a].0 * graph.clusters + graph.members[b].0;
        self.data.ties.iter().for_each(|&(pair, count)| blocks[block(pair)][0] += count);
        self.data.missing.iter().for_each(|&pair| blocks[block(pair)][1] -= 1);
        blocks
    }

    fn links(&self, graph: &ClusterGraph) -> Vec<bool> {
        let (Hypothesis { form, directed, self_links }, count) = (self.hypothesis, graph.clusters);
        let (mut linked, mut next) =
            (vec![form == Form::Connected; count * count], vec![None; count]);
        for &([from, to], _) in &graph.links {
            linked[from * count + to] = true;
            linked[to * count + from] |= !directed;
            next[from] = Some(to);
        }
        for from in 0..count {
            linked[from * count + from] = self_links == Some(true);
            if form == Form::Order {
                std::iter::successors(next[from], |&to| next[to])
                    .for_each(|to| linked[from * count + to] = true);
            }
        }
        linked
    }

    fn place(&mut self, block: [u64; 2]) -> usize {
        *self.places.entry(block).or_insert_with(|| {
            let [sum, size] = block.map(|count| count as f64);
            self.terms.push(grid(|density, strength| {
                let (yes, no) = (density * strength, (1.0 - density) * strength);
                match self.data.binary {
                    true => ln_beta(yes + sum, no + size - sum) - ln_beta(yes, no),
                    false => ln_gamma(size * yes + sum) - ln_gamma(size * yes) - sum * size.ln(),
                }
            }));
            self.uses.push([0.0; 2]);
            self.terms.len() - 1
        })
    }
}

/// The mean over the 55 pairs of densities in which linked clusters have no fewer ties.
fn of_binary(sums: [Grid; 2]) -> f64 {
    let [apart, linked] = sums.map(|sums| sums.map(ln_sum));
    let pairs = (0..10).flat_map(|high| (0..=high).map(move |low| apart[low] + linked[high]));
    ln_sum(pairs) - (55.0 * (STRENGTHS * STRENGTHS) as f64).ln()
}

/// A Dirichlet-multinomial, in the mean over five shares and the strengths.
fn of_counts([apart, linked]: [Grid; 2], normalisers: &Grid) -> f64 {
    let terms: [_; 5 * STRENGTHS] = from_fn(|place| {
        let (share, power) = (5 + place / STRENGTHS, place % STRENGTHS);
        apart[9 - share][power] + linked[share][power] + normalisers[share][power]
    });
    ln_sum(terms) - (terms.len() as f64).ln()
}

impl Likelihood for Relational<'_> {
    fn finalists(&self) -> usize {
        1
    }

    fn glance(&mut self, structure: &Structure) -> f64 {
        self.of(&structure.graph(self.hypothesis.directed))
    }

    fn fit(&mut self, structure: &mut Structure, _: f64) -> f64 {
        self.glance(structure)
    }
}
