//! The perceptron of the fused update, one burn operation at a time.

use burn::Tensor;

use crate::{LayerNorm, Part, Perceptron};

pub(crate) fn perceptron(parts: &[Part], perceptron: Perceptron) -> Tensor<2> {
    let Perceptron { layers, activation, activate_last, dropout, skip, norm } = perceptron;
    let last = layers.len() - 1;
    let mut x = first_product(parts, &layers[0].weight);
    for (number, layer) in layers.into_iter().enumerate() {
        if number > 0 {
            x = matmul(x, layer.weight);
        }
        if let Some(bias) = layer.bias {
            x = x + bias.unsqueeze();
        }
        if number < last || activate_last {
            x = activation.apply(x);
            if let Some(mask) = dropout {
                x = mask.of_layer(number).apply(x);
            }
        }
    }
    if let Some(skip) = skip {
        x = x + skip;
    }
    match norm {
        Some(norm) => layer_norm(x, norm),
        None => x,
    }
}

/// Without rows, ndarray's product panics, and a GPU's leaves the weight's gradient unwritten.
/// An outer product of sums has the same shape, and a gradient of 0.
pub(crate) fn matmul(x: Tensor<2>, weight: Tensor<2>) -> Tensor<2> {
    if x.dims()[0] == 0 { x.sum_dim(1) * weight.sum_dim(0) } else { x.matmul(weight) }
}

/// Each part times its own rows of the weight, gathered afterwards.
fn first_product(parts: &[Part], weight: &Tensor<2>) -> Tensor<2> {
    let mut start = 0;
    let products = parts.iter().map(|part| {
        let slice = weight.clone().narrow(0, start, part.width());
        start += part.width();
        part.map(|table| matmul(table, slice)).expand()
    });
    products.reduce(|sum, product| sum + product).expect("an update has inputs")
}

fn layer_norm(x: Tensor<2>, norm: LayerNorm) -> Tensor<2> {
    let centred = x.clone() - x.mean_dim(1);
    let variance = (centred.clone() * centred.clone()).mean_dim(1);
    centred / (variance + LayerNorm::EPSILON).sqrt() * norm.gamma.unsqueeze()
        + norm.beta.unsqueeze()
}
