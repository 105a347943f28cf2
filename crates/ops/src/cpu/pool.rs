//! Reducing rows that arrive a tile at a time, in the order of their segments.
//!
//! The chunk in which a segment starts writes its row. A chunk that starts inside a segment
//! keeps that piece apart as its carry, and the carries are folded in afterwards, in order.

use std::ops::Range;

use super::buffer::Buffer;
use super::chunks::Chunks;
use super::matrix::Matrix;
use super::rows::{Rows, SharedRows};
use super::rowwise::{add_run, divide, divide_by_size};
use super::simd::Lanes;
use crate::{Index, Reduction};

/// One reduction in progress.
pub(super) struct Pool<'a> {
    index: &'a Index,
    reduction: Reduction,
    chunks: Chunks,
    totals: Pooled,
    /// The values of every chunk but the first, and then their ties.
    carries: Buffer,
}

/// The factor that turns this reduction into a maximum, if there is one.
fn sign(reduction: Reduction) -> Option<f32> {
    match reduction {
        Reduction::Sum | Reduction::Mean => None,
        Reduction::Max => Some(1.0),
        Reduction::Min => Some(-1.0),
    }
}

impl<'a> Pool<'a> {
    pub fn new(index: &'a Index, reduction: Reduction, width: usize, chunks: Chunks) -> Self {
        let cells = || Matrix::unwritten([index.segments(), width]);
        let totals = Pooled { values: cells(), ties: sign(reduction).map(|_| cells()) };
        let carries = Buffer::new((chunks.count() - 1) * totals.widths().iter().sum::<usize>());
        Self { index, reduction, chunks, totals, carries }
    }

    pub fn shared(&mut self) -> SharedPool<'_> {
        let ([width, tie_width], count) = (self.totals.widths(), self.chunks.count() - 1);
        let (values, ties) = self.carries.split_at_mut(count * width);
        SharedPool {
            offsets: self.index.offsets(),
            sign: sign(self.reduction),
            chunks: self.chunks,
            totals: self.totals.shared(),
            carries: [
                SharedRows::new(values, count, width),
                SharedRows::new(ties, count, tie_width),
            ],
        }
    }

    /// To be called when every row has been added.
    pub fn finish(mut self) -> Pooled {
        let Self { index, reduction, chunks, .. } = self;
        let (offsets, width) = (index.offsets(), self.totals.values.width());
        if index.rows() == 0 {
            self.totals.values.values_mut().fill(0.0);
        }
        let shared = (chunks.count() > 1).then(|| self.shared());
        for chunk in 1..chunks.count() {
            let start = chunks.range(chunk).start;
            let next = first_segment_from(offsets, start);
            if let Some(pool) = shared.as_ref().filter(|_| offsets[next] as usize > start) {
                // SAFETY: the pool is ours alone, and these two claims end with the fold.
                let (cells, [carry, counts]) =
                    unsafe { (claim(&pool.totals, next - 1), claim(&pool.carries, chunk - 1)) };
                let carry = Rows::repeated(carry, 1);
                vectorised!(|simd| fold(simd, width, pool.sign, carry, Some(counts), cells, false));
            }
        }
        if reduction == Reduction::Mean {
            self.totals.values = per_row(&self.totals.values, index);
        }
        self.totals
    }
}

/// One row of the values, and the same of the ties.
///
/// # Safety
/// No other live claim may include the row.
#[inline(always)]
#[expect(clippy::mut_from_ref)]
unsafe fn claim<'a>(cells: &'a [SharedRows; 2], row: usize) -> [&'a mut [f32]; 2] {
    // SAFETY: the caller keeps others out.
    unsafe { [cells[0].claim_block(row..row + 1), cells[1].claim_block(row..row + 1)] }
}

/// The first segment that starts at or after this row.
fn first_segment_from(offsets: &[u32], row: usize) -> usize {
    offsets.partition_point(|&offset| (offset as usize) < row)
}

/// Each segment's values over its number of rows.
fn per_row(values: &Matrix, index: &Index) -> Matrix {
    Matrix::from_ranges([values.height(), values.width()], |range, out| {
        let offsets = &index.offsets()[range.start..=range.end];
        divide_by_size(out, values.rows().slice(range), offsets);
    })
}

/// The result of a reduction.
pub(super) struct Pooled {
    pub values: Matrix,
    /// For a maximum or a minimum, how many rows tie for each value.
    ties: Option<Matrix>,
}

impl Pooled {
    fn widths(&self) -> [usize; 2] {
        [self.values.width(), self.ties.as_ref().map_or(0, Matrix::width)]
    }

    fn shared(&mut self) -> [SharedRows<'_>; 2] {
        let no_ties = SharedRows::new(&mut [], self.values.height(), 0);
        [self.values.shared(), self.ties.as_mut().map_or(no_ties, Matrix::shared)]
    }

    /// What the backward pass needs.
    pub fn adjoint(&self, index: &Index, reduction: Reduction) -> Adjoint {
        let extremes = self.ties.clone().map(|ties| (self.values.clone(), ties));
        Adjoint { index: index.clone(), reduction, extremes }
    }
}

/// The way back from the gradient of a reduction to that of its rows.
pub(super) struct Adjoint {
    pub index: Index,
    reduction: Reduction,
    extremes: Option<(Matrix, Matrix)>,
}

impl Adjoint {
    /// For a maximum or a minimum, the values that a row must equal to get its share.
    pub fn extremes(&self) -> Option<&Matrix> {
        self.extremes.as_ref().map(|(values, _)| values)
    }

    /// For each segment, the gradient of one of its rows.
    pub fn shares(&self, gradient: Matrix) -> Matrix {
        match &self.extremes {
            Some((_, ties)) => Matrix::from_ranges([ties.height(), ties.width()], |range, out| {
                divide(out, gradient.rows().slice(range.clone()), ties.rows().slice(range));
            }),
            None if self.reduction == Reduction::Mean => per_row(&gradient, &self.index),
            None => gradient,
        }
    }
}

/// A pool while the threads fill it.
pub(super) struct SharedPool<'a> {
    offsets: &'a [u32],
    sign: Option<f32>,
    chunks: Chunks,
    totals: [SharedRows<'a>; 2],
    carries: [SharedRows<'a>; 2],
}

impl SharedPool<'_> {
    /// # Safety
    /// A chunk may have only one inlet at a time.
    pub unsafe fn inlet(&self, chunk: usize) -> Inlet<'_> {
        let rows = self.chunks.range(chunk);
        let owned = first_segment_from(self.offsets, rows.start);
        let continues = self.offsets[owned] as usize > rows.start;
        Inlet { pool: self, chunk, owned, segment: owned - usize::from(continues), rows }
    }
}

/// Takes the rows of one chunk, in order.
pub(super) struct Inlet<'a> {
    pool: &'a SharedPool<'a>,
    chunk: usize,
    /// The first segment that starts in this chunk.
    owned: usize,
    /// The first segment that is not complete.
    segment: usize,
    /// The rows still to come.
    rows: Range<usize>,
}

impl Inlet<'_> {
    pub fn add(&mut self, tile: Rows) {
        let (&mut Self { pool, chunk, owned, mut segment, .. }, width) = (&mut *self, tile.width());
        let (start, end) = (self.rows.start, self.rows.start + tile.len());
        assert!(end <= self.rows.end);
        let (offsets, sign) = (pool.offsets, pool.sign);
        let opens_chunk = start == pool.chunks.range(chunk).start;
        // The last tile of all also takes the empty segments after it.
        let limit = end + usize::from(end == offsets[offsets.len() - 1] as usize);
        self.rows.start = end;
        self.segment = vectorised!(|simd, width| {
            while segment + 1 < offsets.len() && (offsets[segment] as usize) < limit {
                let (from, to) = (offsets[segment] as usize, offsets[segment + 1] as usize);
                let (cells, row) = if segment < owned {
                    (&pool.carries, chunk - 1)
                } else {
                    (&pool.totals, segment)
                };
                // SAFETY: only this chunk writes its carry, and the segments that start in it.
                let cells = unsafe { claim(cells, row) };
                let run = tile.slice(from.max(start) - start..to.min(end) - start);
                fold(simd, width, sign, run, None, cells, from >= start || opens_chunk);
                if to > end {
                    break;
                }
                segment += 1;
            }
            segment
        });
    }
}

/// Folds a run of rows into a segment's cells, or starts the cells with it if they are `fresh`.
/// `counts` says how many tied rows each value stands for, if not one.
#[inline(always)]
fn fold<S: Lanes>(
    simd: S,
    width: usize,
    sign: Option<f32>,
    run: Rows,
    counts: Option<&[f32]>,
    [values, ties]: [&mut [f32]; 2],
    fresh: bool,
) {
    let (values, zero) = (&mut values[..width], simd.splat(0.0));
    let Some(sign) = sign else { return add_run(simd, run, values, fresh) };
    let sign = simd.splat(sign);
    for span in simd.spans(width) {
        let (mut best, mut tied) = match fresh {
            true => (simd.splat(f32::NEG_INFINITY), zero),
            false => (span.load(values) * sign, span.load(ties)),
        };
        let count = match counts {
            Some(counts) => span.load(counts),
            None => simd.splat(1.0),
        };
        for row in 0..run.len() {
            let x = span.load(&run.row(row)[..width]) * sign;
            tied = best.if_less(x, count, best.if_equal(x, tied + count, tied));
            // Only NaN differs from itself, and once it is the best nothing replaces it.
            best = x.if_equal(x, best.if_less(x, x, best), x);
        }
        span.store(values, if run.len() == 0 { zero } else { best * sign });
        span.store(ties, tied);
    }
}
