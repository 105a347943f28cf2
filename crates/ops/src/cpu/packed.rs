//! Weights in the layout that the product reads.

use std::ops::Range;
use std::slice::{from_raw_parts, from_raw_parts_mut};

use super::buffer::Buffer;
use super::rows::Rows;
use super::simd::{Lanes, MOST_LANES, Span, lanes, padded};

/// The columns that one register block covers.
pub(super) fn panel_width() -> usize {
    if lanes() == 8 { 16 } else { 4 * lanes() }
}

/// A matrix whose rows can be read in whole vectors.
pub(super) enum Packed<'a> {
    Strided(Rows<'a>),
    /// Aligned panels, one after another, so that a panel stays in cache.
    Panels {
        values: Buffer,
        depth: usize,
        width: usize,
    },
}

impl<'a> Packed<'a> {
    /// Copies the weight only where that pays, for a product with this many rows.
    pub fn new(weight: Rows<'a>, rows: usize) -> Self {
        let (depth, width) = (weight.len(), weight.width());
        let ready =
            width <= panel_width() && depth > 0 && weight.row(0).as_ptr().addr().is_multiple_of(64);
        if width == padded(width) && (ready || rows < 100) {
            return Self::Strided(weight);
        }
        Self::build(depth, width, |first, columns, panel| {
            for (row, out) in panel.chunks_exact_mut(padded(columns)).enumerate() {
                let (out, padding) = out.split_at_mut(columns);
                out.copy_from_slice(&weight.row(row)[first..][..columns]);
                padding.fill(0.0);
            }
        })
    }

    pub fn transposed(weight: Rows) -> Self {
        Self::build(weight.width(), weight.len(), |first, columns, panel| {
            transpose(weight.slice(first..first + columns), panel);
        })
    }

    /// `fill` is given a panel's first column, its number of columns, and its memory.
    fn build(depth: usize, width: usize, fill: impl Fn(usize, usize, &mut [f32])) -> Self {
        let mut values = Buffer::new(depth * padded(width));
        for first in (0..width).step_by(panel_width()) {
            let columns = panel_width().min(width - first);
            let panel = &mut values[first * depth..][..depth * padded(columns)];
            fill(first, columns, panel);
        }
        Self::Panels { values, depth, width }
    }

    pub fn dims(&self) -> [usize; 2] {
        match *self {
            Self::Strided(rows) => [rows.len(), rows.width()],
            Self::Panels { depth, width, .. } => [depth, width],
        }
    }

    /// The rows of the panel that has these columns.
    #[inline(always)]
    pub fn panel(&self, columns: &Range<usize>) -> Rows<'_> {
        match self {
            Self::Strided(rows) => rows.narrow(columns),
            Self::Panels { values, depth, .. } => Rows::new(
                &values[columns.start * depth..],
                *depth,
                columns.len(),
                padded(columns.len()),
            ),
        }
    }
}

/// Row `r` of `rows` becomes column `r` of `out`, whose rows are padded with zeros.
fn transpose(rows: Rows, out: &mut [f32]) {
    let (first, step) = rows.layout().expect("the rows are consecutive");
    let (width, stride) = (rows.width(), padded(rows.len()));
    assert!(out.len() >= width * stride);
    vectorised!(|simd| for down in simd.spans(rows.len()) {
        for across in simd.spans(width) {
            let from = first.wrapping_add(down.start * step + across.start);
            let to = out[across.start * stride + down.start..].as_mut_ptr();
            let (whole, shape) = ([simd.lanes(); 2], [down.len, across.len]);
            // SAFETY: the square lies within the rows, and its padded image within `out`.
            unsafe {
                // With a constant shape, the square stays in registers.
                match shape == whole {
                    true => transpose_square(simd, whole, (from, step), (to, stride)),
                    false => transpose_square(simd, shape, (from, step), (to, stride)),
                }
            }
        }
    });
}

/// # Safety
/// `from` must have `height` rows of `width` floats, and `to` must have `width` whole vectors,
/// each with the given stride.
#[inline(always)]
#[expect(clippy::needless_range_loop, reason = "plain loops unroll into registers")]
unsafe fn transpose_square<S: Lanes>(
    simd: S,
    [height, width]: [usize; 2],
    from: (*const f32, usize),
    to: (*mut f32, usize),
) {
    let (mut square, lanes) = ([simd.splat(0.0); MOST_LANES], simd.lanes());
    for row in 0..height {
        // SAFETY: the caller promises this row.
        let values = unsafe { from_raw_parts(from.0.add(row * from.1), width) };
        square[row] = Span { simd, start: 0, len: width }.load(values);
    }
    let square = simd.transposed(square);
    for row in 0..width {
        // SAFETY: and this one.
        let values = unsafe { from_raw_parts_mut(to.0.add(row * to.1), lanes) };
        Span { simd, start: 0, len: lanes }.store(values, square[row]);
    }
}
