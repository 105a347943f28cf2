//! A table of entities and what is known of them.

mod columns;
mod read;
mod square;

use faer::{Mat, MatRef};
use graphnets_report::{Report, first_names};

pub(crate) use columns::{column_named, headings, open, used_columns};
pub use read::TableLayout;

use crate::StructureError;
use crate::moments::{mean_and_spread, range};

pub(crate) const STANDARDISED: &str =
    "the columns have very different scales, so each was standardised";

/// A named row for each entity, and named columns of numbers or categories. NaN is missing.
#[derive(Debug, Clone)]
pub struct Measurements {
    entities: Vec<String>,
    columns: Vec<String>,
    /// For a column of text, the words that its cells number.
    categories: Vec<Vec<String>>,
    cells: Mat<f64>,
}

impl Measurements {
    /// Rows of numbers. Entities and columns are named 1, 2 and so on.
    pub fn from_rows(rows: &[impl AsRef<[f64]>]) -> Result<Self, StructureError> {
        let width = rows.first().map_or(0, |row| row.as_ref().len());
        for (row, number) in rows.iter().map(AsRef::as_ref).zip(1..) {
            if row.len() != width {
                let cause = format!("row {number} has {} cells, but row 1 has {width}", row.len());
                return Err(StructureError::Unsuitable(cause));
            } else if row.iter().any(|&cell| (cell as f32).is_infinite()) {
                let cause = format!("row {number} has a cell that is too large for a 32-bit float");
                return Err(StructureError::Unsuitable(cause));
            }
        }
        Ok(Self::from_cells(Mat::from_fn(rows.len(), width, |row, x| rows[row].as_ref()[x])))
    }

    pub(crate) fn from_cells(cells: Mat<f64>) -> Self {
        let [entities, columns] = [cells.nrows(), cells.ncols()].map(numbered);
        Self { entities, categories: vec![Vec::new(); columns.len()], columns, cells }
    }

    /// Names the entities and the columns. Those of a square table should be the same.
    pub fn with_names(
        self,
        entities: impl IntoIterator<Item = impl Into<String>>,
        columns: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self, StructureError> {
        let entities: Vec<_> = entities.into_iter().map(Into::into).collect();
        let columns: Vec<_> = columns.into_iter().map(Into::into).collect();
        let (given, wanted) = ((entities.len(), columns.len()), self.cells.shape());
        if given != wanted {
            let cause = format!("there are names for {given:?} rows and columns, not {wanted:?}");
            return Err(StructureError::Unsuitable(cause));
        }
        Ok(Self { entities, columns, ..self })
    }

    /// The names of the rows.
    pub fn entities(&self) -> &[String] {
        &self.entities
    }

    /// The names of the columns.
    pub fn columns(&self) -> &[String] {
        &self.columns
    }

    /// The number in a cell, or the number of its category in alphabetical order.
    pub fn cell(&self, entity: usize, column: usize) -> f64 {
        self.cells[(entity, column)]
    }

    pub(crate) fn cells(&self) -> MatRef<'_, f64> {
        self.cells.as_ref()
    }

    /// It is empty for a column of numbers.
    pub(crate) fn categories(&self, column: usize) -> &[String] {
        &self.categories[column]
    }

    /// A column of 0 and 1 for each category, or one in all where there are two.
    pub(crate) fn as_numbers(&self) -> Self {
        let mut sources = Vec::new();
        for (column, (name, words)) in self.columns.iter().zip(&self.categories).enumerate() {
            sources.extend(words.is_empty().then(|| (name.clone(), column, None)));
            let kept = words.iter().zip(0..).skip(usize::from(words.len() == 2));
            sources.extend(kept.map(|(word, x)| (format!("{name}={word}"), column, Some(x))));
        }
        let cells = Mat::from_fn(self.entities.len(), sources.len(), |row, place| {
            let (cell, wanted) = (self.cells[(row, sources[place].1)], sources[place].2);
            wanted.filter(|_| !cell.is_nan()).map_or(cell, |x| f64::from(cell == f64::from(x)))
        });
        let columns = sources.into_iter().map(|source| source.0).collect();
        Self { entities: self.entities.clone(), columns, ..Self::from_cells(cells) }
    }

    /// For a model that gives all columns one scale: each standardised, if they clearly have units
    /// of their own.
    pub(crate) fn standardised_if_unequal(&self) -> Option<Self> {
        let ranges = self.cells.col_iter().map(|column| range(column.iter().copied()));
        let mut widths: Vec<_> =
            ranges.map(|[low, high]| high - low).filter(|&x| x > 0.0).collect();
        widths.sort_by(f64::total_cmp);
        (*widths.last()? > 20.0 * widths[(widths.len() - 1) / 2]).then(|| {
            let mut table = self.clone();
            for column in table.cells.col_iter_mut() {
                let [centre, spread] = mean_and_spread(column.as_ref().iter().copied());
                let spread = if spread > 1e-12 * centre.abs() { spread } else { f64::INFINITY };
                column.iter_mut().for_each(|cell| *cell = (*cell - centre) / spread);
            }
            table
        })
    }

    /// Says how the table was read, and what else the user should know.
    pub(crate) fn describe(&self, report: &mut Report, warnings: &[String]) {
        report
            .line("entities", first_names(&self.entities, 3))
            .line("columns", first_names(&self.columns, 3));
        warnings.iter().for_each(|warning| _ = report.warning(warning));
    }

    pub(crate) fn transposed(&self) -> Self {
        let (entities, columns) = (self.columns.clone(), self.entities.clone());
        Self { entities, columns, ..Self::from_cells(self.cells.transpose().to_owned()) }
    }

    /// Refuses an entity of which nothing is known.
    pub(crate) fn check_rows(&self) -> Result<(), StructureError> {
        match self.cells.row_iter().position(|row| row.iter().all(|cell| cell.is_nan())) {
            Some(row) => Err(StructureError::Unsuitable(format!(
                "`{}` has no values; remove its row",
                self.entities[row]
            ))),
            None => Ok(()),
        }
    }
}

fn numbered(count: usize) -> Vec<String> {
    (1..=count).map(|number| number.to_string()).collect()
}
