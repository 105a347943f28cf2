//! The one matrix product, for layers, their input gradients and their weight gradients.

use std::slice::from_raw_parts;

use super::lookahead::{Share, fetch_line};
use super::packed::{Packed, panel_width};
use super::rows::{Rows, RowsMut};
use super::simd::{Lanes, Span, lanes, padded};
use super::sparse::Nonzeros;

/// What happens to a sum before it is stored.
#[derive(Clone, Copy)]
pub(super) enum Finish<'a> {
    Plain,
    Relu,
    /// Zeroes it where these outputs of a ReLU are 0.
    Gate(Rows<'a>),
    Scale(Rows<'a>),
}

/// out = finish(a product + the addends, + what `out` held if it accumulates).
pub(super) struct Sum<'a, 'b> {
    pub out: RowsMut<'a>,
    pub accumulate: bool,
    pub addends: &'b [Rows<'b>],
    pub finish: Finish<'b>,
    /// Rows that will be needed soon. They are fetched behind the arithmetic.
    pub ahead: Share<'b>,
}

impl<'a> Sum<'a, '_> {
    pub fn into(out: RowsMut<'a>) -> Self {
        Self {
            out,
            accumulate: false,
            addends: &[],
            finish: Finish::Plain,
            ahead: Share::default(),
        }
    }

    /// The product is `left` × `right`.
    pub fn product(self, left: Rows, right: &Packed) {
        let out = self.out.rows();
        assert!(left.len() == out.len() && right.dims() == [left.width(), out.width()]);
        match Nonzeros::of(left) {
            Some(nonzeros) => self.sparse_product(left, &nonzeros, right),
            None => self.multiply(left, 1, right, left.width()),
        }
    }

    /// The product is `left`ᵀ × the rows of `right`, which are padded to whole vectors.
    pub fn transposed_product(self, left: Rows, right: &[f32]) {
        let (depth, stride) = (left.len(), padded(self.out.rows().width()));
        assert!(depth > 0 && left.width() == self.out.rows().len());
        let (_, step) = left.layout().expect("the left rows are consecutive");
        let right = &Packed::Strided(Rows::new(right, depth, stride, stride));
        match Nonzeros::of(left) {
            Some(nonzeros) => self.sparse_product(left.columns(), &nonzeros.transposed(), right),
            None => self.multiply(left.columns(), step, right, depth),
        }
    }

    /// Dense products of no depth bring the addends before it, and the finish after it.
    fn sparse_product(self, left: Rows, nonzeros: &Nonzeros, right: &Packed) {
        let Self { mut out, accumulate, addends, finish, .. } = self;
        if !accumulate || !addends.is_empty() {
            Sum { accumulate, addends, ..Sum::into(out.reborrow()) }.multiply(left, 0, right, 0);
        }
        nonzeros.add_product(right, out.reborrow());
        if !matches!(finish, Finish::Plain) {
            Sum { accumulate: true, finish, ..Sum::into(out) }.multiply(left, 0, right, 0);
        }
    }

    /// From the start of each left row, there must be one float every `step` for each of the
    /// first `depth` right rows.
    fn multiply(mut self, left: Rows, step: usize, right: &Packed, depth: usize) {
        let (rows, width) = (self.out.rows().len(), self.out.rows().width());
        let factors = match &self.finish {
            Finish::Gate(factors) | Finish::Scale(factors) => Some(factors),
            _ => None,
        };
        assert!(self.addends.iter().chain(factors).all(|x| x.len() == rows && x.width() == width));
        assert!(depth <= right.dims()[0]);
        let (lanes, widest) = (lanes(), panel_width());
        for first in (0..width).step_by(widest) {
            let columns = widest.min(width - first);
            let right = right.panel(&(first..first + columns));
            let (right, stride) = right.layout().expect("the rows are consecutive");
            let (panel, sum) = (&Panel { left, step, right, stride, depth, first, columns }, &self);
            macro_rules! blocks_of {
                ($rows:literal, $vectors:literal) => {
                    // SAFETY: the shapes have been checked, and a panel has whole vectors.
                    unsafe {
                        match columns == $vectors * lanes {
                            true => vectorised!(|simd| panel.run::<_, $rows, $vectors, true>(simd, sum)),
                            false => vectorised!(|simd| panel.run::<_, $rows, $vectors, false>(simd, sum)),
                        }
                    }
                };
            }
            if columns <= lanes {
                blocks_of!(8, 1)
            } else if columns <= 2 * lanes && lanes == 8 {
                blocks_of!(6, 2)
            } else if columns <= 2 * lanes {
                blocks_of!(8, 2)
            } else if columns <= 3 * lanes {
                blocks_of!(8, 3)
            } else {
                blocks_of!(6, 4)
            }
            self.ahead.scattered = &[];
        }
    }
}

/// The columns of the product that one register block covers.
struct Panel<'a> {
    left: Rows<'a>,
    step: usize,
    right: *const f32,
    stride: usize,
    depth: usize,
    first: usize,
    columns: usize,
}

impl Panel<'_> {
    /// Takes `R` rows of `V` vectors at a time, and holds them in registers from the addends to
    /// the store. The last vector is partial unless `WHOLE`.
    ///
    /// # Safety
    /// Every operand of the sum must have this panel's columns for each row of the output, and the
    /// factors must have `depth` steps.
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "plain loops unroll into registers")]
    unsafe fn run<S: Lanes, const R: usize, const V: usize, const WHOLE: bool>(
        &self,
        simd: S,
        sum: &Sum,
    ) {
        // A block that does not fit in the registers is never chosen.
        if const { S::F32_LANES == 8 && R * V > 12 } {
            unreachable!();
        }
        let Self { left, step, right, stride, depth, first, .. } = *self;
        let (lanes, zero, out) = (S::F32_LANES, simd.splat(0.0), sum.out.rows());
        let last_len = if WHOLE { lanes } else { (self.columns - (V - 1) * lanes).min(lanes - 1) };
        let columns = (V - 1) * lanes + last_len;
        let mut spans = [Span { simd, start: 0, len: last_len }; V];
        for v in 0..V {
            spans[v] =
                Span { simd, start: v * lanes, len: if v + 1 < V { lanes } else { last_len } };
        }
        let pace = sum.ahead.runs.map_or(0, |runs| runs.pace(R * V * lanes));
        for row in (0..out.len()).step_by(R) {
            for rows in sum.ahead.scattered {
                rows.fetch(row..row + R);
            }
            // A short last block repeats its last row, which is then stored again unchanged.
            let mut places = [0; R];
            for r in 0..R {
                places[r] = (row + r).min(out.len() - 1);
            }
            let mut block = [[zero; V]; R];
            // Runs the body on each register `x`, with `other` from the same place of `rows`.
            macro_rules! each {
                ($rows:ident, |$x:ident, $other:ident| $body:expr) => {{
                    // SAFETY: the caller promises these rows and columns.
                    let starts = unsafe { $rows.starts(&places) };
                    for r in 0..R {
                        // SAFETY: as above.
                        let values = unsafe { from_raw_parts(starts[r].add(first), columns) };
                        for v in 0..V {
                            let ($x, $other) = (block[r][v], spans[v].load(values));
                            block[r][v] = $body;
                        }
                    }
                }};
            }
            if sum.accumulate {
                each!(out, |_zero, earlier| earlier);
            }
            for addend in sum.addends {
                each!(addend, |x, term| x + term);
            }

            // SAFETY: the caller promises these rows.
            let lefts = unsafe { left.starts(&places) };
            macro_rules! step {
                ($k:ident) => {{
                    // SAFETY: the caller promises `depth` rows of `V` vectors.
                    let right = unsafe { from_raw_parts(right.add($k * stride), V * lanes) };
                    let mut weights = [zero; V];
                    for v in 0..V {
                        weights[v] = Span { simd, start: v * lanes, len: lanes }.load(right);
                    }
                    for r in 0..R {
                        // SAFETY: the caller promises `depth` steps from each left row.
                        let factor = simd.splat(unsafe { *lefts[r].add($k * step) });
                        for v in 0..V {
                            block[r][v] = factor.mul_add(weights[v], block[r][v]);
                        }
                    }
                }};
            }
            if let Some(start) = sum.ahead.runs.and_then(|runs| runs.advance(depth * pace)) {
                for k in 0..depth {
                    fetch_line(start + k * pace);
                    step!(k);
                }
            } else {
                for k in 0..depth {
                    step!(k);
                }
            }

            match sum.finish {
                Finish::Plain => {}
                Finish::Relu => {
                    for x in block.as_flattened_mut() {
                        *x = x.if_less(zero, zero, *x);
                    }
                }
                Finish::Gate(outputs) => each!(outputs, |x, output| output.if_equal(zero, zero, x)),
                Finish::Scale(factors) => each!(factors, |x, factor| x * factor),
            }
            // SAFETY: the caller promises these rows.
            let starts = unsafe { out.starts(&places) };
            for r in 0..R {
                // SAFETY: and these columns, and the sum has the rows to itself.
                let values = unsafe {
                    std::slice::from_raw_parts_mut(starts[r].add(first).cast_mut(), columns)
                };
                for v in 0..V {
                    spans[v].store(values, block[r][v]);
                }
            }
        }
    }
}
