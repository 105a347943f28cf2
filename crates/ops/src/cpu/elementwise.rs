//! Activations, dropout and the segment softmax as operations of their own.

use burn::Tensor;

use super::Call;
use super::activation::{activate as activate_values, exp};
use super::chunks::Chunks;
use super::matrix::Matrix;
use super::rows::{Rows, RowsMut};
use super::rowwise::add_rows;
use super::segment::{Source, pool};
use crate::{Activation, DropoutMask, Index, Reduction};

/// Replaces each value of `x` by a function of it and of the value in the same place of `other`.
fn combine(mut x: Matrix, other: &Matrix, function: impl Fn(f32, f32) -> f32 + Sync) -> Matrix {
    let (chunks, width, function) =
        (Chunks::streaming(x.height(), x.width()), x.width(), &function);
    let shared = x.shared();
    chunks.share(|_, rows| {
        let other = &other.values()[rows.start * width..rows.end * width];
        // SAFETY: chunks do not overlap.
        let values = unsafe { shared.claim_block(rows) };
        vectorised!(|_simd| for (value, &other) in values.iter_mut().zip(other) {
            *value = function(*value, other);
        });
    });
    x
}

pub(crate) fn activate(activation: Activation, x: Tensor<2>, bias: Option<Tensor<1>>) -> Tensor<2> {
    let mut call = Call::default();
    let (slot, bias) = (call.add(x), bias.map(|bias| call.add(bias)));
    let (x, shift) = (&call.values[slot], bias.map(|bias| call.values[bias].values()));
    let (height, width) = (x.height(), x.width());
    let [mut y, mut slopes] = [(); 2].map(|()| Matrix::unwritten(x.shape()));
    let shared = [y.shared(), slopes.shared()];
    Chunks::streaming(height, width).share(|_, rows| {
        // SAFETY: chunks do not overlap.
        let [values, slopes] = shared.each_ref().map(|x| unsafe { x.claim_block(rows.clone()) });
        let shifts = shift.map(|shift| Rows::repeated(shift, rows.len()));
        let terms: Vec<_> = shifts.into_iter().chain([x.rows().slice(rows.clone())]).collect();
        add_rows(RowsMut::new(values, rows.len(), width, width), false, &terms);
        activate_values(activation, values, slopes);
    });
    call.finish(y, move |gradient, gradients| {
        let gradient = combine(slopes, &gradient, |slope, gradient| slope * gradient);
        if let Some(bias) = bias {
            let (rows, all) = (Source::whole(gradient.clone()), Index::trusted(vec![0; height], 1));
            gradients.add(bias, || pool(&rows, None, &all, Reduction::Sum).values.into_vector());
        }
        gradients.add(slot, || gradient);
    })
}

pub(crate) fn drop_out(mask: DropoutMask, x: Tensor<2>) -> Tensor<2> {
    let masked = move |x: &Matrix| {
        let (mut y, width) = (Matrix::unwritten(x.shape()), x.width());
        let shared = y.shared();
        Chunks::streaming(x.height(), width).share(|_, rows| {
            // SAFETY: chunks do not overlap.
            let block = unsafe { shared.claim_block(rows.clone()) };
            vectorised!(|_simd| for (row, out) in rows.zip(block.chunks_exact_mut(width.max(1))) {
                let (key, values) = (mask.row_key(row as u32), &x.values()[row * width..][..width]);
                for (column, (out, value)) in out.iter_mut().zip(values).enumerate() {
                    *out = value * mask.factor(key, column as u32);
                }
            });
        });
        y
    };
    let mut call = Call::default();
    let slot = call.add(x);
    let y = masked(&call.values[slot]);
    call.finish(y, move |gradient, gradients| gradients.add(slot, || masked(&gradient)))
}

pub(crate) fn softmax(logits: Tensor<2>, index: &Index) -> Tensor<2> {
    let (mut call, index) = (Call::default(), index.clone());
    let slot = call.add(logits);
    // For each row, the reduction of its segment.
    let of_segment = move |x: &Matrix, reduction| {
        let reduced = pool(&Source::whole(x.clone()), None, &index, reduction).values;
        Source::gathered(reduced, &index).expand()
    };
    let logits = &call.values[slot];
    let powers = combine(of_segment(logits, Reduction::Max), logits, |largest, logit| {
        if logit == f32::NEG_INFINITY { 0.0 } else { exp(logit - largest) }
    });
    let weights = combine(of_segment(&powers, Reduction::Sum), &powers, |total, power| {
        if total == 0.0 { 0.0 } else { power / total }
    });
    // dx = y (g − Σ y g)
    call.finish(weights.clone(), move |gradient, gradients| {
        let products = combine(gradient, &weights, |gradient, weight| gradient * weight);
        let shares =
            combine(of_segment(&products, Reduction::Sum), &weights, |sum, weight| sum * weight);
        gradients.add(slot, || combine(products, &shares, |product, share| product - share));
    })
}
