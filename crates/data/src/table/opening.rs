//! The first rows of a text, which show its delimiter and its header.

use std::cmp::Reverse;
use std::ops::{ControlFlow, Range};

use super::rows::{Dialect, used_cells};

/// The header must be among this many rows, so there may be one title less.
const HEADER_ROWS: usize = 20;
/// Rows that reach past this are cut there, as long as only the opening is read.
const MOST_BYTES: usize = 16 << 20;

/// The first rows, in one dialect.
pub(crate) struct Opening {
    pub dialect: Dialect,
    pub rows: Vec<OpeningRow>,
}

pub(crate) struct OpeningRow {
    /// Up to the last that is not empty.
    pub cells: Vec<String>,
    /// With the empty ones.
    width: usize,
    pub span: Range<usize>,
}

/// Where the rows of a table start, and what its columns are called.
pub(crate) struct Layout {
    pub dialect: Dialect,
    pub start: usize,
    pub names: Vec<String>,
}

impl Opening {
    pub fn new(text: &str, dialect: Dialect) -> Self {
        let mut rows = Vec::new();
        let _ = dialect.each_row(&text[..text.floor_char_boundary(MOST_BYTES)], |row| {
            let cells = row.cells[..used_cells(row.cells)].iter().map(|&x| x.to_owned()).collect();
            rows.push(OpeningRow { cells, width: row.cells.len(), span: row.span });
            match rows.len() < 2 * HEADER_ROWS {
                true => ControlFlow::Continue(()),
                false => ControlFlow::Break(()),
            }
        });
        Self { dialect, rows }
    }

    /// The first of the widest rows that can be the header, with its opening.
    pub fn with_header(
        text: &str,
        dialects: &[Dialect],
        is_header: impl Fn(&Self, usize) -> bool,
    ) -> Option<(Self, usize)> {
        let headers = dialects.iter().filter_map(|&dialect| {
            let opening = Self::new(text, dialect);
            let rows = (0..opening.rows.len().min(HEADER_ROWS)).filter(|&x| is_header(&opening, x));
            let row = rows.min_by_key(|&row| Reverse(opening.rows[row].cells.len()))?;
            Some((opening, row))
        });
        headers.max_by_key(|(opening, row)| opening.rows[*row].cells.len())
    }

    /// The opening whose delimiter gives the most rows of one width, of two cells or more, and the
    /// first of its rows that is full.
    pub fn most_regular(text: &str) -> Option<(Self, usize)> {
        let candidates = Dialect::OF_TABLES.into_iter().filter_map(|dialect| {
            let opening = Self::new(text, dialect);
            let as_wide = |width| opening.rows.iter().filter(|row| row.width == width).count();
            let widths = opening.rows.iter().map(|row| row.width).filter(|&width| width > 1);
            let width = widths.max_by_key(|&width| (as_wide(width), width))?;
            // pandas leaves the corner empty, and only trailing cells count as unused.
            let used = opening.rows.iter().map(|row| row.cells.len());
            let fullest = used.clone().filter(|&cells| cells <= width).max()?;
            let start = used.into_iter().position(|cells| cells >= fullest.max(2))?;
            Some(((as_wide(width), Reverse(start), dialect.delimiter), opening))
        });
        let ((_, Reverse(start), _), opening) = candidates.max_by_key(|(rank, _)| *rank)?;
        Some((opening, start))
    }

    /// The layout in which this row is the header.
    pub fn under(&self, header: usize) -> Layout {
        let row = &self.rows[header];
        let mut names = row.cells.clone();
        names.resize(row.width, String::new());
        Layout { dialect: self.dialect, start: row.span.end, names }
    }
}
