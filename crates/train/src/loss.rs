//! The loss of an output against the targets of an example.

use burn::Tensor;
use burn::tensor::TensorData;
use graphnets_data::{Answers, Example, Target};
use graphnets_graph::{Graph, GraphError, Level};
use graphnets_ops::{Index, cross_entropy, gather, mean_square};

use crate::TrainError;

/// The sum, over the levels that have a target, of the cross-entropy or the mean square error.
/// Each is a mean over the rows that are not masked, and over a level's several targets.
pub fn loss(output: &Graph, example: &Example) -> Result<Tensor<1>, TrainError> {
    let mut terms = Vec::new();
    for (level, target) in example.targets().iter() {
        let parts = target.parts().len();
        for (output, part) in output_parts(output, level, target)? {
            match parts {
                1 => terms.push(part_loss(output, part)?),
                _ if part.mask().contains(&true) => {
                    terms.push(part_loss(output, part)? / parts as f64)
                }
                _ => {}
            }
        }
    }
    terms.into_iter().reduce(|total, term| term + total).ok_or(TrainError::NoTargets)
}

/// The columns of the output that belong to each part of the target.
pub(crate) fn output_parts<'a>(
    output: &Graph,
    level: Level,
    target: &'a Target,
) -> Result<impl Iterator<Item = (Tensor<2>, &'a Target)> + use<'a>, TrainError> {
    let (output, needed) = (output.get(level)?, [target.mask().len(), target.width()]);
    if output.dims() != needed {
        return Err(TrainError::OutputShape { level, output: output.dims(), target: needed });
    }
    Ok(target.parts().iter().scan(0, move |end, part| {
        *end += part.width();
        let whole = part.width() == needed[1] || needed[0] == 0;
        Some((
            if whole {
                output.clone()
            } else {
                output.clone().narrow(1, *end - part.width(), part.width())
            },
            part,
        ))
    }))
}

pub(crate) fn part_loss(mut output: Tensor<2>, target: &Target) -> Result<Tensor<1>, GraphError> {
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
        _ => unreachable!("a part is classes or values"),
    })
}
