//! Broadcasting a table to rows, and reducing rows to segments.

use burn::Tensor;
use burn::tensor::{Bool, TensorData};

use crate::{Index, Part, portable};

/// A way to reduce the rows of a segment, column by column. An empty segment gives 0.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reduction {
    /// The sum, taken in stages so that long segments stay accurate.
    Sum,
    /// The mean.
    Mean,
    /// The largest value, or NaN if there is one. Ties share the gradient equally.
    Max,
    /// The smallest value, or NaN if there is one. Ties share the gradient equally.
    Min,
}

/// Row `k` of the result is row `index.ids()[k]` of `table`.
///
/// # Shapes
/// `[segments, width]` to `[rows, width]`
///
/// # Panics
/// If the table does not have one row for each segment.
#[track_caller]
pub fn gather(table: Tensor<2>, index: &Index) -> Tensor<2> {
    assert_eq!(table.dims()[0], index.segments(), "gather needs one table row for each segment");
    on_path!(&table, concat(&[Part::gathered(table, index)]), portable::gather(table, index))
}

/// Reduces the rows of each segment. `values` is a tensor or a [`Part`].
///
/// # Shapes
/// `[rows, width]` to `[segments, width]`
///
/// # Panics
/// If the values and the index differ in their number of rows.
#[track_caller]
pub fn reduce(values: impl Into<Part>, index: &Index, reduction: Reduction) -> Tensor<2> {
    let values = values.into();
    assert_eq!(values.rows(), index.rows(), "reduce needs one id for each row");
    on_path!(
        values.table(),
        reduce(&values, index, reduction),
        portable::reduce(values.expand(), index, reduction)
    )
}

/// Sums the rows of each segment, after scaling each head's columns by that head's weight.
///
/// # Shapes
/// values `[rows, heads × head_width]` and weights `[rows, heads]` to
/// `[segments, heads × head_width]`
///
/// # Panics
/// If the row counts differ, or the heads do not divide the width.
#[track_caller]
pub fn weighted_sum(values: impl Into<Part>, weights: Tensor<2>, index: &Index) -> Tensor<2> {
    let values = values.into();
    let [rows, heads] = weights.dims();
    assert_eq!([values.rows(), rows], [index.rows(); 2], "a weighted sum needs equal row counts");
    assert_heads_divide(heads, values.width());
    on_path!(
        &weights,
        weighted_sum(&values, weights, index),
        portable::weighted_sum(values.expand(), weights, index)
    )
}

/// For each row and head, the dot product of that head's columns in `left` and `right`.
///
/// # Shapes
/// two of `[rows, heads × head_width]` to `[rows, heads]`
///
/// # Panics
/// If the shapes differ, or the heads do not divide the width.
#[track_caller]
pub fn head_dots(left: &Part, right: &Part, heads: usize) -> Tensor<2> {
    let shapes = [left, right].map(|part| [part.rows(), part.width()]);
    assert_eq!(shapes[0], shapes[1], "dot products need equal shapes");
    assert_heads_divide(heads, left.width());
    on_path!(
        left.table(),
        head_dots(left, right, heads),
        portable::head_dots(left.expand(), right.expand(), heads)
    )
}

#[track_caller]
fn assert_heads_divide(heads: usize, width: usize) {
    assert!(
        heads > 0 && width.is_multiple_of(heads),
        "{heads} heads do not divide {width} columns"
    );
}

/// Puts `value` in the rows of a reduced tensor whose segments have no rows.
///
/// # Shapes
/// `[segments, width]` to the same
///
/// # Panics
/// If the tensor does not have one row for each segment.
#[track_caller]
pub fn fill_empty(reduced: Tensor<2>, index: &Index, value: f32) -> Tensor<2> {
    assert_eq!(reduced.dims()[0], index.segments(), "there must be one row for each segment");
    #[cfg(feature = "wgpu")]
    if crate::execution::Path::of(&reduced) == crate::execution::Path::Gpu {
        return crate::gpu::fill_empty(reduced, index, value);
    }
    let empty: Vec<bool> = index.sizes().map(|size| size == 0).collect();
    if !empty.contains(&true) {
        return reduced;
    }
    let empty = TensorData::new(empty, [index.segments(), 1]);
    let empty = Tensor::<2, Bool>::from_data(empty, &reduced.device()).expand(reduced.dims());
    reduced.mask_fill(empty, value)
}

/// The tensors one under another. Unlike `Tensor::cat`, it takes tensors that are all empty.
///
/// # Panics
/// If there are none, or their widths differ.
pub fn stack_rows(mut tensors: Vec<Tensor<2>>) -> Tensor<2> {
    let first = tensors[0].clone();
    tensors.retain(|tensor| tensor.dims()[0] > 0);
    if tensors.len() > 1 { Tensor::cat(tensors, 0) } else { tensors.pop().unwrap_or(first) }
}
