//! The mixture's clusters: Gaussian in the columns of numbers, and categorical in the others.
//!
//! With strength c, categories have the prior Dirichlet(c × their shares).

use std::sync::Arc;

use graphnets_data::Generator;

use super::columns::Columns;
use super::gaussian::Gaussian;
use super::restaurant::Collapsed;

pub(super) struct Mixture<'a> {
    columns: &'a Columns,
    /// The numbers, with a sample in each gap of an item that is placed.
    filled: Arc<Vec<Vec<f64>>>,
    strength: f64,
    clusters: Vec<Cluster>,
}

struct Cluster {
    gaussian: Gaussian,
    /// Prior and seen counts of each category, and of each column.
    words: Vec<f64>,
    totals: Vec<f64>,
}

impl<'a> Mixture<'a> {
    pub fn new(columns: &'a Columns) -> Self {
        Self {
            columns,
            filled: columns.numbers.clone().into(),
            strength: 1.0,
            clusters: Vec::new(),
        }
    }

    fn make_room(&mut self, cluster: usize) {
        let (columns, strength) = (self.columns, self.strength);
        self.clusters.resize_with(self.clusters.len().max(cluster + 1), || Cluster {
            gaussian: Gaussian::new(columns.numbers[0].len(), strength),
            words: columns.shares.iter().map(|share| strength * share).collect(),
            totals: vec![strength; columns.categorical],
        });
    }

    fn has_gaps(&self, item: usize) -> bool {
        self.columns.numbers[item].iter().any(|cell| cell.is_nan())
    }
}

impl Collapsed for Mixture<'_> {
    fn emptied(&self, strength: f64) -> Self {
        Self {
            columns: self.columns,
            filled: Arc::clone(&self.filled),
            strength,
            clusters: Vec::new(),
        }
    }

    fn gains(
        &mut self,
        item: usize,
        clusters: &[usize],
        _: &[Option<usize>],
        gains: &mut Vec<f64>,
    ) {
        self.make_room(clusters.iter().copied().max().unwrap_or(0));
        let (row, words) = (&self.filled[item], &self.columns.words[item]);
        let density = if row.iter().any(|x| x.is_nan()) {
            Gaussian::ln_partial_density
        } else {
            Gaussian::ln_density
        };
        gains.clear();
        for cluster in clusters.iter().map(|&number| &self.clusters[number]) {
            let chance =
                |&(word, column): &(usize, usize)| cluster.words[word] / cluster.totals[column];
            let of_words =
                words.chunks(16).map(|words| words.iter().map(chance).product::<f64>().ln());
            gains.push(of_words.sum::<f64>() + density(&cluster.gaussian, row));
        }
    }

    fn shift(&mut self, item: usize, cluster: usize, sign: f64, _: &[Option<usize>]) {
        self.make_room(cluster);
        let cluster = &mut self.clusters[cluster];
        for &(word, column) in &self.columns.words[item] {
            cluster.words[word] += sign;
            cluster.totals[column] += sign;
        }
        cluster.gaussian.shift(&self.filled[item], sign);
    }

    fn forget_gaps(&mut self, item: usize) {
        if self.has_gaps(item) {
            Arc::make_mut(&mut self.filled)[item].clone_from(&self.columns.numbers[item]);
        }
    }

    fn fill_gaps(&mut self, item: usize, cluster: usize, generator: &mut Generator) {
        if self.has_gaps(item) {
            let row = self.clusters[cluster].gaussian.completed(&self.filled[item], generator);
            Arc::make_mut(&mut self.filled)[item] = row;
        }
    }
}
