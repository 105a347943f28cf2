//! Tables whose columns are their entities: similarities and relations.

use std::collections::{HashMap, HashSet};

use faer::Mat;
use graphnets_report::first_names;

use super::Measurements;
use crate::StructureError;

impl Measurements {
    /// Whether the columns seem to be the entities: most have their names, or the table is square
    /// and either symmetric or without names on one side.
    pub fn is_pairwise(&self) -> bool {
        let (rows, columns) = self.cells.shape();
        let entities: HashSet<_> = self.entities.iter().map(|name| name.to_lowercase()).collect();
        let shared = self.columns.iter().filter(|x| entities.contains(&x.to_lowercase())).count();
        (2 * shared > rows.max(columns) && !counts(&self.entities)) || self.pairs_by_place()
    }

    fn pairs_by_place(&self) -> bool {
        let (cells, size) = (&self.cells, self.entities.len());
        let differs = |a, b| (cells[(a, b)] - cells[(b, a)]).abs() > 0.0;
        size == self.columns.len()
            && (counts(&self.entities)
                || counts(&self.columns)
                || !(0..size).any(|a| (0..a).any(|b| differs(a, b))))
    }

    /// The same table with its columns in the order of its rows, matched by name in any case.
    pub(crate) fn squared(&self) -> Result<Self, StructureError> {
        self.check_numbers()?;
        let (rows, columns) = self.cells.shape();
        let mut places: HashMap<_, _> =
            self.columns.iter().map(|x| x.to_lowercase()).zip(0..).collect();
        let order: Vec<_> =
            self.entities.iter().map(|name| places.remove(&name.to_lowercase())).collect();
        let lacking: Vec<_> =
            self.entities.iter().zip(&order).filter(|x| x.1.is_none()).map(|x| &**x.0).collect();
        let by_place =
            self.entities == self.columns || (!lacking.is_empty() && self.pairs_by_place());
        if rows != columns || !(by_place || lacking.is_empty()) {
            let lacking = if lacking.is_empty() {
                String::new()
            } else {
                format!(", and no column for {}", first_names(&lacking, 5))
            };
            return Err(StructureError::Unsuitable(format!(
                "the table needs a row and a column for each entity, but has {rows} rows and {columns} columns{lacking}"
            )));
        }
        let source = |column: usize| order[column].filter(|_| !by_place).unwrap_or(column);
        let cells = Mat::from_fn(rows, rows, |row, column| self.cells[(row, source(column))]);
        let names = if by_place && counts(&self.entities) { &self.columns } else { &self.entities };
        Ok(Self { entities: names.clone(), columns: names.clone(), cells, ..self.clone() })
    }

    /// Refuses what is no relation.
    pub(crate) fn check_counts(&self) -> Result<(), StructureError> {
        self.check_numbers()?;
        let is_odd =
            |cell: f64| !cell.is_nan() && (!(0.0..=1e9).contains(&cell) || cell.fract() != 0.0);
        let (square, mut zeros, mut blanks) = (self.entities == self.columns, 0, 0);
        for (row, entity) in self.cells.row_iter().zip(&self.entities) {
            for (&cell, column) in
                row.iter().zip(&self.columns).filter(|x| !square || x.1 != entity)
            {
                if is_odd(cell) {
                    return Err(StructureError::Unsuitable(format!(
                        "`{entity}` has {cell} in the column `{column}`, but a relation needs 0 and 1, or counts up to 10⁹"
                    )));
                }
                zeros += usize::from(cell == 0.0);
                blanks += usize::from(cell.is_nan());
            }
        }
        let cause = "the relation has many empty cells and no 0; an empty cell is unknown, so write 0 where there is no tie";
        if zeros == 0 && 5 * blanks > self.entities.len() * self.columns.len() {
            Err(StructureError::Unsuitable(cause.into()))
        } else {
            Ok(())
        }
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
}

/// Whether the names only count, from 0 or from 1.
fn counts(names: &[String]) -> bool {
    (0..2).any(|start: usize| names.iter().zip(start..).all(|(name, x)| *name == x.to_string()))
}
