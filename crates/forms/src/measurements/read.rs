//! Measurements from a CSV file.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use faer::Mat;
use graphnets_data::{DataError, Table, is_among, is_missing_number};

use super::columns::{column_named, is_amount, is_id, name_column, open, truth, used_columns};
use super::{Measurements, numbered};
use crate::StructureError;

const MOST_CATEGORIES: usize = 50;
/// In a list of ties, since it becomes a square table.
const MOST_ENDS: usize = 2000;

/// How to read a table, where its own looks would mislead.
#[derive(Debug, Clone, Default)]
pub struct TableLayout {
    /// Whether the first row names the columns.
    pub header: Option<bool>,
    /// The column that names the entities. By default it is one headed `name`, or one of text that
    /// hardly repeats, or one of row numbers.
    pub names: Option<String>,
    /// Columns to leave out.
    pub ignored: Vec<String>,
}

impl Measurements {
    /// Reads a table with a row for each entity. Columns of text are categories.
    ///
    /// A list of ties, with the columns `from` and `to` or `source` and `target`, and perhaps one of
    /// counts, becomes a square table with 0 for the pairs that it leaves out.
    pub fn read(path: impl AsRef<Path>, layout: &TableLayout) -> Result<Self, StructureError> {
        let table = open(path.as_ref(), layout.header)?;
        let mut columns = used_columns(&table)?;
        for name in &layout.ignored {
            let column = column_named(&table, name)?;
            columns.retain(|&other| other != column);
        }
        let ends = [["from", "source"], ["to", "target"]].map(|names| table.find(&names));
        let names = match (&layout.names, ends) {
            (Some(name), _) => Some(column_named(&table, name)?),
            (None, [Some(from), Some(to)]) if columns.contains(&from) && columns.contains(&to) => {
                columns.retain(|&x| x != from && x != to && !is_id(&table, x));
                if columns.len() > 1 {
                    let cause = "seems to be a list of ties, but has several more columns; leave out all but the counts with `--ignore`, or name the entities' column with `--names`";
                    return Err(table.error(cause).into());
                }
                return Self::of_ties(&table, [from, to], columns.pop());
            }
            _ => name_column(&table, &columns)?,
        };
        let entities = names.map_or_else(|| Ok(numbered(table.rows())), |x| names_in(&table, x))?;
        // In a square table, an entity may be called `id`.
        let is_entity = |column| entities.iter().any(|name| name == table.name(column));
        columns.retain(|&x| Some(x) != names && (!is_id(&table, x) || is_entity(x)));
        if columns.is_empty() {
            return Err(table.error("has no columns besides the names").into());
        }
        let (values, categories): (Vec<_>, Vec<_>) =
            columns.iter().map(|&x| cells_of(&table, x)).collect::<Result<_, _>>()?;
        let cells = Mat::from_fn(table.rows(), columns.len(), |row, column| values[column][row]);
        // Without a header, the columns of a square table are counted from the first after the names.
        let headless = (0..table.width()).all(|x| table.name(x) == (x + 1).to_string());
        let columns = match headless && columns.len() == entities.len() {
            true => numbered(columns.len()),
            false => columns.iter().map(|&column| table.name(column).into()).collect(),
        };
        Ok(Self { entities, columns, categories, cells })
    }

    fn of_ties(
        table: &Table,
        ends: [usize; 2],
        counts: Option<usize>,
    ) -> Result<Self, StructureError> {
        let (mut names, mut numbers, mut ties) = (Vec::new(), HashMap::new(), Vec::new());
        let counts =
            counts.map_or_else(|| Ok(vec![Some(1.0); table.rows()]), |x| table.numbers(x))?;
        for (row, count) in counts.into_iter().enumerate() {
            let pair = ends.map(|column| table.cell(row, column));
            if pair.contains(&"") {
                return Err(table.error_in(row, "the tie lacks an end").into());
            }
            let [from, to] = pair.map(|name| {
                *numbers.entry(name).or_insert_with(|| {
                    names.push(name);
                    names.len() - 1
                })
            });
            ties.push(((from, to), count.unwrap_or(f64::NAN)));
        }
        StructureError::check_size("a list of ties", "entities", [2, MOST_ENDS], names.len())?;
        let mut cells = Mat::zeros(names.len(), names.len());
        ties.into_iter().for_each(|(pair, count)| cells[pair] += count);
        Self::from_cells(cells).with_names(names.clone(), names)
    }
}

fn names_in(table: &Table, column: usize) -> Result<Vec<String>, DataError> {
    let mut seen = HashSet::new();
    let name = |row| match table.cell(row, column) {
        "" => Err(table.error_in(row, "the entity has no name")),
        name if row + 1 == table.rows() && is_among(name, &["total", "sum", "grand total"]) => {
            Err(table.error_in(
                row,
                format!("`{name}` seems to sum up the rows above; remove or rename it"),
            ))
        }
        name if !seen.insert(name) => {
            Err(table.error_in(row, format!("`{name}` has a row already")))
        }
        name => Ok(name.into()),
    };
    (0..table.rows()).map(name).collect()
}

/// Numbers, or the numbers of categories and their words.
fn cells_of(table: &Table, column: usize) -> Result<(Vec<f64>, Vec<String>), DataError> {
    let cells = (0..table.rows()).map(|row| table.cell(row, column));
    let is_known = |cell: &&str| !is_missing_number(cell) || is_among(cell, &["none"]);
    if cells.clone().filter(is_known).all(|cell| truth(cell).is_some()) {
        return Ok((cells.map(|cell| truth(cell).unwrap_or(f64::NAN)).collect(), Vec::new()));
    }
    if cells.clone().all(|cell| is_among(cell, &["+", "-", ""])) {
        let sign = |cell: &str| if cell.is_empty() { f64::NAN } else { f64::from(cell == "+") };
        if cells.clone().any(|cell| cell == "+") {
            return Ok((cells.map(sign).collect(), Vec::new()));
        }
    }
    let numbers = cells.clone().filter(|cell| is_amount(cell)).count();
    // A few words among numbers are slips, which `numbers` names.
    if !table.is_text(column)? || 2 * numbers >= cells.clone().filter(is_known).count() {
        let numbers = table.numbers(column)?.into_iter().map(|cell| cell.unwrap_or(f64::NAN));
        return Ok((numbers.collect(), Vec::new()));
    }
    let mut words: Vec<_> = cells.clone().filter(is_known).map(str::to_lowercase).collect();
    words.sort_unstable();
    words.dedup();
    if words.len() > MOST_CATEGORIES || (words.len() == table.rows() && words.len() > 2) {
        let (name, count) = (table.name(column), words.len());
        let cause = format!(
            "the column `{name}` has {count} different texts, too many for categories; leave it out with `--ignore`"
        );
        return Err(table.error(cause));
    }
    let number =
        |cell: &str| words.binary_search(&cell.to_lowercase()).map_or(f64::NAN, |x| x as f64);
    Ok((cells.map(number).collect(), words))
}
