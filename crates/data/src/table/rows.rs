//! Cutting delimited text into rows of cells.

use std::ops::{ControlFlow, Range};

use csv::{ReaderBuilder, StringRecord};

use super::MOST_COLUMNS;
use crate::text::Lines;

/// How a text is cut.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Dialect {
    /// A space stands for any run of spaces and tabs.
    pub delimiter: u8,
    /// Whether lines that start with `#` or `%` are skipped.
    pub comments: bool,
}

/// A row that is not blank.
pub(crate) struct Row<'a> {
    /// Without the spaces around them.
    pub cells: &'a [&'a str],
    pub line: u64,
    pub span: Range<usize>,
    /// Whether every quote that opens a cell is closed.
    pub closed: bool,
}

impl Dialect {
    pub const TABS: Self = Self::with(b'\t');
    pub const COMMAS: Self = Self::with(b',');
    pub const SPACES: Self = Self::with(b' ');
    pub const OF_TABLES: [Self; 3] = [Self::TABS, Self::with(b';'), Self::COMMAS];

    const fn with(delimiter: u8) -> Self {
        Self { delimiter, comments: false }
    }

    /// Shows `visit` the rows until it breaks, or else returns the number of line breaks.
    #[inline]
    pub fn each_row<B>(
        self,
        text: &str,
        mut visit: impl FnMut(Row) -> ControlFlow<B>,
    ) -> ControlFlow<B, u64> {
        let visit = |row: Row| match row.cells.iter().all(|cell| cell.is_empty()) {
            true => ControlFlow::Continue(()),
            false => visit(row),
        };
        match memchr::memchr(b'"', text.as_bytes()) {
            Some(_) => self.each_quoted_row(text, visit),
            None => self.each_plain_row(text, visit),
        }
    }

    /// Text without quotes needs no state machine and no copy, which more than halves the time.
    #[inline]
    fn each_plain_row<B>(
        self,
        text: &str,
        mut visit: impl FnMut(Row) -> ControlFlow<B>,
    ) -> ControlFlow<B, u64> {
        let (bytes, spaced) = (text.as_bytes(), self.delimiter == b' ');
        let stops = [b'\n', b'\r', self.delimiter, if spaced { b'\t' } else { b'\n' }];
        let (mut cells, mut line, mut row_start, mut start) = (Vec::new(), 1, 0, 0);
        let mut ends = places_of(stops, bytes);
        while start <= bytes.len() {
            let stop = ends.next();
            let end = stop.unwrap_or(bytes.len());
            if (!spaced || end > start) && cells.len() <= MOST_COLUMNS {
                cells.push(trimmed(&text[start..end]));
            }
            start = end + 1;
            if !matches!(bytes.get(end), None | Some(b'\n' | b'\r')) {
                continue;
            }
            if bytes[end..].starts_with(b"\r\n") {
                ends.next();
                start += 1;
            }
            if !self.is_comment(cells.first().copied()) {
                let span = row_start..start.min(bytes.len());
                visit(Row { cells: &cells, line, span, closed: true })?;
            }
            cells.clear();
            (line, row_start) = (line + u64::from(stop.is_some()), start);
        }
        ControlFlow::Continue(line - 1)
    }

    fn each_quoted_row<B>(
        self,
        text: &str,
        mut visit: impl FnMut(Row) -> ControlFlow<B>,
    ) -> ControlFlow<B, u64> {
        let spaced = self.delimiter == b' ';
        let mut builder = ReaderBuilder::new();
        builder.has_headers(false).flexible(true).delimiter(self.delimiter);
        let mut reader = builder.from_reader(text.as_bytes());
        let (mut record, mut lines, mut end) = (StringRecord::new(), Lines::new(text), 0);
        while reader.read_record(&mut record).expect("text in memory can be read") {
            let breaks = text[end..].bytes().take_while(|byte| matches!(byte, b'\r' | b'\n'));
            let start = end + breaks.count();
            end = reader.position().byte() as usize;
            let pieces = record.iter().flat_map(|cell| cell.split(|x| spaced && x == '\t'));
            let cells = pieces.filter(|cell| !spaced || !cell.is_empty()).take(MOST_COLUMNS + 1);
            let cells: smallvec::SmallVec<&str, 16> = cells.map(without_padding).collect();
            let closed = record.iter().all(|cell| is_closed(cell, &text[start..end]));
            if !closed || !self.is_comment(cells.first().copied()) {
                visit(Row { cells: &cells, line: lines.at(start), span: start..end, closed })?;
            }
        }
        ControlFlow::Continue(lines.at(text.len()) - 1)
    }

    #[inline]
    fn is_comment(self, first_cell: Option<&str>) -> bool {
        self.comments && first_cell.is_some_and(|cell| cell.starts_with(['#', '%']))
    }
}

/// The places of the wanted bytes. Cells are too short for `memchr` to pay, so 64 are compared at once.
#[inline]
fn places_of(wanted: [u8; 4], bytes: &[u8]) -> impl Iterator<Item = usize> {
    let (whole, rest) = bytes.as_chunks::<64>();
    let [a, b, c, d] = wanted;
    let mask_of = move |block: &[u8]| {
        let mut found = [0; 64];
        for (found, &byte) in found.iter_mut().zip(block) {
            *found = u8::from((byte == a) | (byte == b) | (byte == c) | (byte == d));
        }
        // The product moves the lowest bits of eight bytes into the highest byte.
        let bits = |&word| u64::from_le_bytes(word).wrapping_mul(0x0102_0408_1020_4080) >> 56;
        found.as_chunks().0.iter().rev().fold(0, |mask, word| mask << 8 | bits(word))
    };
    let mut masks = whole.iter().map(move |block| mask_of(block)).chain([mask_of(rest)]);
    let (mut mask, mut end) = (0u64, 0);
    std::iter::from_fn(move || {
        while mask == 0 {
            (mask, end) = (masks.next()?, end + 64);
        }
        let place = end - 64 + mask.trailing_zeros() as usize;
        mask &= mask - 1;
        Some(place)
    })
}

#[inline]
fn trimmed(cell: &str) -> &str {
    match cell.as_bytes() {
        [b'!'..=b'~', .., b'!'..=b'~'] | [b'!'..=b'~'] => cell,
        _ => cell.trim(),
    }
}

/// The csv crate leaves the quotes on a cell if a space comes before them.
fn without_padding(cell: &str) -> &str {
    let inner = || cell.trim().strip_prefix('"')?.strip_suffix('"');
    trimmed(cell.starts_with(' ').then(inner).flatten().unwrap_or(cell))
}

/// Whether a cell of several lines ends at a closing quote. The csv crate takes any other end too.
fn is_closed(cell: &str, row: &str) -> bool {
    let quoted = || format!("\"{}", cell.trim_end_matches(' ').replace('"', "\"\""));
    let closes = |(_, rest): (&str, &str)| rest.trim_start_matches(' ').starts_with('"');
    !cell.bytes().any(|byte| matches!(byte, b'\n' | b'\r'))
        || row.split_once(&quoted()).is_some_and(closes)
}

/// The number of cells up to the last one that is not empty.
pub(crate) fn used_cells(cells: &[impl AsRef<str>]) -> usize {
    cells.iter().rposition(|cell| !cell.as_ref().is_empty()).map_or(0, |last| last + 1)
}
