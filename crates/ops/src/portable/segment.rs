//! Gathers and segment reductions from `select` and `select_assign`.

use burn::Tensor;
use burn::tensor::{Device, IndexingUpdateOp, Int, TensorData};

use crate::{Index, Reduction, fill_empty};

/// The most rows that one running sum takes. A long one in `f32` stops growing.
const LONGEST_SUM: usize = 4096;

pub(crate) fn ids(index: &Index, device: &Device) -> Tensor<1, Int> {
    let ids: Vec<i32> = index.ids().iter().map(|&id| id as i32).collect();
    Tensor::from_data(TensorData::new(ids, [index.rows()]), device)
}

/// If a segment is too long for one sum: an index from rows to short pieces, and one from
/// the pieces to the segments.
fn split_long_segments(index: &Index) -> Option<(Index, Index)> {
    if index.sizes().all(|size| size <= LONGEST_SUM) {
        return None;
    }
    let (mut pieces, mut segments) = (vec![0; index.rows()], Vec::new());
    for segment in 0..index.segments() {
        for (place, row) in index.members(segment).enumerate() {
            if place % LONGEST_SUM == 0 {
                segments.push(segment as u32);
            }
            pieces[row] = segments.len() as u32 - 1;
        }
    }
    Some((Index::trusted(pieces, segments.len()), Index::trusted(segments, index.segments())))
}

pub(crate) fn gather(table: Tensor<2>, index: &Index) -> Tensor<2> {
    // The gradient of a gather is a sum, so it needs the same stages.
    if let Some((pieces, segments)) = split_long_segments(index) {
        return gather(gather(table, &segments), &pieces);
    }
    let ids = ids(index, &table.device());
    table.select(0, ids)
}

fn scatter(values: Tensor<2>, index: &Index, start: f32, update: IndexingUpdateOp) -> Tensor<2> {
    let device = values.device();
    let shape = [index.segments(), values.dims()[1]];
    let start = Tensor::full(shape, start, (&device, values.dtype()));
    start.select_assign(0, ids(index, &device), values, update)
}

fn sum(values: Tensor<2>, index: &Index) -> Tensor<2> {
    match split_long_segments(index) {
        Some((pieces, segments)) => sum(sum(values, &pieces), &segments),
        None => scatter(values, index, 0.0, IndexingUpdateOp::Add),
    }
}

/// burn's own maximum has no right gradient with repeated ids, and drops NaN. So it only finds
/// the winners, and a sum over them that is worth 0 carries the gradient.
fn max(values: Tensor<2>, index: &Index) -> Tensor<2> {
    let fixed = values.clone().without_autodiff();
    let largest = scatter(fixed.clone(), index, f32::NEG_INFINITY, IndexingUpdateOp::Max);
    let has_nan = sum(fixed.clone().is_nan().float(), index).greater_elem(0);
    let winners = fixed.clone().equal(gather(largest.clone(), index));
    let ties = sum(winners.clone().float(), index).clamp_min(1).cast(values.dtype());
    let silent = winners.bool_and(fixed.clone().is_finite()).bool_not();
    let carrier = sum((values - fixed).mask_fill(silent, 0), index) / ties;
    (largest + carrier).mask_fill(has_nan, f32::NAN)
}

pub(crate) fn reduce(values: Tensor<2>, index: &Index, reduction: Reduction) -> Tensor<2> {
    match reduction {
        Reduction::Sum => sum(values, index),
        Reduction::Mean => {
            let sizes: Vec<f64> = index.sizes().map(|size| size.max(1) as f64).collect();
            let sizes = TensorData::new(sizes, [index.segments(), 1]);
            let sizes = Tensor::from_data(sizes, (&values.device(), values.dtype()));
            sum(values, index) / sizes
        }
        Reduction::Max => fill_empty(max(values, index), index, 0.0),
        Reduction::Min => fill_empty(-max(-values, index), index, 0.0),
    }
}

/// `[rows, heads × n]` as `[rows, heads, n]`.
fn by_head(x: Tensor<2>, heads: usize) -> Tensor<3> {
    let [rows, width] = x.dims();
    x.reshape([rows, heads, width / heads])
}

pub(crate) fn weighted_sum(values: Tensor<2>, weights: Tensor<2>, index: &Index) -> Tensor<2> {
    let (shape, heads) = (values.dims(), weights.dims()[1]);
    sum((by_head(values, heads) * by_head(weights, heads)).reshape(shape), index)
}

pub(crate) fn head_dots(left: Tensor<2>, right: Tensor<2>, heads: usize) -> Tensor<2> {
    by_head(left * right, heads).sum_dim(2).squeeze_dim(2)
}
