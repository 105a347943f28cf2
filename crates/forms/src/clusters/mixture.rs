//! The mixture's clusters: Gaussian in the columns of numbers, and categorical in the others.
//!
//! With strength c, a share s = c / (1 + c) of each column's variance is expected within clusters.
//! Categories have the prior Dirichlet(c × their shares). For d standardised numbers,
//! Σ ~ InverseWishart(2s I, d + 3) and μ ~ Normal(0, Σ / c).

use std::f64::consts::PI;

use graphnets_data::Generator;
use rand::{RngExt, SeedableRng};

use super::restaurant::Collapsed;
use crate::Measurements;
use crate::climb::dot;
use crate::logs::ln_gamma;
use crate::moments::mean_and_spread;

/// Correlations within a cluster are modelled among at most so many complete columns, and only with
/// five entities for each.
const MOST_JOINT: usize = 20;

/// The data, by groups of columns that are independent within a cluster.
#[derive(Debug, Default)]
pub(super) struct Columns {
    pub gaussians: Vec<GaussianColumns>,
    /// For each item, the categories that it has, each with its column.
    pub words: Vec<Vec<(usize, usize)>>,
    /// The share of each category in its column.
    pub shares: Vec<f64>,
    pub categorical: usize,
}

#[derive(Debug)]
pub(super) struct GaussianColumns {
    pub width: usize,
    /// Row by row. Only a single column can have NaN.
    pub values: Vec<f64>,
    /// The terms of Student's density that depend on the cluster's size alone.
    constants: Vec<f64>,
}

impl Columns {
    /// A column of two values is categorical. One that never varies is left out.
    pub fn new(table: &Measurements) -> Self {
        let mut columns =
            Self { words: vec![Vec::new(); table.entities().len()], ..Self::default() };
        let (mut numbers, mut generator) = (Vec::new(), Generator::seed_from_u64(0));
        for (place, column) in table.cells().col_iter().enumerate() {
            let cells: Vec<f64> = column.iter().map(|cell| cell + 0.0).collect();
            let mut values: Vec<_> = cells.iter().copied().filter(|cell| !cell.is_nan()).collect();
            values.sort_by(f64::total_cmp);
            values.dedup();
            match values.len() {
                0 | 1 => {}
                count if count == 2 || !table.categories(place).is_empty() => {
                    columns.add_categories(&cells, &values)
                }
                _ => numbers.push(standardised(&cells, &values, &mut generator)),
            }
        }
        let (mut joint, mut single): (Vec<_>, Vec<_>) =
            numbers.into_iter().partition(|x| !x.iter().any(|x| x.is_nan()));
        if joint.len() > (table.entities().len() / 5).clamp(4, MOST_JOINT) {
            single.append(&mut joint);
        }
        let groups = single.chunks(1).chain(Some(&joint[..]).filter(|joint| !joint.is_empty()));
        Self { gaussians: groups.map(GaussianColumns::new).collect(), ..columns }
    }

    pub fn as_they_are(table: &Measurements) -> Self {
        let columns: Vec<Vec<_>> =
            table.cells().col_iter().map(|x| x.iter().copied().collect()).collect();
        let words = vec![Vec::new(); table.entities().len()];
        Self { gaussians: vec![GaussianColumns::new(&columns)], words, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.gaussians.is_empty() && self.categorical == 0
    }

    fn add_categories(&mut self, cells: &[f64], values: &[f64]) {
        let (first, known) =
            (self.shares.len(), cells.iter().filter(|cell| !cell.is_nan()).count());
        self.shares.resize(first + values.len(), 0.0);
        for (words, cell) in self.words.iter_mut().zip(cells).filter(|x| !x.1.is_nan()) {
            let word = first + values.partition_point(|value| value < cell);
            words.push((word, self.categorical));
            self.shares[word] += 1.0 / known as f64;
        }
        self.categorical += 1;
    }
}

/// Rounded numbers are spread over what they stand for, or each repeated value would be a cluster.
fn standardised(cells: &[f64], values: &[f64], generator: &mut Generator) -> Vec<f64> {
    let repeats = cells.iter().filter(|cell| !cell.is_nan()).count() > values.len();
    let gaps = values.array_windows().map(|[low, high]| high - low);
    let step = if repeats { gaps.fold(f64::MAX, f64::min) } else { 0.0 };
    let cells: Vec<_> =
        cells.iter().map(|cell| cell + step * generator.random_range(-0.5..0.5)).collect();
    let [mean, spread] = mean_and_spread(cells.iter().copied());
    cells.iter().map(|cell| (cell - mean) / spread).collect()
}

impl GaussianColumns {
    fn new(columns: &[Vec<f64>]) -> Self {
        let (items, width) = (columns[0].len(), columns.len() as f64);
        let constant = |size: usize| {
            let freedom = size as f64 + 4.0;
            ln_gamma((freedom + width) / 2.0) - ln_gamma(freedom / 2.0) - width / 2.0 * PI.ln()
        };
        let values = (0..items).flat_map(|item| columns.iter().map(move |column| column[item]));
        Self {
            width: columns.len(),
            values: values.collect(),
            constants: (0..=items).map(constant).collect(),
        }
    }

    fn of(&self, item: usize) -> Option<&[f64]> {
        Some(&self.values[item * self.width..][..self.width]).filter(|row| !row[0].is_nan())
    }
}

pub(super) struct Mixture<'a> {
    columns: &'a Columns,
    strength: f64,
    clusters: Vec<Cluster>,
}

struct Cluster {
    gaussians: Vec<Gaussian>,
    /// Prior and seen counts of each category, and of each column.
    words: Vec<f64>,
    totals: Vec<f64>,
}

/// The posterior of a mean and a covariance.
struct Gaussian {
    size: usize,
    /// The strength plus the size.
    weight: f64,
    mean: Vec<f64>,
    /// The inverse of the scatter matrix.
    inverse: Vec<f64>,
    /// The terms of the density that change with the members, but not with the newcomer.
    ln_scale: f64,
}

impl Gaussian {
    /// The row less the mean, times the inverse, and their product.
    fn pull(&self, row: &[f64]) -> ([f64; MOST_JOINT], f64) {
        let (mut apart, mut pull, width) = ([0.0; MOST_JOINT], [0.0; MOST_JOINT], row.len());
        (0..width).for_each(|x| apart[x] = row[x] - self.mean[x]);
        (0..width)
            .for_each(|x| pull[x] = dot(&self.inverse[x * width..][..width], &apart[..width]));
        (pull, dot(&pull[..width], &apart[..width]))
    }

    /// By Sherman and Morrison's formula.
    fn shift(&mut self, row: &[f64], sign: f64) {
        let ((pull, distance), weight) = (self.pull(row), self.weight + sign);
        let (share, width) = (sign * self.weight / weight, row.len());
        let growth = 1.0 + share * distance;
        for (entries, along) in self.inverse.chunks_mut(width).zip(pull) {
            entries
                .iter_mut()
                .zip(pull)
                .for_each(|(entry, x)| *entry -= share / growth * along * x);
        }
        self.mean.iter_mut().zip(row).for_each(|(mean, x)| *mean += sign * (x - *mean) / weight);
        let shrinking =
            (weight / (weight + 1.0) / (self.weight / (self.weight + 1.0))).powi(width as i32);
        self.ln_scale += 0.5 * (shrinking / growth).ln();
        (self.weight, self.size) = (weight, self.size.strict_add_signed(sign as isize));
    }
}

impl<'a> Mixture<'a> {
    pub fn new(columns: &'a Columns) -> Self {
        Self { columns, strength: 1.0, clusters: Vec::new() }
    }

    fn cluster(&mut self, number: usize) -> &mut Cluster {
        let (columns, strength) = (self.columns, self.strength);
        let within = strength / (1.0 + strength);
        let gaussian = |&GaussianColumns { width, .. }: &GaussianColumns| Gaussian {
            size: 0,
            weight: strength,
            mean: vec![0.0; width],
            inverse: (0..width * width)
                .map(|x| if x % (width + 1) == 0 { 0.5 / within } else { 0.0 })
                .collect(),
            ln_scale: width as f64 / 2.0 * 0.5_f64.ln(),
        };
        while self.clusters.len() <= number {
            self.clusters.push(Cluster {
                gaussians: columns.gaussians.iter().map(gaussian).collect(),
                words: columns.shares.iter().map(|share| strength * share).collect(),
                totals: vec![strength; columns.categorical],
            });
        }
        &mut self.clusters[number]
    }
}

impl Collapsed for Mixture<'_> {
    fn emptied(&self, strength: f64) -> Self {
        Self { strength, ..Self::new(self.columns) }
    }

    fn gains(
        &mut self,
        item: usize,
        clusters: &[usize],
        _: &[Option<usize>],
        gains: &mut Vec<f64>,
    ) {
        let columns = self.columns;
        gains.clear();
        for &number in clusters {
            let cluster = self.cluster(number);
            let chance =
                |&(word, column): &(usize, usize)| cluster.words[word] / cluster.totals[column];
            let words = columns.words[item].chunks(16);
            let mut gain: f64 =
                words.map(|words| words.iter().map(chance).product::<f64>().ln()).sum();
            for (data, own) in columns.gaussians.iter().zip(&cluster.gaussians) {
                if let Some(row) = data.of(item) {
                    let distance = own.pull(row).1 * own.weight / (own.weight + 1.0);
                    let power = (own.size + data.width + 4) as f64 / 2.0;
                    gain += data.constants[own.size] + own.ln_scale - power * (1.0 + distance).ln();
                }
            }
            gains.push(gain);
        }
    }

    fn shift(&mut self, item: usize, cluster: usize, sign: f64, _: &[Option<usize>]) {
        let (columns, cluster) = (self.columns, self.cluster(cluster));
        for &(word, column) in &columns.words[item] {
            cluster.words[word] += sign;
            cluster.totals[column] += sign;
        }
        for (data, own) in columns.gaussians.iter().zip(&mut cluster.gaussians) {
            data.of(item).into_iter().for_each(|row| own.shift(row, sign));
        }
    }
}
