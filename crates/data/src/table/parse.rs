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
        let (body, above) = (&text[layout.start..], Lines::new(text).at(layout.start) - 1);
        let size = PIECE_BYTES.max(layout.names.len() << 10);
        let read = match read_pieces(&cut(body, size), layout, above) {
            // The cut may have gone through a cell of several lines.
            Err((_, cause)) if cause == UNCLOSED => read_pieces(&[body], layout, above),
            read => read,
        };
        let (cells, lines) = read.map_err(|(line, cause)| DataError::in_line(path, line, cause))?;
        let named = layout.names.par_iter().zip(cells);
        let mut columns: Vec<_> = named.map(|(name, x)| Column::from_cells(name, x)).collect();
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

/// Reads a few pieces at a time, so that later ones reuse the memory of earlier ones.
fn read_pieces(
    texts: &[&str],
    layout: &Layout,
    mut above: u64,
) -> Result<(Vec<Cells>, RowLines), Flaw> {
    let mut columns: Vec<_> = layout.names.iter().map(|_| Cells::Whole(Vec::new())).collect();
    let mut lines = RowLines::default();
    for texts in texts.chunks(8 * rayon::current_num_threads()) {
        let mut pieces = Vec::new();
        for piece in texts.par_iter().map(|text| read_piece(text, layout)).collect::<Vec<_>>() {
            let piece = piece.map_err(|(line, cause)| (above + line, cause))?;
            lines.append(&piece.lines, above);
            above += piece.breaks;
            pieces.push(piece.columns);
        }
        let append = |(place, column): (usize, &mut Cells)| {
            pieces.iter().for_each(|x| column.append(&x[place]))
        };
        columns.par_iter_mut().enumerate().for_each(append);
    }
    Ok((columns, lines))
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
