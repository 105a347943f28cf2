//! Measurements from a CSV file.

use std::collections::HashSet;
use std::path::Path;

use faer::Mat;
use graphnets_data::{DataError, Table, is_among, is_missing_number, read_number};
use graphnets_report::first_names;

use super::{Measurements, numbered};
use crate::StructureError;

const NAME_COLUMNS: &[&str] = &["name", "entity", "item", "id", "label"];
const MOST_CATEGORIES: usize = 50;

impl Measurements {
    /// Reads a table with a row for each entity, and without the columns `ignored`.
    ///
    /// The first column names the entities if it has no heading, one such as `name` or `id`, or
    /// text that never repeats. Other columns of text are categories.
    pub fn read(path: impl AsRef<Path>, ignored: &[String]) -> Result<Self, StructureError> {
        let table = Table::read(path.as_ref(), is_header)?;
        let mut columns: Vec<_> = (0..table.width()).collect();
        for name in ignored {
            let column = column_named(&table, name)?;
            columns.retain(|&other| other != column);
        }
        let names = name_column(&table, &columns)?;
        let entities = match names {
            Some(column) => names_in(&table, column)?,
            None => numbered(table.rows()),
        };
        // A column without a heading is a row number or a margin. In a square table, an entity may
        // be called `name`.
        let is_id = |name: &str| {
            name.is_empty() || is_among(name, &["id"]) && !entities.iter().any(|x| x == name)
        };
        columns.retain(|&column| Some(column) != names && !is_id(table.name(column)));
        if columns.is_empty() || entities.is_empty() {
            return Err(table.error("has no rows, or no columns besides the names").into());
        }
        let (values, categories): (Vec<_>, Vec<_>) =
            columns.iter().map(|&x| cells_of(&table, x)).collect::<Result<_, _>>()?;
        let cells = Mat::from_fn(table.rows(), columns.len(), |row, column| values[column][row]);
        let columns = columns.iter().map(|&column| table.name(column).into()).collect();
        Ok(Self { entities, columns, categories, cells })
    }
}

/// A header has a word after its first cell, or starts as a column of names does, or counts.
pub(crate) fn is_header(cells: &[&str]) -> bool {
    let is_word = |cell: &&str| read_number(cell).is_none() && !is_missing_number(cell);
    let counts_from =
        |start: usize| cells.iter().zip(start..).all(|(cell, x)| *cell == x.to_string());
    cells[1..].iter().any(is_word)
        || is_among(cells[0], NAME_COLUMNS)
        || (cells[0].is_empty()
            && cells[1..].iter().collect::<HashSet<_>>().len() + 1 == cells.len())
        || (cells.len() > 2 && counts_from(0))
}

pub(crate) fn column_named(table: &Table, name: &str) -> Result<usize, DataError> {
    table.find(&[name]).ok_or_else(|| {
        let known: Vec<_> = (0..table.width()).map(|column| table.name(column)).collect();
        DataError::NoSuchColumn { name: name.into(), known: first_names(&known, 12) }
    })
}

fn name_column(table: &Table, columns: &[usize]) -> Result<Option<usize>, DataError> {
    let headed = table.find(&NAME_COLUMNS[..3]).filter(|column| columns.contains(column));
    let mut unused = columns
        .iter()
        .copied()
        .skip_while(|&x| table.name(x).is_empty() || is_among(table.name(x), &["id"]));
    // Words are better names than the row numbers before them.
    let first = columns.first().copied();
    for column in headed.into_iter().chain(unused.next()) {
        let cells: HashSet<_> = (0..table.rows()).map(|row| table.cell(row, column)).collect();
        let mostly_distinct = 10 * cells.len() > 9 * table.rows() && table.rows() > 2;
        if Some(column) == headed
            || (table.is_text(column)? && (mostly_distinct || cells.len() == table.rows()))
        {
            return Ok(Some(column));
        }
    }
    // The headings of a square table repeat its first column.
    let heads = |column| {
        (0..table.rows())
            .all(|row| table.find(&[table.cell(row, column)]).is_some_and(|x| x != column))
    };
    let is_square = |column| table.width() == table.rows() + 1 && heads(column);
    Ok(first
        .filter(|&x| table.name(x).is_empty() || is_among(table.name(x), &["id"]) || is_square(x)))
}

fn names_in(table: &Table, column: usize) -> Result<Vec<String>, DataError> {
    let mut seen = HashSet::new();
    let name = |row| match table.cell(row, column) {
        "" => Err(table.error_in(row, "the entity has no name")),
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
    let numbers = cells.clone().filter(|cell| read_number(cell).is_some()).count();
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
