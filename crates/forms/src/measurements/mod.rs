//! A table of entities and what is known of them.

mod read;

use std::collections::{HashMap, HashSet};

use faer::{Mat, MatRef};
use graphnets_report::first_names;

pub(crate) use read::{column_named, is_header};

use crate::StructureError;
use crate::moments::{mean, mean_and_spread, range};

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

    /// As numbers, for a model that gives all columns one scale. If they clearly have units of their
    /// own, each is standardised, and a warning says so.
    pub(crate) fn on_one_scale(&self) -> (Self, Option<String>) {
        let mut table = self.as_numbers();
        let columns = || table.cells.col_iter().map(|column| column.iter().copied());
        let mut widths: Vec<_> =
            columns().map(range).map(|[low, high]| high - low).filter(|&x| x > 0.0).collect();
        widths.sort_by(f64::total_cmp);
        let Some(&widest) = widths.last() else { return (table, None) };
        let (usual, [lowest, highest]) =
            (widths[(widths.len() - 1) / 2], range(columns().map(mean)));
        if widest <= 20.0 * usual && highest - lowest <= 50.0 * usual {
            return (table, None);
        }
        for column in table.cells.col_iter_mut() {
            let [centre, spread] = mean_and_spread(column.as_ref().iter().copied());
            column.iter_mut().for_each(|cell| {
                *cell = (*cell - centre) / spread.max(1e-12 * centre.abs()).max(1e-300)
            });
        }
        (table, Some("the columns have very different scales, so each was standardised".into()))
    }

    /// Whether most columns are named as the entities are, as in a table of similarities.
    pub fn is_pairwise(&self) -> bool {
        let entities: HashSet<_> = self.entities.iter().map(|name| name.to_lowercase()).collect();
        let shared = self.columns.iter().filter(|x| entities.contains(&x.to_lowercase())).count();
        let (rows, columns) = self.cells.shape();
        let named = self.entities != numbered(rows) || self.columns != numbered(columns);
        2 * shared > rows.max(columns) && (named || rows == columns)
    }

    /// The same table with its columns in the order of its rows, matched by name in any case.
    pub(crate) fn squared(&self) -> Result<Self, StructureError> {
        let (rows, columns) = self.cells.shape();
        self.check_numbers()?;
        let (unnamed_rows, unnamed_columns) =
            (self.entities == numbered(rows), self.columns == numbered(columns));
        if rows == columns
            && (self.entities == self.columns
                || (unnamed_rows || unnamed_columns) && !self.is_pairwise())
        {
            let names = if unnamed_rows { &self.columns } else { &self.entities };
            return Ok(Self { entities: names.clone(), columns: names.clone(), ..self.clone() });
        }
        let mut places: HashMap<_, _> =
            self.columns.iter().map(|x| x.to_lowercase()).zip(0..).collect();
        let order: Vec<_> =
            self.entities.iter().map(|name| places.remove(&name.to_lowercase())).collect();
        let lacking: Vec<_> =
            self.entities.iter().zip(&order).filter(|x| x.1.is_none()).map(|x| &**x.0).collect();
        if rows != columns || !lacking.is_empty() {
            let lacking = if lacking.is_empty() {
                String::new()
            } else {
                format!(", and no column for {}", first_names(&lacking, 5))
            };
            return Err(StructureError::Unsuitable(format!(
                "the table needs a row and a column for each entity, but has {rows} rows and {columns} columns{lacking}"
            )));
        }
        let order: Vec<usize> = order.into_iter().flatten().collect();
        let cells = Mat::from_fn(rows, rows, |row, column| self.cells[(row, order[column])]);
        Ok(Self { columns: self.entities.clone(), cells, ..self.clone() })
    }

    pub(crate) fn transposed(&self) -> Self {
        let (entities, columns) = (self.columns.clone(), self.entities.clone());
        Self { entities, columns, ..Self::from_cells(self.cells.transpose().to_owned()) }
    }

    /// Refuses what is no relation.
    pub(crate) fn check_counts(&self) -> Result<(), StructureError> {
        self.check_numbers()?;
        let is_odd =
            |cell: f64| !cell.is_nan() && (!(0.0..=1e9).contains(&cell) || cell.fract() != 0.0);
        for (row, entity) in self.cells.row_iter().zip(&self.entities) {
            if let Some((cell, column)) = row.iter().zip(&self.columns).find(|x| is_odd(*x.0)) {
                return Err(StructureError::Unsuitable(format!(
                    "`{entity}` has {cell} in the column `{column}`, but a relation needs 0 and 1, or counts up to 10⁹"
                )));
            }
        }
        Ok(())
    }

    fn check_numbers(&self) -> Result<(), StructureError> {
        let Some(text) = self.categories.iter().position(|words| !words.is_empty()) else {
            return Ok(());
        };
        Err(StructureError::Unsuitable(format!(
            "the column `{}` has text, but needs numbers",
            self.columns[text]
        )))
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
