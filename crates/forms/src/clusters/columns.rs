//! A table as the mixture reads it: standardised numbers, and categories.

use faer::Mat;
use graphnets_data::Generator;
use graphnets_report::first_names;
use rand::{RngExt, SeedableRng};

use super::gaussian::MOST_COLUMNS;
use crate::Measurements;
use crate::moments::{mean_and_spread, rows};

#[derive(Debug, Default)]
pub(super) struct Columns {
    /// For each item, with NaN where one is missing.
    pub numbers: Vec<Vec<f64>>,
    /// For each item, the categories that it has, each with its column.
    pub words: Vec<Vec<(usize, usize)>>,
    /// The share of each category in its column.
    pub shares: Vec<f64>,
    pub categorical: usize,
    pub warnings: Vec<String>,
}

impl Columns {
    /// A column of two values is categorical. One that never varies is left out.
    pub fn new(table: &Measurements) -> Self {
        let items = table.entities().len();
        let mut columns = Self { words: vec![Vec::new(); items], ..Self::default() };
        let (mut numbers, mut generator) = (Vec::new(), Generator::seed_from_u64(0));
        let mut constant = Vec::new();
        for (place, column) in table.cells().col_iter().enumerate() {
            // Adding 0 turns −0 into 0.
            let cells: Vec<f64> = column.iter().map(|cell| cell + 0.0).collect();
            let mut values: Vec<_> = cells.iter().copied().filter(|cell| !cell.is_nan()).collect();
            values.sort_by(f64::total_cmp);
            values.dedup();
            match values.len() {
                0 | 1 => constant.push(table.columns()[place].as_str()),
                count if count == 2 || !table.categories(place).is_empty() => {
                    columns.add_categories(&cells, &values)
                }
                _ => numbers.push(standardised(&cells, &values, &mut generator)),
            }
        }
        if !constant.is_empty() {
            columns.warnings.push(format!(
                "columns with one known value were left out: {}",
                first_names(&constant, 5)
            ));
        }
        // A cluster's covariance needs many entities for each column.
        let (most, mut matrix) = (
            (items / 10).clamp(4, MOST_COLUMNS),
            Mat::from_fn(items, numbers.len(), |row, x| numbers[x][row]),
        );
        if numbers.len() > most {
            matrix = principal_components(&matrix, most.min(items - 1));
            let (all, kept) = (numbers.len(), matrix.ncols());
            columns.warnings.push(format!(
                "the {all} columns of numbers were reduced to {kept} principal components"
            ));
        }
        Self { numbers: rows(matrix.as_ref()), ..columns }
    }

    pub fn as_they_are(table: &Measurements) -> Self {
        Self {
            numbers: rows(table.cells()),
            words: vec![Vec::new(); table.entities().len()],
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.numbers[0].is_empty() && self.categorical == 0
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

/// Those that stand out from the noise, by Gavish and Donoho's rule, but from 1 up to `most`, each
/// with a spread of 1. Missing cells take the values that the components give them.
fn principal_components(matrix: &Mat<f64>, most: usize) -> Mat<f64> {
    let (mut fitted, mut rounds) = (
        Mat::<f64>::zeros(matrix.nrows(), matrix.ncols()),
        if matrix.is_all_finite() { 1 } else { 6 },
    );
    loop {
        let known = |row, x| Some(matrix[(row, x)]).filter(|cell: &f64| !cell.is_nan());
        let filled = Mat::from_fn(matrix.nrows(), matrix.ncols(), |row, x| {
            known(row, x).unwrap_or(fitted[(row, x)])
        });
        let parts = filled.thin_svd().expect("the entries are finite");
        let values = parts.S().column_vector();
        let ratio = values.nrows() as f64 / matrix.nrows().max(matrix.ncols()) as f64;
        let least =
            (((0.56 * ratio - 0.95) * ratio + 1.82) * ratio + 1.43) * values[values.nrows() / 2];
        let above =
            |least: f64| values.iter().filter(|&&x| x > least.max(1e-6 * values[0])).count();
        // The rule needs most directions to be noise. Where it cannot tell, all that fit are kept.
        let unclear = above(least) == 0 || matrix.ncols() <= 2 * most;
        let count = above(if unclear { 0.0 } else { least }).clamp(1, most);
        let directions = parts.V().subcols(0, count);
        rounds -= 1;
        if rounds == 0 {
            return parts.U().subcols(0, count) * (matrix.nrows() as f64).sqrt();
        }
        fitted = &filled * directions * directions.transpose();
    }
}
