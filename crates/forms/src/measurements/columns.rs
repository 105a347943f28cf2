//! What the rows and the columns of a file are for.

use std::collections::HashSet;
use std::path::Path;

use graphnets_data::{DataError, Table, is_among, is_missing_number, read_number};
use graphnets_report::first_names;

const NAME_COLUMNS: &[&str] = &["name", "entity", "item"];

/// The table, with a header if `header` says so, or else if its first row looks like one.
pub(crate) fn open(path: &Path, header: Option<bool>) -> Result<Table, DataError> {
    let table = Table::read(path, |cells| header.unwrap_or_else(|| is_header(cells)))?;
    // A row with a number, and a word that comes again below it, is data.
    let comes_again = |x| {
        read_number(table.name(x)).is_none()
            && (0..table.rows()).any(|row| table.cell(row, x) == table.name(x))
    };
    let columns = || (0..table.width()).filter(|&x| !table.name(x).is_empty());
    let is_data =
        columns().any(|x| read_number(table.name(x)).is_some()) && columns().any(comes_again);
    if header.is_none() && is_data { Table::read(path, |_| false) } else { Ok(table) }
}

/// A header has a word after its first cell, starts as a column of names does, or counts, as years do.
fn is_header(cells: &[&str]) -> bool {
    let is_word = |cell: &&str| {
        read_number(cell).is_none() && !is_missing_number(cell) && truth(cell).is_none()
    };
    let whole: Option<Vec<i64>> = cells[1..].iter().map(|cell| cell.parse().ok()).collect();
    let counts = |x: Vec<i64>| {
        let years = x.iter().all(|year| (1800..2200).contains(year));
        let even =
            x.len() > 2 && x.array_windows().all(|[a, b, c]| a.abs_diff(*b) == b.abs_diff(*c));
        let (rising, falling) = (x.is_sorted_by(|a, b| a < b), x.is_sorted_by(|a, b| a > b));
        x.len() > 1 && (rising && even || years && (rising || falling))
    };
    cells[1..].iter().any(is_word)
        || is_among(cells[0], NAME_COLUMNS)
        || is_among(cells[0], &["id", "label"])
        || (cells[0].is_empty() && cells.iter().collect::<HashSet<_>>().len() == cells.len())
        || cells.iter().zip(0..).all(|(cell, x)| *cell == x.to_string())
        || (is_word(&cells[0]) && whole.is_some_and(counts))
}

/// A number, perhaps with a currency or a per cent sign.
pub(super) fn is_amount(cell: &str) -> bool {
    read_number(cell.trim_matches(['%', '$', '€', '£', ' '])).is_some()
}

pub(super) fn truth(cell: &str) -> Option<f64> {
    [["false", "no"], ["true", "yes"]]
        .iter()
        .position(|words| is_among(cell, words))
        .map(|x| x as f64)
}

/// All but the margins, which have neither a heading nor a cell. A table without rows is refused.
pub(crate) fn used_columns(table: &Table) -> Result<Vec<usize>, DataError> {
    let is_used =
        |&column: &usize| (0..table.rows()).any(|row| !table.cell(row, column).is_empty());
    let columns: Vec<_> =
        (0..table.width()).filter(|x| !table.name(*x).is_empty() || is_used(x)).collect();
    if table.rows() == 0 { Err(table.error("has no rows")) } else { Ok(columns) }
}

pub(crate) fn column_named(table: &Table, name: &str) -> Result<usize, DataError> {
    table
        .find(&[name])
        .ok_or_else(|| DataError::NoSuchColumn { name: name.into(), known: headings(table) })
}

pub(crate) fn headings(table: &Table) -> String {
    first_names(&(0..table.width()).map(|column| table.name(column)).collect::<Vec<_>>(), 12)
}

/// Whether a column only numbers the rows: by its heading, or as the first, in which whole numbers
/// count up with few gaps, or repeat the headings.
pub(super) fn is_id(table: &Table, column: usize) -> bool {
    let (heading, cells) =
        (table.name(column), || (0..table.rows()).map(|row| table.cell(row, column)));
    let rising = || {
        let numbers: Option<Vec<u64>> = cells().map(|cell| cell.parse().ok()).collect();
        let dense = |x: Vec<u64>| {
            x.is_sorted_by(|a, b| a < b) && x[x.len() - 1] - x[0] < 3 * x.len() as u64 / 2
        };
        table.rows() >= 5 && numbers.is_some_and(dense)
    };
    let heads = || {
        table.width() == table.rows() + 1
            && cells().all(|cell| table.find(&[cell]).is_some_and(|x| x > 0))
    };
    heading.is_empty()
        || is_among(heading, &["id"])
        || (column == 0 && table.width() > 2 && (rising() || heads()))
}

/// Among these columns. Words are better names than the row numbers before them.
pub(super) fn name_column(table: &Table, columns: &[usize]) -> Result<Option<usize>, DataError> {
    let headed = table.find(NAME_COLUMNS).filter(|column| columns.contains(column));
    let mut worded = None;
    for column in columns.iter().copied().filter(|_| headed.is_none()) {
        let cells: HashSet<_> = (0..table.rows()).map(|row| table.cell(row, column)).collect();
        if worded.is_none()
            && 4 * cells.len() > 3 * table.rows()
            && cells.iter().any(|x| truth(x).is_none() && !is_amount(x))
            && table.is_text(column)?
        {
            worded = Some(column);
        }
    }
    Ok(headed.or(worded).or(columns.iter().copied().find(|&column| is_id(table, column))))
}
