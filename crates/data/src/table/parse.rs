//! Reading the rows of a delimited text into columns, on all threads.

use std::ops::ControlFlow;
use std::path::Path;

use rayon::prelude::*;

use super::column::{Cells, Column};
use super::opening::Layout;
use super::rows::{Row, used_cells};
use super::{MOST_COLUMNS, RowLines, Table};
use crate::DataError;
use crate::text::{Lines, excerpt};

const PIECE_BYTES: usize = 1 << 20;
const UNCLOSED: &str = "a quote opens a cell and is not closed, so the next lines would be lost";

/// The rows of some lines, which are counted from the first of them.
struct Piece {
    columns: Vec<Cells>,
    lines: RowLines,
    breaks: u64,
}

/// A line of a piece, and what is wrong with it.
type Flaw = (u64, String);

impl Table {
    pub(crate) fn parse(path: &Path, text: &str, layout: &Layout) -> Result<Self, DataError> {
        check_names(path, &layout.names)?;
        let body = &text[layout.start..];
        let size = PIECE_BYTES.max(layout.names.len() << 10);
        let mut pieces: Vec<_> =
            cut(body, size).par_iter().map(|x| read_piece(x, layout)).collect();
        // The cut may have gone through a cell of several lines.
        if pieces.iter().find_map(|piece| piece.as_ref().err()).is_some_and(|x| x.1 == UNCLOSED) {
            pieces = vec![read_piece(body, layout)];
        }
        let (mut lines, mut above) = (RowLines::default(), Lines::new(text).at(layout.start) - 1);
        let mut parts: Vec<Vec<Cells>> = layout.names.iter().map(|_| Vec::new()).collect();
        for piece in pieces {
            let piece =
                piece.map_err(|(line, cause)| DataError::in_line(path, above + line, cause))?;
            parts.iter_mut().zip(piece.columns).for_each(|(parts, cells)| parts.push(cells));
            lines.append(&piece.lines, above);
            above += piece.breaks;
        }
        let named = layout.names.par_iter().zip(parts);
        let mut columns: Vec<_> = named.map(|(name, x)| Column::from_parts(name, x)).collect();
        let among_commas = columns.iter().any(Column::shows_decimal_commas);
        columns.iter_mut().for_each(|column| column.among_commas = among_commas);
        Ok(Self::new(path, columns, lines))
    }
}

fn check_names(path: &Path, names: &[String]) -> Result<(), DataError> {
    if names.len() > MOST_COLUMNS {
        return Err(DataError::in_file(
            path,
            format!("is past the limit of {MOST_COLUMNS} columns"),
        ));
    }
    let mut names: Vec<_> =
        names.iter().filter(|name| !name.is_empty()).map(|name| name.to_lowercase()).collect();
    names.sort_unstable();
    match names.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(twins) => {
            Err(DataError::in_file(path, format!("two columns are named `{}`", excerpt(&twins[0]))))
        }
        None => Ok(()),
    }
}

/// Whole lines, of about this many bytes.
fn cut(mut text: &str, size: usize) -> Vec<&str> {
    let mut pieces = Vec::new();
    while let Some(more) = text.as_bytes().get(size..).and_then(|rest| memchr::memchr(b'\n', rest))
    {
        let (piece, rest) = text.split_at(size + more + 1);
        pieces.push(piece);
        text = rest;
    }
    pieces.push(text);
    pieces
}

fn read_piece(text: &str, Layout { dialect, names, .. }: &Layout) -> Result<Piece, Flaw> {
    let mut columns: Vec<_> = names.iter().map(|_| Cells::Whole(Vec::new())).collect();
    // Short rows under a long header of no names would take more memory than their text.
    let (needed, mut lines) = (used_cells(names).max(names.len() / 4), RowLines::default());
    let outcome = dialect.each_row(text, |Row { cells, line, closed, .. }| {
        if !closed {
            return ControlFlow::Break((line, UNCLOSED.to_owned()));
        }
        if cells.len() != names.len() && (cells.len() < needed || used_cells(cells) > names.len()) {
            let plural = if cells.len() == 1 { "" } else { "s" };
            let cause =
                format!("has {} cell{plural}, but the table has {needed} columns", cells.len());
            return ControlFlow::Break((line, cause));
        }
        lines.push(line);
        for (place, column) in columns.iter_mut().enumerate() {
            column.push(cells.get(place).copied().unwrap_or_default());
        }
        ControlFlow::Continue(())
    });
    match outcome {
        ControlFlow::Continue(breaks) => Ok(Piece { columns, lines, breaks }),
        ControlFlow::Break(flaw) => Err(flaw),
    }
}
