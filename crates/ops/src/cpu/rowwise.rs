//! Simple passes over the rows of a tile.

use super::rows::{Rows, RowsMut};
use super::simd::Lanes;

/// out = the sum of the terms, + what `out` held if it accumulates.
pub(super) fn add_rows(mut out: RowsMut, mut accumulate: bool, terms: &[Rows]) {
    if terms.is_empty() && !accumulate {
        (0..out.rows().len()).for_each(|row| out.row(row).fill(0.0));
    }
    for group in terms.chunks(3) {
        match *group {
            [a] => add_group(out.reborrow(), accumulate, [a]),
            [a, b] => add_group(out.reborrow(), accumulate, [a, b]),
            [a, b, c] => add_group(out.reborrow(), accumulate, [a, b, c]),
            _ => unreachable!("groups have one to three terms"),
        }
        accumulate = true;
    }
}

fn add_group<const N: usize>(mut out: RowsMut, accumulate: bool, terms: [Rows; N]) {
    let width = out.rows().width();
    vectorised!(|simd, width| for row in 0..out.rows().len() {
        let out = &mut out.row(row)[..width];
        let mut rows = [&[][..]; N];
        for (values, term) in rows.iter_mut().zip(&terms) {
            *values = &term.row(row)[..width];
        }
        for span in simd.spans(width) {
            let mut sum = span.load(rows[0]);
            for values in &rows[1..] {
                sum = sum + span.load(values);
            }
            span.store(out, if accumulate { sum + span.load(out) } else { sum });
        }
    });
}

/// sums += the sum of the rows.
pub(super) fn add_column_sums(sums: &mut [f32], rows: Rows) {
    let width = rows.width();
    vectorised!(|simd, width| add_run(simd, rows, &mut sums[..width], false));
}

/// sums = the sum of the rows, + what `sums` held unless they are `fresh`.
#[inline(always)]
pub(super) fn add_run<S: Lanes>(simd: S, rows: Rows, sums: &mut [f32], fresh: bool) {
    let width = sums.len();
    assert!(width == rows.width());
    // Four vectors at a time hide the latency of an addition.
    let mut start = 0;
    while start < width {
        let columns = (4 * simd.lanes()).min(width - start);
        let mut totals = [simd.splat(0.0); 4];
        for row in 0..rows.len() {
            let values = &rows.row(row)[start..][..columns];
            for (total, span) in totals.iter_mut().zip(simd.spans(columns)) {
                *total = *total + span.load(values);
            }
        }
        let sums = &mut sums[start..][..columns];
        for (&total, span) in totals.iter().zip(simd.spans(columns)) {
            span.store(sums, if fresh { total } else { total + span.load(sums) });
        }
        start += columns;
    }
}

/// out = `rows`, with each head's columns scaled by that head's weight.
pub(super) fn scale_heads(mut out: RowsMut, rows: Rows, weights: Rows) {
    let width = rows.width() / weights.width();
    if width == 0 {
        return;
    }
    vectorised!(|simd, width in 4 8 16 32 64| for row in 0..rows.len() {
        let heads = out.row(row).chunks_exact_mut(width).zip(rows.row(row).chunks_exact(width));
        for ((out, values), &weight) in heads.zip(weights.row(row)) {
            for span in simd.spans(width) {
                span.store(out, span.load(values) * simd.splat(weight));
            }
        }
    });
}

/// out = for each head, the dot product of its columns in `left` and `right`.
pub(super) fn dot_heads(mut out: RowsMut, left: Rows, right: Rows) {
    let width = left.width() / out.rows().width();
    if width == 0 {
        return add_rows(out, false, &[]);
    }
    vectorised!(|simd, width in 4 8 16 32 64| for row in 0..left.len() {
        let heads = left.row(row).chunks_exact(width).zip(right.row(row).chunks_exact(width));
        for ((left, right), out) in heads.zip(out.row(row)) {
            let mut sum = simd.splat(0.0);
            for span in simd.spans(width) {
                sum = span.load(left).mul_add(span.load(right), sum);
            }
            *out = sum.sum();
        }
    });
}

/// out += `shares` where `values` equal `extremes`: the gradient of a maximum or a minimum.
pub(super) fn add_to_winners(mut out: RowsMut, values: Rows, extremes: Rows, shares: Rows) {
    let width = values.width();
    vectorised!(|simd, width| for row in 0..values.len() {
        let (out, values) = (&mut out.row(row)[..width], &values.row(row)[..width]);
        let (extremes, shares) = (&extremes.row(row)[..width], &shares.row(row)[..width]);
        for span in simd.spans(width) {
            let (sum, share) = (span.load(out), span.load(shares));
            span.store(out, span.load(values).if_equal(span.load(extremes), sum + share, sum));
        }
    });
}

/// out = `rows` / `divisors`, element by element.
pub(super) fn divide(mut out: RowsMut, rows: Rows, divisors: Rows) {
    let width = rows.width();
    vectorised!(|simd| for row in 0..rows.len() {
        for span in simd.spans(width) {
            span.store(out.row(row), span.load(rows.row(row)) / span.load(divisors.row(row)));
        }
    });
}

/// out = each row over the size of its segment. `offsets` has one more entry than there are rows.
pub(super) fn divide_by_size(mut out: RowsMut, rows: Rows, offsets: &[u32]) {
    let width = rows.width();
    vectorised!(|simd| for (row, ends) in offsets.windows(2).enumerate() {
        let size = simd.splat((ends[1] - ends[0]).max(1) as f32);
        for span in simd.spans(width) {
            span.store(out.row(row), span.load(rows.row(row)) / size);
        }
    });
}
