//! The mean square, in one pass each way.

use std::sync::OnceLock;

use burn::Tensor;

use super::autodiff::Call;
use super::chunks::Chunks;
use super::matrix::Matrix;
use super::simd::Lanes;

pub(crate) fn mean_square(x: Tensor<2>) -> Tensor<1> {
    let mut call = Call::default();
    let slot = call.add(x);
    let mut x = call.values[slot].clone();
    let (width, count) = (x.width(), x.values().len().max(1) as f64);
    let chunks = Chunks::streaming(x.height(), width);
    let sums = vec![OnceLock::new(); chunks.count()];
    chunks.share(|chunk, rows| {
        let values = &x.values()[rows.start * width..rows.end * width];
        sums[chunk].get_or_init(|| values.chunks(4096).map(sum_of_squares).sum::<f64>());
    });
    let mut mean = Matrix::unwritten([1]);
    mean.values_mut()[0] = (sums.iter().filter_map(OnceLock::get).sum::<f64>() / count) as f32;

    call.finish(mean, move |gradient, gradients| {
        let factor = (2.0 * f64::from(gradient.values()[0]) / count) as f32;
        // The input is often dead by now, and then its memory can hold its gradient.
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
        gradients.add(slot, || fresh.unwrap_or(x));
    })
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
