//! The infinite relational model: each pair of clusters has a rate of ties of its own.
//!
//! With strength c and the mean p of all cells, a chance of a tie has the prior Beta(20c p, 20c (1 − p)),
//! and a rate of counts Gamma(20c, 20c / p).

use faer::MatRef;

use super::restaurant::Collapsed;
use crate::logs::RisingGamma;
use crate::moments::mean;

/// Puts the strengths that suit blocks where those that suit mixtures are.
pub(super) const STRENGTH_FACTOR: f64 = 20.0;

/// The sum of some cells, and their number.
type Tally = [f64; 2];

/// The cells that a relation's items take part in.
#[derive(Debug)]
pub(super) struct Cells {
    /// For each item and as sender or receiver, the others with whom its cell is not 0.
    others: Vec<[Vec<(usize, f64)>; 2]>,
    /// The first item that is a column, unless the rows are the columns.
    first_column: Option<usize>,
    mean: f64,
    binary: bool,
}

impl Cells {
    /// Whole numbers from 0, or NaN. The diagonal of a square relation is not read.
    pub fn new(cells: MatRef<f64>, square: bool) -> Self {
        let (rows, columns) = cells.shape();
        let first = if square { 0 } else { rows };
        let pairs = (0..rows)
            .flat_map(|a| (0..columns).map(move |b| (a, b)))
            .filter(|(a, b)| !square || a != b);
        let mut others = vec![[Vec::new(), Vec::new()]; first + columns];
        for (a, b) in pairs.clone().filter(|&pair| cells[pair] != 0.0) {
            others[a][0].push((first + b, cells[(a, b)]));
            others[first + b][1].push((a, cells[(a, b)]));
        }
        let values = pairs.map(|pair| cells[pair]);
        let binary = !values.clone().any(|cell| cell > 1.0);
        Self { others, first_column: (!square).then_some(rows), mean: mean(values), binary }
    }

    pub fn varies(&self) -> bool {
        self.mean > 0.0 && (!self.binary || self.mean < 1.0)
    }

    /// Whether an item sends, and whether it receives.
    fn roles(&self, item: usize) -> [bool; 2] {
        self.first_column.map_or([true; 2], |first| [item < first, item >= first])
    }
}

pub(super) struct Blocks<'a> {
    cells: &'a Cells,
    prior: [f64; 2],
    /// From each of the prior's two numbers, and from their sum.
    gammas: [RisingGamma; 3],
    /// By sender and receiver, with the likelihood of each.
    blocks: Vec<Vec<(Tally, f64)>>,
    /// The senders and the receivers in each cluster.
    sizes: Vec<[f64; 2]>,
    /// What one item sends to each cluster, and receives from it.
    profile: Vec<[Tally; 2]>,
}

impl<'a> Blocks<'a> {
    pub fn new(cells: &'a Cells, strength: f64) -> Self {
        let shares = [[1.0, cells.mean.recip()], [cells.mean, 1.0 - cells.mean]];
        let prior @ [a, b] =
            shares[usize::from(cells.binary)].map(|x| STRENGTH_FACTOR * strength * x);
        let (gammas, (blocks, sizes, profile)) =
            ([a, b, a + b].map(RisingGamma::new), Default::default());
        Self { cells, prior, gammas, blocks, sizes, profile }
    }

    /// Up to terms that no partition changes.
    fn likelihood(&self, [sum, count]: Tally) -> f64 {
        let ([a, b], [ties, zeros, all]) = (self.prior, &self.gammas);
        match self.cells.binary {
            true => ties.at(sum) + zeros.at(count - sum) - all.at(count),
            false => ties.at(sum) - (a + sum) * (b + count).ln(),
        }
    }

    fn make_profile(&mut self, item: usize, highest: usize, labels: &[Option<usize>]) {
        if highest >= self.sizes.len() {
            let empty = ([0.0; 2], self.likelihood([0.0; 2]));
            self.sizes.resize(highest + 1, [0.0; 2]);
            self.blocks.resize(highest + 1, Vec::new());
            self.blocks.iter_mut().for_each(|row| row.resize(highest + 1, empty));
        }
        let roles = self.cells.roles(item);
        let zeros = |sizes: &[f64; 2]| {
            [0, 1].map(|role| [0.0, if roles[role] { sizes[1 - role] } else { 0.0 }])
        };
        self.profile.splice(.., self.sizes.iter().map(zeros));
        for (role, others) in self.cells.others[item].iter().enumerate() {
            for (cluster, cell) in
                others.iter().filter_map(|&(other, cell)| Some((labels[other]?, cell)))
            {
                let tally = &mut self.profile[cluster][role];
                if cell.is_nan() { tally[1] -= 1.0 } else { tally[0] += cell }
            }
        }
    }

    /// The blocks that the profile adds to, if its item is in this cluster.
    fn changes(&self, cluster: usize) -> impl Iterator<Item = ([usize; 2], Tally)> {
        let both = self.profile.iter().enumerate().flat_map(move |(other, &[sent, received])| {
            match other == cluster {
                true => {
                    [([other; 2], [0, 1].map(|x| sent[x] + received[x])), ([other; 2], [0.0; 2])]
                }
                false => [([cluster, other], sent), ([other, cluster], received)],
            }
        });
        both.filter(|(_, tally)| tally[1] > 0.0)
    }
}

impl Collapsed for Blocks<'_> {
    fn emptied(&self, strength: f64) -> Self {
        Self::new(self.cells, strength)
    }

    fn gains(
        &mut self,
        item: usize,
        clusters: &[usize],
        labels: &[Option<usize>],
        gains: &mut Vec<f64>,
    ) {
        self.make_profile(item, clusters.iter().copied().max().unwrap_or(0), labels);
        let gain = |([from, to], more): ([usize; 2], Tally)| {
            let (tally, before) = self.blocks[from][to];
            self.likelihood([tally[0] + more[0], tally[1] + more[1]]) - before
        };
        gains.splice(.., clusters.iter().map(|&cluster| self.changes(cluster).map(gain).sum()));
    }

    fn shift(&mut self, item: usize, cluster: usize, sign: f64, labels: &[Option<usize>]) {
        let roles = self.cells.roles(item).map(f64::from);
        if sign < 0.0 {
            (0..2).for_each(|role| self.sizes[cluster][role] -= roles[role]);
        }
        self.make_profile(item, cluster, labels);
        for ([from, to], more) in self.changes(cluster).collect::<Vec<_>>() {
            let tally = [0, 1].map(|x| self.blocks[from][to].0[x] + sign * more[x]);
            self.blocks[from][to] = (tally, self.likelihood(tally));
        }
        if sign > 0.0 {
            (0..2).for_each(|role| self.sizes[cluster][role] += roles[role]);
        }
    }
}
