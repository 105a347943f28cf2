//! The one matrix product, for layers, their input gradients and their weight gradients.

use super::buffer::Buffer;
use super::rows::{Rows, RowsMut};
use super::simd::{Lanes, Span, Vector, lanes, padded};

/// The columns that one register block covers.
fn panel_width(lanes: usize) -> usize {
    if lanes == 8 { 16 } else { 4 * lanes }
}

/// A weight matrix in aligned panels of whole vectors, so that a panel stays in cache.
pub(super) struct Packed {
    panels: Buffer,
    depth: usize,
    width: usize,
}

impl Packed {
    pub fn new(weight: Rows) -> Self {
        Self::build(weight.len(), weight.width(), |row, first, out| {
            out.copy_from_slice(&weight.row(row)[first..][..out.len()]);
        })
    }

    pub fn transposed(weight: Rows) -> Self {
        Self::build(weight.width(), weight.len(), |row, first, out| {
            for (column, value) in out.iter_mut().enumerate() {
                *value = weight.row(first + column)[row];
            }
        })
    }

    fn build(depth: usize, width: usize, read: impl Fn(usize, usize, &mut [f32])) -> Self {
        let mut panels = Buffer::new(depth * padded(width));
        let widest = panel_width(lanes());
        for first in (0..width).step_by(widest) {
            let columns = widest.min(width - first);
            let panel = &mut panels[first * depth..][..depth * padded(columns)];
            for (row, out) in panel.chunks_exact_mut(padded(columns)).enumerate() {
                let (values, padding) = out.split_at_mut(columns);
                read(row, first, values);
                if !padding.is_empty() {
                    padding.fill(0.0);
                }
            }
        }
        Self { panels, depth, width }
    }
}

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
}

impl<'a> Sum<'a, '_> {
    pub fn into(out: RowsMut<'a>) -> Self {
        Self { out, accumulate: false, addends: &[], finish: Finish::Plain }
    }

    /// The product is `left` × `right`.
    pub fn product(self, left: Rows, right: &Packed) {
        let out = self.out.rows();
        assert_eq!([left.len(), left.width(), right.width], [out.len(), right.depth, out.width()]);
        let (depth, panels) = (right.depth, right.panels.as_ptr());
        let factors = Factors { left, transposed: None, right: panels, stride: None, depth };
        // SAFETY: the shapes agree, and packed panels have whole vectors.
        unsafe { self.multiply(factors) }
    }

    /// The product is `left`ᵀ × the rows of `right`, which are padded to whole vectors.
    pub fn transposed_product(self, left: Rows, right: &[f32]) {
        let (depth, stride) = (left.len(), padded(self.out.rows().width()));
        assert!(depth > 0 && left.width() == self.out.rows().len());
        assert!(right.len() >= depth * stride);
        let transposed = Some(left.stride().expect("the left rows are consecutive"));
        let (right, stride) = (right.as_ptr(), Some(stride));
        // SAFETY: the shapes agree, as just checked.
        unsafe { self.multiply(Factors { left, transposed, right, stride, depth }) }
    }

    /// # Safety
    /// The factors must hold `depth` steps for every row and every vector of the output.
    unsafe fn multiply(mut self, factors: Factors) {
        let (width, widest) = (self.out.rows().width(), panel_width(lanes()));
        for first in (0..width).step_by(widest) {
            let columns = widest.min(width - first);
            let (right, stride) = match factors.stride {
                Some(stride) => (factors.right.wrapping_add(first), stride),
                None => (factors.right.wrapping_add(first * factors.depth), padded(columns)),
            };
            let panel = &Panel { factors, right, stride, first, columns };
            let sum = &mut self;
            // SAFETY: the caller's promise covers this panel.
            unsafe {
                match (padded(columns) / lanes(), lanes()) {
                    (1, _) => vectorised!(|simd| panel.rows::<_, 8, 1>(simd, sum)),
                    (2, 8) => vectorised!(|simd| panel.rows::<_, 6, 2>(simd, sum)),
                    (2, _) => vectorised!(|simd| panel.rows::<_, 8, 2>(simd, sum)),
                    (3, _) => vectorised!(|simd| panel.rows::<_, 8, 3>(simd, sum)),
                    _ => vectorised!(|simd| panel.rows::<_, 6, 4>(simd, sum)),
                }
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Factors<'a> {
    left: Rows<'a>,
    /// The stride of `left`, if its columns are the rows of the product.
    transposed: Option<usize>,
    right: *const f32,
    /// The stride of `right`, unless it is packed.
    stride: Option<usize>,
    depth: usize,
}

/// The columns of the product that one register block covers.
struct Panel<'a> {
    factors: Factors<'a>,
    right: *const f32,
    stride: usize,
    first: usize,
    columns: usize,
}

impl Panel<'_> {
    /// # Safety
    /// As for [`Sum::multiply`], and the panel must be `V` vectors wide.
    #[inline(always)]
    unsafe fn rows<S: Lanes, const R: usize, const V: usize>(&self, simd: S, sum: &mut Sum) {
        let (mut row, rows) = (0, sum.out.rows().len());
        // SAFETY: the caller's promise covers every block.
        unsafe {
            while row + R <= rows {
                self.block::<S, R, V>(simd, row, sum);
                row += R;
            }
            if row + 4 <= rows {
                self.block::<S, 4, V>(simd, row, sum);
                row += 4;
            }
            if row + 2 <= rows {
                self.block::<S, 2, V>(simd, row, sum);
                row += 2;
            }
            if row < rows {
                self.block::<S, 1, V>(simd, row, sum);
            }
        }
    }

    /// `R` rows of `V` vectors, held in registers from the addends to the store.
    ///
    /// # Safety
    /// As for [`rows`](Self::rows).
    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "plain loops unroll into registers")]
    unsafe fn block<S: Lanes, const R: usize, const V: usize>(
        &self,
        simd: S,
        row: usize,
        sum: &mut Sum,
    ) {
        let (lanes, zero) = (S::F32_LANES, simd.splat(0.0));
        let mut block = [[zero; V]; R];
        let Factors { left, transposed, depth, .. } = self.factors;
        let mut lefts = [std::ptr::null(); R];
        for r in 0..R {
            lefts[r] = match transposed {
                Some(_) => left.pointer(0).wrapping_add(row + r),
                None => left.pointer(row + r),
            };
        }
        let (step, stride) = (transposed.unwrap_or(1), self.stride);
        for k in 0..depth {
            // SAFETY: the caller promises `depth` rows of `V` vectors.
            let right =
                unsafe { std::slice::from_raw_parts(self.right.add(k * stride), V * lanes) };
            let mut weights = [zero; V];
            for v in 0..V {
                weights[v] = Span { simd, start: v * lanes, len: lanes }.load(right);
            }
            for r in 0..R {
                // SAFETY: the caller promises `depth` steps from each left row.
                let factor = simd.splat(unsafe { *lefts[r].add(k * step) });
                for v in 0..V {
                    block[r][v] = factor.mul_add(weights[v], block[r][v]);
                }
            }
        }
        if self.columns == V * lanes {
            finish(simd, block, row, self.first, V * lanes, sum);
        } else {
            finish(simd, block, row, self.first, self.columns, sum);
        }
    }
}

#[inline(always)]
fn finish<S: Lanes, const R: usize, const V: usize>(
    simd: S,
    mut block: [[Vector<S>; V]; R],
    row: usize,
    first: usize,
    columns: usize,
    sum: &mut Sum,
) {
    let (lanes, zero) = (S::F32_LANES, simd.splat(0.0));
    // Runs the body on each register `x`, with `span` on the matching row of `rows`.
    macro_rules! each {
        (|$x:ident, $span:ident, $values:ident in $rows:ident| $body:expr) => {
            for r in 0..R {
                let $values = &$rows.row(row + r)[first..first + columns];
                for v in 0..V {
                    let len = if v + 1 < V { lanes } else { columns - v * lanes };
                    let ($x, $span) = (&mut block[r][v], Span { simd, start: v * lanes, len });
                    $body;
                }
            }
        };
    }
    let out = sum.out.rows();
    if sum.accumulate {
        each!(|x, span, values in out| *x = *x + span.load(values));
    }
    for &addend in sum.addends {
        each!(|x, span, values in addend| *x = *x + span.load(values));
    }
    match sum.finish {
        Finish::Plain => {}
        Finish::Relu => {
            for x in block.as_flattened_mut() {
                *x = x.if_less(zero, zero, *x);
            }
        }
        Finish::Gate(outputs) => each!(|x, span, values in outputs| {
            *x = span.load(values).if_equal(zero, zero, *x)
        }),
        Finish::Scale(by) => each!(|x, span, values in by| *x = *x * span.load(values)),
    }
    let mut out = sum.out.reborrow();
    for (r, vectors) in block.iter().enumerate() {
        let values = &mut out.row(row + r)[first..first + columns];
        for (v, &x) in vectors.iter().enumerate() {
            let len = if v + 1 < V { lanes } else { columns - v * lanes };
            Span { simd, start: v * lanes, len }.store(values, x);
        }
    }
}
