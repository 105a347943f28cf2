//! Products whose left factor is nearly all zeros, as bags of words and one-hot codes are.

use super::packed::{Packed, panel_width};
use super::rows::{Rows, RowsMut};
use super::simd::Lanes;

/// Narrower rows are not worth a look.
const LEAST_WIDTH: usize = 256;
/// The dense product is as fast if more than one value in this many counts.
const ONE_IN: usize = 12;
const STRETCH: usize = 32;

/// The row of the output, the row of the right factor, and the value, for all that are not 0.
pub(super) struct Nonzeros(Vec<(usize, usize, f32)>);

impl Nonzeros {
    /// `None` as soon as there are too many, which for dense rows is at once.
    #[inline]
    pub fn of(left: Rows) -> Option<Self> {
        (left.width() >= LEAST_WIDTH).then(|| vectorised!(|_simd| Self::find(left)))?
    }

    #[inline(always)]
    fn find(left: Rows) -> Option<Self> {
        let mut found = Vec::new();
        for row in 0..left.len() {
            let (stretches, rest) = left.row(row).as_chunks::<STRETCH>();
            for (values, first) in stretches.iter().zip((0..).step_by(STRETCH)) {
                note(&mut found, row, first, values);
            }
            note(&mut found, row, stretches.len() * STRETCH, rest);
            if found.len() * ONE_IN > (row + 2) * left.width() {
                return None;
            }
        }
        Some(Self(found))
    }

    pub fn transposed(mut self) -> Self {
        self.0.iter_mut().for_each(|(row, column, _)| std::mem::swap(row, column));
        self
    }

    /// Adds the product to `out`, in the order in which the dense product would.
    pub fn add_product(&self, right: &Packed, mut out: RowsMut) {
        let width = out.rows().width();
        for first in (0..width).step_by(panel_width()) {
            let columns = first..width.min(first + panel_width());
            let (right, mut out) = (right.panel(&columns), out.narrow(&columns));
            vectorised!(|simd| for &(to, from, value) in &self.0 {
                let (sums, terms) = (out.row(to), right.row(from));
                for span in simd.spans(terms.len()) {
                    span.store(sums, simd.splat(value).mul_add(span.load(terms), span.load(sums)));
                }
            });
        }
    }
}

/// The values are compared all at once, since a branch for each would often be guessed wrong.
#[inline(always)]
fn note(found: &mut Vec<(usize, usize, f32)>, row: usize, first: usize, values: &[f32]) {
    let mut mask = 0u32;
    for (place, &value) in values.iter().enumerate() {
        mask |= u32::from(value != 0.0) << place;
    }
    while mask != 0 {
        let place = mask.trailing_zeros() as usize;
        found.push((row, first + place, values[place]));
        mask &= mask - 1;
    }
}
