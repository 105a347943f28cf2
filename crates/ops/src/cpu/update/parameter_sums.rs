//! Gradients of weights, summed in each chunk and then over the chunks in a fixed order.

use std::ops::Range;

use crate::cpu::autodiff::{Gradients, Slot};
use crate::cpu::buffer::Buffer;
use crate::cpu::chunks::Chunks;
use crate::cpu::rows::{Rows, RowsMut, Selection};
use crate::cpu::rowwise::add_rows;
use crate::cpu::simd::padded;

/// Some rows of a parameter, and their place among one chunk's sums.
#[derive(Clone)]
pub(super) struct Piece {
    slot: Slot,
    rows: Range<usize>,
    width: usize,
    start: usize,
}

impl Piece {
    pub fn floats(&self) -> Range<usize> {
        self.start..self.start + self.rows.len() * padded(self.width)
    }

    pub fn rows<'a>(&self, sums: &'a mut [f32]) -> RowsMut<'a> {
        RowsMut::new(&mut sums[self.floats()], self.rows.len(), self.width, padded(self.width))
    }
}

/// The layout of one chunk's sums.
pub(super) struct ParameterSums {
    pieces: Vec<Piece>,
    pub len: usize,
}

impl ParameterSums {
    pub fn with_capacity(pieces: usize) -> Self {
        Self { pieces: Vec::with_capacity(pieces), len: 0 }
    }

    pub fn reserve(&mut self, slot: Slot, rows: Range<usize>, width: usize) -> Piece {
        let piece = Piece { slot, rows, width, start: self.len };
        self.len = piece.floats().end;
        self.pieces.push(piece.clone());
        piece
    }

    /// Adds up the chunks' sums, which lie one after another, into the gradients.
    pub fn finish(&self, sums: &Buffer, chunks: usize, gradients: &mut Gradients) {
        for piece in &self.pieces {
            let Some((total, started)) = gradients.rows_mut(piece.slot, &piece.rows) else {
                continue;
            };
            let (total, stride) = (total.shared(), padded(piece.width));
            Chunks::streaming(piece.rows.len(), piece.width * chunks).share(|_, rows| {
                let first = piece.rows.start;
                // SAFETY: chunks do not overlap.
                let mut out =
                    unsafe { total.claim(&Selection::Range(first + rows.start..first + rows.end)) };
                let of_chunk = |chunk: usize| {
                    let floats = &sums[chunk * self.len..][piece.floats()];
                    Rows::new(floats, piece.rows.len(), piece.width, stride).slice(rows.clone())
                };
                for chunk in (0..chunks).step_by(2) {
                    let pair = [chunk, (chunk + 1).min(chunks - 1)].map(of_chunk);
                    add_rows(out.reborrow(), started || chunk > 0, &pair[..2.min(chunks - chunk)]);
                }
            });
        }
    }
}
