//! A delimited text file as columns.

use std::path::{Path, PathBuf};

use csv::{ReaderBuilder, StringRecord, Trim};

use crate::DataError;
use crate::column::{Column, Fault};

/// How many rows of titles may stand above the header.
const TITLE_ROWS: usize = 20;
const DELIMITERS: [u8; 3] = [b'\t', b';', b','];

/// The columns of a text file whose cells are parted by commas, semicolons or tabs.
#[derive(Debug, Clone, Default)]
pub struct Table {
    pub(crate) path: PathBuf,
    pub(crate) columns: Vec<Column>,
    /// The line on which each row starts.
    lines: Vec<u64>,
}

impl Table {
    /// Reads a table of two columns or more. It starts at the first of its widest rows, so titles
    /// are skipped. If that row is no header, the columns are named 1, 2 and so on.
    pub fn read(path: &Path, is_header: impl FnOnce(&[&str]) -> bool) -> Result<Self, DataError> {
        let text = read_text(path)?;
        // The right delimiter gives the most rows of one width.
        let starts = DELIMITERS.into_iter().filter_map(|delimiter| {
            let sample: Vec<_> = rows(&text, delimiter).take(2 * TITLE_ROWS).collect();
            let as_wide = |width| sample.iter().filter(|row| row.len() == width).count();
            let width = sample
                .iter()
                .map(StringRecord::len)
                .filter(|&x| x > 1)
                .max_by_key(|&x| (as_wide(x), x))?;
            let fullest = sample.iter().map(used_cells).filter(|&x| x <= width).max()?;
            // pandas leaves the corner empty, and only trailing cells count as unused.
            let start = sample.iter().position(|row| used_cells(row) >= fullest.max(2))?;
            Some((as_wide(width), std::cmp::Reverse(start), delimiter))
        });
        let Some((_, std::cmp::Reverse(start), delimiter)) = starts.max() else {
            let cause =
                "has no table of two columns or more, with commas, semicolons or tabs".into();
            return Err(DataError::File { path: path.into(), cause });
        };
        let mut rows = rows(&text, delimiter).skip(start);
        let first = rows.next().expect("the row was just seen");
        let cells: Vec<_> = first.iter().take(used_cells(&first)).collect();
        if is_header(&cells) {
            return Self::under_header(
                path,
                &text,
                first.iter().map(Column::with_repeats).collect(),
                rows,
            );
        }
        // Without a header, a shorter row above is more likely data than a title.
        let rows = self::rows(&text, delimiter).skip_while(|row| used_cells(row) < 2);
        let columns =
            (1..=cells.len()).map(|number| Column::with_repeats(&number.to_string())).collect();
        Self::from_rows(path, &text, columns, rows)
    }

    /// The number of rows, without the header.
    pub fn rows(&self) -> usize {
        self.lines.len()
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

    /// A column as numbers, with `None` for a missing one. Text among them is an error.
    pub fn numbers(&self, column: usize) -> Result<Vec<Option<f64>>, DataError> {
        let column = &self.columns[column];
        let distinct = column.numbers().map_err(|fault| self.fault(fault))?;
        Ok((0..self.rows()).map(|row| distinct[column.code(row)]).collect())
    }

    /// An error that names the file.
    pub fn error(&self, cause: impl Into<String>) -> DataError {
        DataError::File { path: self.path.clone(), cause: cause.into() }
    }

    /// An error that names the file and the line of a row.
    pub fn error_in(&self, row: usize, cause: impl Into<String>) -> DataError {
        self.fault((row, cause.into()))
    }

    /// Reads a file whose header has one of the `keys`. That tells the header from titles above
    /// it, and shows whether commas, semicolons or tabs part the cells.
    pub(crate) fn with_header(path: &Path, keys: &[&str]) -> Result<Self, DataError> {
        let text = read_text(path)?;
        let is_header = |row: &StringRecord| {
            row.iter().any(|cell| keys.iter().any(|key| key.eq_ignore_ascii_case(cell)))
        };
        let headers = DELIMITERS.into_iter().filter_map(|delimiter| {
            let mut rows = rows(&text, delimiter);
            Some((rows.by_ref().take(TITLE_ROWS).find(is_header)?, rows))
        });
        let Some((header, rows)) = headers.max_by_key(|(header, _)| header.len()) else {
            let cause = format!("found no header with a column named `{}`", keys.join("` or `"));
            return Err(DataError::File { path: path.into(), cause });
        };
        Self::under_header(path, &text, header.iter().map(Column::new).collect(), rows)
    }

    fn under_header(
        path: &Path,
        text: &str,
        columns: Vec<Column>,
        rows: impl Iterator<Item = StringRecord>,
    ) -> Result<Self, DataError> {
        let mut names: Vec<_> =
            columns.iter().map(|x| x.name.to_lowercase()).filter(|name| !name.is_empty()).collect();
        names.sort_unstable();
        if let Some(twins) = names.windows(2).find(|pair| pair[0] == pair[1]) {
            let cause = format!("two columns are named `{}`", twins[0]);
            return Err(DataError::File { path: path.into(), cause });
        }
        Self::from_rows(path, text, columns, rows)
    }

    /// Reads a file of commas without a header. Several columns are named `name_1` and so on.
    pub(crate) fn without_header(path: &Path, name: &str) -> Result<Self, DataError> {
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

    pub(crate) fn has(&self, name: &str) -> bool {
        self.find(&[name]).is_some()
    }

    /// Removes the column with the first of these names that the table has.
    pub(crate) fn take(&mut self, names: &[&str]) -> Option<Column> {
        self.find(names).map(|place| self.columns.remove(place))
    }

    /// The same, but the column must be there, and no cell of it empty.
    pub(crate) fn take_ids(&mut self, names: &[&str]) -> Result<Column, DataError> {
        let cause = format!("needs a column named `{}`", names.join("` or `"));
        let column = self.take(names).ok_or_else(|| self.error(cause))?;
        match (0..self.rows()).find(|&row| column.cell(row).is_empty()) {
            Some(row) => Err(self.fault((row, format!("`{}` is empty", column.name)))),
            None => Ok(column.into_ids()),
        }
    }

    pub(crate) fn fault(&self, (row, cause): Fault) -> DataError {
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
