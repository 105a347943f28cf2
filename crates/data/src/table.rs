//! A delimited text file as columns.

use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::DataError;
use crate::column::{Column, Fault};

/// How many rows of titles may stand above the header.
const TITLE_ROWS: usize = 20;

/// Columns of equal length, each with the file that it came from.
#[derive(Debug, Clone, Default)]
pub(crate) struct Table {
    pub path: PathBuf,
    pub columns: Vec<Column>,
    /// The line on which each row starts.
    lines: Vec<u64>,
}

impl Table {
    /// Reads a file whose header has one of the `keys`. That tells the header from titles above
    /// it, and shows whether commas, semicolons or tabs part the cells.
    pub fn with_header(path: &Path, keys: &[&str]) -> Result<Self, DataError> {
        let text = read_text(path)?;
        let is_header = |row: &StringRecord| {
            row.iter().any(|cell| keys.iter().any(|key| key.eq_ignore_ascii_case(cell)))
        };
        let headers = [b'\t', b';', b','].into_iter().filter_map(|delimiter| {
            let mut rows = rows(&text, delimiter);
            Some((rows.by_ref().take(TITLE_ROWS).find(is_header)?, rows))
        });
        let Some((header, rows)) = headers.max_by_key(|(header, _)| header.len()) else {
            let cause = format!("found no header with a column named `{}`", keys.join("` or `"));
            return Err(DataError::File { path: path.into(), cause });
        };
        let columns: Vec<_> = header.iter().map(Column::new).collect();
        let mut names: Vec<_> =
            header.iter().filter(|name| !name.is_empty()).map(str::to_lowercase).collect();
        names.sort_unstable();
        if let Some(twins) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            let cause = format!("two columns are named `{}`", twins[0]);
            return Err(DataError::File { path: path.into(), cause });
        }
        Self::from_rows(path, &text, columns, rows)
    }

    /// Reads a file of commas without a header. Several columns are named `name_1` and so on.
    pub fn without_header(path: &Path, name: &str) -> Result<Self, DataError> {
        let text = read_text(path)?;
        let columns = match rows(&text, b',').next().map_or(1, |first| used_cells(&first)) {
            1 => vec![Column::new(name)],
            count => (1..=count).map(|number| Column::new(&format!("{name}_{number}"))).collect(),
        };
        Self::from_rows(path, &text, columns, rows(&text, b','))
    }

    fn from_rows(
        path: &Path,
        text: &str,
        columns: Vec<Column>,
        rows: impl Iterator<Item = StringRecord>,
    ) -> Result<Self, DataError> {
        let mut table = Self { path: path.into(), columns, lines: Vec::new() };
        let named = table
            .columns
            .iter()
            .rposition(|column| !column.name.is_empty())
            .map_or(0, |last| last + 1);
        let mut lines = LineCounter { text: text.as_bytes(), offset: 0, line: 1 };
        for row in rows {
            table.lines.push(lines.at(row.position().map_or(0, |start| start.byte() as usize)));
            if !row.iter().all(|cell| is_closed(cell, &text[lines.offset..])) {
                let cause =
                    "a quote opens a cell and is not closed, so the next lines would be lost";
                return Err(table.fault((table.rows() - 1, cause.into())));
            }
            if row.len() < named || used_cells(&row) > table.columns.len() {
                let cause = format!("has {} cells, but the table has {named} columns", row.len());
                return Err(table.fault((table.rows() - 1, cause)));
            }
            let cells = row.iter().chain(std::iter::repeat(""));
            table.columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
        }
        Ok(table)
    }

    pub fn rows(&self) -> usize {
        self.lines.len()
    }

    pub fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|column| column.is_named(name))
    }

    /// Removes the column with the first of these names that the table has.
    pub fn take(&mut self, names: &[&str]) -> Option<Column> {
        let place =
            names.iter().find_map(|name| self.columns.iter().position(|x| x.is_named(name)))?;
        Some(self.columns.remove(place))
    }

    /// The same, but the column must be there, and no cell of it empty.
    pub fn take_ids(&mut self, names: &[&str]) -> Result<Column, DataError> {
        let cause = format!("needs a column named `{}`", names.join("` or `"));
        let column =
            self.take(names).ok_or_else(|| DataError::File { path: self.path.clone(), cause })?;
        match (0..self.rows()).find(|&row| column.cell(row).is_empty()) {
            Some(row) => Err(self.fault((row, format!("`{}` is empty", column.name)))),
            None => Ok(column.into_ids()),
        }
    }

    pub fn fault(&self, (row, cause): Fault) -> DataError {
        DataError::Line { path: self.path.clone(), line: self.lines[row], cause }
    }
}

fn read_text(path: &Path) -> Result<String, DataError> {
    std::fs::read_to_string(path).map_err(|cause| DataError::Read { path: path.into(), cause })
}

/// The rows that are not blank, with their cells trimmed.
fn rows(text: &str, delimiter: u8) -> impl Iterator<Item = StringRecord> + '_ {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).trim(Trim::All).delimiter(delimiter);
    let rows = builder.from_reader(text.as_bytes()).into_records();
    rows.map(|row| row.expect("text in memory can be read")).filter(|row| used_cells(row) > 0)
}

/// Whether a cell of several lines ends at a closing quote. The csv crate takes any other end too.
fn is_closed(cell: &str, from_its_row: &str) -> bool {
    !cell.contains(['\n', '\r'])
        || from_its_row
            .split_once(&cell.replace('"', "\"\""))
            .is_some_and(|(_, rest)| rest.trim_start().starts_with('"'))
}

fn used_cells(row: &StringRecord) -> usize {
    row.len() - row.iter().rev().take_while(|cell| cell.is_empty()).count()
}

/// The csv crate's own line numbers are those before any blank lines, or a CRLF's LF.
struct LineCounter<'a> {
    text: &'a [u8],
    offset: usize,
    line: u64,
}

impl LineCounter<'_> {
    /// The line of the first text from `offset` on. Offsets must not fall.
    fn at(&mut self, offset: usize) -> u64 {
        let breaks = self.text[offset..].iter().take_while(|byte| matches!(byte, b'\r' | b'\n'));
        let start = offset + breaks.count();
        self.line +=
            self.text[self.offset..start].iter().filter(|&&byte| byte == b'\n').count() as u64;
        self.offset = start;
        self.line
    }
}
