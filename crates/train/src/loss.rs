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

/// For a loss of your own: the output and the target of a level, in the rows that are not masked.
/// The target must be of values, and not of classes.
///
/// # Shapes
/// Both are `[rows that count, width]`.
pub fn given_and_wanted(
    output: &Graph,
    example: &Example,
    level: Level,
) -> Result<[Tensor<2>; 2], TrainError> {
    let target = example.targets()[level].as_ref().ok_or(TrainError::NoValues(level))?;
    let Answers::Values { values, .. } = target.answers() else {
        return Err(TrainError::NoValues(level));
    };
    let (output, _) =
        output_parts(output, level, target)?.next().expect("a target is its own part");
    let given = known_rows(output, target)?;
    let wanted = known_values(values, target, &given);
    Ok([given, wanted])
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

fn known_rows(output: Tensor<2>, target: &Target) -> Result<Tensor<2>, GraphError> {
    if !target.mask().contains(&false) {
        return Ok(output);
    }
    let known = target.known_rows().map(|row| row as u32).collect();
    Ok(gather(output, &Index::new(known, target.mask().len())?))
}

fn known_values(values: &[f32], target: &Target, like: &Tensor<2>) -> Tensor<2> {
    let width = target.width();
    let known = target.known_rows().flat_map(|row| &values[row * width..][..width]);
    let known = TensorData::new(known.copied().collect(), like.dims());
    Tensor::from_data(known, (&like.device().inner(), like.dtype()))
}

pub(crate) fn part_loss(output: Tensor<2>, target: &Target) -> Result<Tensor<1>, GraphError> {
    let output = known_rows(output, target)?;
    Ok(match *target.answers() {
        Answers::Classes { ref labels, count } => {
            let classes = target.known_rows().map(|row| labels[row] as u32).collect();
            cross_entropy(output, &Index::new(classes, count)?)
        }
        Answers::Values { ref values, .. } => {
            let known = known_values(values, target, &output);
            mean_square(output - known)
        }
        _ => unreachable!("a part is classes or values"),
    })
}
