//! Weights in the layout that the product reads.

use super::buffer::Buffer;
use super::rows::Rows;
use super::simd::{lanes, padded};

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
                out[..columns].copy_from_slice(&weight.row(row)[first..][..columns]);
            }
        })
    }

    pub fn transposed(weight: Rows) -> Self {
        Self::build(weight.width(), weight.len(), |first, columns, panel| {
            transpose(weight.slice(first..first + columns), panel, padded(columns));
        })
    }

    /// `fill` is given a panel's first column, its number of columns, and its memory.
    fn build(depth: usize, width: usize, fill: impl Fn(usize, usize, &mut [f32])) -> Self {
        let mut values = Buffer::new(depth * padded(width));
        for first in (0..width).step_by(panel_width()) {
            let columns = panel_width().min(width - first);
            let panel = &mut values[first * depth..][..depth * padded(columns)];
            if columns < padded(columns) {
                panel.fill(0.0);
            }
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

    /// The start and the stride of the panel that begins at a column.
    pub fn panel(&self, first: usize, columns: usize) -> (*const f32, usize) {
        match self {
            Self::Strided(rows) => {
                let (start, stride) = rows.layout().expect("the rows are consecutive");
                (start.wrapping_add(first), stride)
            }
            Self::Panels { values, depth, .. } => {
                (values[first * depth..].as_ptr(), padded(columns))
            }
        }
    }
}

/// Row `r` of `rows` becomes column `r` of `out`.
fn transpose(rows: Rows, out: &mut [f32], stride: usize) {
    const SIDE: usize = 4;
    let (height, width) = (rows.len() / SIDE * SIDE, rows.width() / SIDE * SIDE);
    for top in (0..height).step_by(SIDE) {
        let [a, b, c, d] =
            [0, 1, 2, 3].map(|row| &rows.row(top + row).as_chunks::<SIDE>().0[..width / SIDE]);
        for (left, out) in out.chunks_exact_mut(SIDE * stride).take(width / SIDE).enumerate() {
            for (out, row) in out
                .chunks_exact_mut(stride)
                .zip(transposed_square([a[left], b[left], c[left], d[left]]))
            {
                out[top..top + SIDE].copy_from_slice(&row);
            }
        }
    }
    for row in if width < rows.width() { 0 } else { height }..rows.len() {
        for column in if row < height { width } else { 0 }..rows.width() {
            out[column * stride + row] = rows.row(row)[column];
        }
    }
}

#[inline(always)]
fn transposed_square(square: [[f32; 4]; 4]) -> [[f32; 4]; 4] {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{__m128, _MM_TRANSPOSE4_PS};
        let [mut a, mut b, mut c, mut d]: [__m128; 4] = bytemuck::cast(square);
        // SAFETY: every x86-64 processor has SSE.
        unsafe { _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d) };
        bytemuck::cast([a, b, c, d])
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::array::from_fn(|column| square.map(|row| row[column]))
}
