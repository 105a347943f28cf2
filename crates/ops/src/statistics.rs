//! Segment statistics made of gathers and reductions.

use burn::Tensor;

use crate::{Index, Reduction, gather, reduce};

/// The population variance of each segment, and 0 for an empty one.
///
/// The mean is subtracted first, so values far from 0 keep their spread.
///
/// # Shapes
/// `[rows, width]` to `[segments, width]`
pub fn variance(values: Tensor<2>, index: &Index) -> Tensor<2> {
    // Deviations sum to 0, so no gradient flows through the mean.
    let mean = reduce(values.clone().without_autodiff(), index, Reduction::Mean);
    let deviations = values - gather(mean, index);
    reduce(deviations.clone() * deviations, index, Reduction::Mean)
}

/// The square root of the [`variance`]. Where it is 0, so is its gradient.
///
/// # Shapes
/// `[rows, width]` to `[segments, width]`
pub fn standard_deviation(values: Tensor<2>, index: &Index) -> Tensor<2> {
    let variance = variance(values, index);
    let constant = variance.clone().equal_elem(0);
    variance.mask_fill(constant.clone(), 1).sqrt().mask_fill(constant, 0)
}

/// The softmax over the rows of each segment, column by column. A segment that is all −∞
/// gets zero weights.
///
/// # Shapes
/// `[rows, heads]` to the same
pub fn softmax(logits: Tensor<2>, index: &Index) -> Tensor<2> {
    assert_eq!(logits.dims()[0], index.rows(), "softmax needs one id for each row");
    on_path!(&logits, softmax(logits, index), portable_softmax(logits, index))
}

fn portable_softmax(logits: Tensor<2>, index: &Index) -> Tensor<2> {
    let largest = reduce(logits.clone().without_autodiff(), index, Reduction::Max);
    let masked = largest.clone().equal_elem(f32::NEG_INFINITY);
    let powers = (logits - gather(largest.mask_fill(masked, 0), index)).exp();
    let totals = reduce(powers.clone(), index, Reduction::Sum);
    let totals = totals.clone().mask_fill(totals.equal_elem(0), 1);
    powers * gather(totals.recip(), index)
}
