//! A delimited text file as columns.

mod column;
mod content;
mod dictionary;
mod opening;
mod parse;
mod rows;
mod strings;
mod write;

use std::path::{Path, PathBuf};

pub(crate) use column::{Column, FastMap, Fault};
pub(crate) use content::{Content, FEW, with_plain_spaces};
pub use content::{is_among, is_missing_number, read_number};
pub(crate) use dictionary::{ABSENT, Dictionary};
pub(crate) use opening::{Layout, Opening};
pub(crate) use rows::Dialect;
pub(crate) use strings::Strings;
pub use write::csv_text;
pub(crate) use write::{inert, plain};

use crate::DataError;
use crate::text::with_text;

pub(crate) const MOST_COLUMNS: usize = 100_000;

/// The columns of a text file whose cells are parted by commas, semicolons or tabs.
#[derive(Debug, Clone, Default)]
pub struct Table {
    pub(crate) path: PathBuf,
    pub(crate) columns: Vec<Column>,
    lines: RowLines,
}

/// The line on which each row starts.
#[derive(Debug, Clone, Default)]
pub(crate) struct RowLines {
    rows: usize,
    /// A row and its line, wherever that is not the line after the last row's.
    jumps: Vec<(usize, u64)>,
    next: u64,
}

impl RowLines {
    #[inline]
    pub fn push(&mut self, line: u64) {
        if line != self.next {
            self.jumps.push((self.rows, line));
        }
        (self.rows, self.next) = (self.rows + 1, line + 1);
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    fn append(&mut self, more: &Self, lines_above: u64) {
        self.jumps.extend(more.jumps.iter().map(|(row, x)| (self.rows + row, lines_above + x)));
        self.rows += more.rows;
    }

    fn get(&self, row: usize) -> u64 {
        let (first, line) = self.jumps[self.jumps.partition_point(|jump| jump.0 <= row) - 1];
        line + (row - first) as u64
    }
}

impl Table {
    /// Reads a table of two columns or more. It starts at the first of its widest rows, so titles
    /// are skipped. If that row is no header, the columns are named 1, 2 and so on.
    pub fn read(path: &Path, is_header: impl FnOnce(&[&str]) -> bool) -> Result<Self, DataError> {
        with_text(path, |text| {
            let cause = "has no table of two columns or more, with commas, semicolons or tabs";
            let (opening, first) =
                Opening::most_regular(text).ok_or_else(|| DataError::in_file(path, cause))?;
            let cells: Vec<_> = opening.rows[first].cells.iter().map(String::as_str).collect();
            if is_header(&cells) {
                return Self::parse(path, text, &opening.under(first));
            }
            // Without a header, a shorter row above is more likely data than a title.
            let top = opening.rows.iter().find(|row| row.cells.len() > 1);
            let names = (1..=cells.len()).map(|number| number.to_string()).collect();
            let start = top.map_or(0, |row| row.span.start);
            Self::parse(path, text, &Layout { dialect: opening.dialect, start, names })
        })
    }

    /// The number of rows, without the header.
    pub fn rows(&self) -> usize {
        self.lines.rows
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// The name of a column.
    pub fn name(&self, column: usize) -> &str {
        &self.columns[column].name
    }

    /// The column with the first of these names that the table has, in any case.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        names.iter().find_map(|name| self.columns.iter().position(|x| x.is_named(name)))
    }

    /// The text of a cell, without the spaces around it.
    pub fn cell(&self, row: usize, column: usize) -> &str {
        self.columns[column].cell(row)
    }

    /// Whether a column holds words. Many numbers with a few words among them are an error.
    pub fn is_text(&self, column: usize) -> Result<bool, DataError> {
        let content = self.columns[column].content().map_err(|fault| self.fault(fault))?;
        Ok(matches!(content, Content::Text))
    }

    /// A column as numbers, with `None` for a missing one. Text among them is an error.
    pub fn numbers(&self, column: usize) -> Result<Vec<Option<f64>>, DataError> {
        let column = &self.columns[column];
        let distinct = column.numbers().map_err(|fault| self.fault(fault))?;
        let numbers = column.codes().iter().map(|&code| distinct[code as usize]);
        Ok(numbers.map(|number| Some(number).filter(|x| !x.is_nan())).collect())
    }

    /// An error that names the file.
    pub fn error(&self, cause: impl Into<String>) -> DataError {
        DataError::in_file(&self.path, cause)
    }

    /// An error that names the file and the line of a row.
    pub fn error_in(&self, row: usize, cause: impl Into<String>) -> DataError {
        DataError::in_line(&self.path, self.lines.get(row), cause)
    }

    pub(crate) fn new(path: &Path, columns: Vec<Column>, lines: RowLines) -> Self {
        Self { path: path.into(), columns, lines }
    }

    /// Reads a file of commas without a header. Several columns are named `name_1` and so on.
    pub(crate) fn without_header(path: &Path, name: &str) -> Result<Self, DataError> {
        with_text(path, |text| {
            let dialect = Dialect::COMMAS;
            let names = match Opening::new(text, dialect).rows.first().map(|row| row.cells.len()) {
                None | Some(1) => vec![name.to_owned()],
                Some(count) => (1..=count).map(|number| format!("{name}_{number}")).collect(),
            };
            Self::parse(path, text, &Layout { dialect, start: 0, names })
        })
    }

    /// Tables that were saved together have one decimal mark.
    pub(crate) fn share_decimal_commas(tables: &mut [Vec<Self>]) {
        let mut columns: Vec<_> =
            tables.iter_mut().flatten().flat_map(|table| &mut table.columns).collect();
        let among_commas = columns.iter().any(|column| column.among_commas);
        columns.iter_mut().for_each(|column| column.among_commas = among_commas);
    }

    /// Removes a column of ids, of which none may be empty.
    pub(crate) fn take_ids(&mut self, place: usize) -> Result<Column, DataError> {
        let column = self.columns.remove(place);
        let empty = column.distinct().iter().position(str::is_empty);
        match empty {
            Some(code) => {
                Err(self.error_in(column.first_row(code), format!("`{}` is empty", column.name)))
            }
            None => Ok(column),
        }
    }

    pub(crate) fn fault(&self, (row, cause): Fault) -> DataError {
        self.error_in(row, cause)
    }
}
