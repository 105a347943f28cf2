//! The loss of an output against the targets of an example.

use burn::Tensor;
use burn::tensor::TensorData;
use graphnets_data::{Answers, Example, Target};
use graphnets_graph::{Graph, GraphError, Level};
use graphnets_ops::{Index, cross_entropy, gather, mean_square};

use crate::TrainError;

/// The sum, over the levels that have a target, of the cross-entropy or the mean square error.
/// Each is a mean over the rows that are not masked.
pub fn loss(output: &Graph, example: &Example) -> Result<Tensor<1>, TrainError> {
    let mut total = None;
    for (level, target) in example.targets().iter() {
        let term = level_loss(checked_output(output, level, target)?, target)?;
        total = Some(total.into_iter().fold(term, |term, total| term + total));
    }
    total.ok_or(TrainError::NoTargets)
}

pub(crate) fn checked_output(
    output: &Graph,
    level: Level,
    target: &Target,
) -> Result<Tensor<2>, TrainError> {
    let (output, target) = (output.get(level)?, [target.mask().len(), target.width()]);
    if output.dims() != target {
        return Err(TrainError::OutputShape { level, output: output.dims(), target });
    }
    Ok(output)
}

pub(crate) fn level_loss(mut output: Tensor<2>, target: &Target) -> Result<Tensor<1>, GraphError> {
    if target.mask().contains(&false) {
        let known = target.known_rows().map(|row| row as u32).collect();
        output = gather(output, &Index::new(known, target.mask().len())?);
    }
    Ok(match *target.answers() {
        Answers::Classes { ref labels, count } => {
            let classes = target.known_rows().map(|row| labels[row] as u32).collect();
            cross_entropy(output, &Index::new(classes, count)?)
        }
        Answers::Values { ref values, width } => {
            let known = target.known_rows().flat_map(|row| &values[row * width..][..width]);
            let known = TensorData::new(known.copied().collect(), output.dims());
            let known = Tensor::from_data(known, (&output.device().inner(), output.dtype()));
            mean_square(output - known)
        }
    })
}
