//! Losses whose bits do not depend on the number of threads.

use burn::Tensor;
use burn::tensor::activation::log_softmax;

use crate::{Index, Reduction, portable, reduce};

/// The mean of the squares of all elements, and 0 if there are none.
///
/// # Shapes
/// `[rows, width]` to `[1]`
pub fn mean_square(x: Tensor<2>) -> Tensor<1> {
    on_path!(&x, mean_square(x), mean(x.clone() * x))
}

/// The mean over rows of −log softmax(logits) at each row's class, and 0 if there are no rows.
///
/// # Shapes
/// `[rows, classes]` to `[1]`
///
/// # Panics
/// If the index does not have one id for each row and one segment for each class.
#[track_caller]
pub fn cross_entropy(logits: Tensor<2>, classes: &Index) -> Tensor<1> {
    let expected = [classes.rows(), classes.segments()];
    assert_eq!(logits.dims(), expected, "logits must have the shape [rows, classes]");
    if classes.rows() == 0 {
        return mean(logits);
    }
    on_path!(&logits, cross_entropy(logits, classes), portable_cross_entropy(logits, classes))
}

fn portable_cross_entropy(logits: Tensor<2>, classes: &Index) -> Tensor<1> {
    let picks = portable::ids(classes, &logits.device()).unsqueeze_dim(1);
    -mean(log_softmax(logits, 1).gather(1, picks))
}

fn mean(x: Tensor<2>) -> Tensor<1> {
    let all = Index::trusted(vec![0; x.dims()[0]], 1);
    reduce(x, &all, Reduction::Mean).mean()
}
