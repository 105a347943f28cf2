//! The losses, in one pass each way.

use std::ops::Range;
use std::sync::OnceLock;

use burn::Tensor;

use super::Call;
use super::chunks::Chunks;
use super::matrix::Matrix;
use super::simd::Lanes;
use crate::Index;

pub(crate) fn mean_square(x: Tensor<2>) -> Tensor<1> {
    let mut call = Call::default();
    let slot = call.add(x);
    let x = call.values[slot].clone();
    let (width, count) = (x.width(), x.values().len().max(1));
    let mean = mean_over(Chunks::streaming(x.height(), width), count, |rows| {
        x.values()[rows.start * width..rows.end * width].chunks(4096).map(sum_of_squares).sum()
    });
    call.finish(mean, move |gradient, gradients| {
        gradients.add(slot, || scaled(x, 2.0 * f64::from(gradient.values()[0]) / count as f64));
    })
}

/// Adds up the chunks' sums in order, and divides by `count`.
fn mean_over(chunks: Chunks, count: usize, sum: impl Fn(Range<usize>) -> f64 + Sync) -> Matrix {
    let sums = vec![OnceLock::new(); chunks.count()];
    chunks.share(|chunk, rows| _ = sums[chunk].set(sum(rows)));
    let (total, mut mean) =
        (sums.iter().filter_map(OnceLock::get).sum::<f64>(), Matrix::unwritten([1]));
    mean.values_mut()[0] = (total / count as f64) as f32;
    mean
}

/// A loss's input is often dead by the backward pass, and then its memory can hold the result.
fn scaled(mut x: Matrix, factor: f64) -> Matrix {
    let (chunks, width, factor) =
        (Chunks::streaming(x.height(), x.width()), x.width(), factor as f32);
    let mut fresh = (!x.is_unique()).then(|| Matrix::unwritten(x.shape()));
    let (out, source) = match &mut fresh {
        Some(fresh) => (fresh.shared(), Some(x.values())),
        None => (x.shared(), None),
    };
    chunks.share(|_, rows| {
        let source = source.map(|values| &values[rows.start * width..rows.end * width]);
        // SAFETY: chunks do not overlap.
        let out = unsafe { out.claim_block(rows) };
        vectorised!(|simd| for span in simd.spans(out.len()) {
            span.store(out, span.load(source.unwrap_or(out)) * simd.splat(factor));
        });
    });
    fresh.unwrap_or(x)
}

fn sum_of_squares(values: &[f32]) -> f64 {
    f64::from(vectorised!(|simd| {
        let mut sums = [simd.splat(0.0); 4];
        let mut groups = values.chunks_exact(4 * simd.lanes());
        for group in &mut groups {
            for (span, sum) in simd.spans(4 * simd.lanes()).zip(&mut sums) {
                *sum = span.load(group).mul_add(span.load(group), *sum);
            }
        }
        let rest = groups.remainder();
        for span in simd.spans(rest.len()) {
            sums[0] = span.load(rest).mul_add(span.load(rest), sums[0]);
        }
        ((sums[0] + sums[1]) + (sums[2] + sums[3])).sum()
    }))
}

/// The mean over rows of log Σ exp(logits) − the logit of the row's class.
pub(crate) fn cross_entropy(logits: Tensor<2>, classes: &Index) -> Tensor<1> {
    let mut call = Call::default();
    let slot = call.add(logits);
    let logits = &call.values[slot];
    let (count, width) = (logits.height(), logits.width());
    // Each row's softmax, less 1 at its class.
    let mut slopes = Matrix::unwritten(logits.shape());
    let shared = slopes.shared();
    let mean = mean_over(Chunks::streaming(count, 4 * width), count, |rows| {
        let logits = &logits.values()[rows.start * width..rows.end * width];
        // SAFETY: chunks do not overlap.
        let slopes = unsafe { shared.claim_block(rows.clone()) };
        let mut sum = 0.0;
        let rows = slopes.chunks_mut(width).zip(logits.chunks(width)).zip(&classes.ids()[rows]);
        for ((slopes, logits), &class) in rows {
            let largest = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
            slopes.iter_mut().zip(logits).for_each(|(slope, x)| *slope = (x - largest).exp());
            let total: f32 = slopes.iter().sum();
            slopes.iter_mut().for_each(|slope| *slope /= total);
            slopes[class as usize] -= 1.0;
            sum += f64::from(total.ln() - (logits[class as usize] - largest));
        }
        sum
    });
    call.finish(mean, move |gradient, gradients| {
        gradients.add(slot, || scaled(slopes, f64::from(gradient.values()[0]) / count as f64));
    })
}
