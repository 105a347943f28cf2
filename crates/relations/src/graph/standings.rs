//! Expectation propagation over the graph of the known comparisons.
//!
//! Each entity lies some unknown way above or below what its features say, with a standard normal
//! prior. Each known comparison is an edge, and tells its two ends which way they must lie.

use std::f64::consts::{PI, SQRT_2};

use burn::Tensor;
use burn::tensor::activation::sigmoid;
use burn::tensor::{Device, TensorData};
use graphnets_blocks::{
    Aggregation, BlockConfig, EdgeBlockConfig, GraphNetwork, Init, Input, Inputs, NodeBlockConfig,
    UpdateConfig,
};
use graphnets_cores::CoreConfig;
use graphnets_graph::{Graph, Level, Topology};
use serde::{Deserialize, Serialize};

use crate::findings::{credit, mean};
use crate::{Pair, RelationError};

/// The variance of the noise in a comparison.
const NOISE: f64 = 0.05;
/// σ(1.7 x) is close to the normal distribution function, and more forgiving of contradictions.
const SLOPE: f64 = 1.7;
const STEPS: usize = 30;

/// A belief about how far an entity lies above what its features say.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub(super) struct Standing {
    mean: f64,
    variance: f64,
}

impl Standing {
    pub const UNKNOWN: Self = Self { mean: 0.0, variance: 1.0 };

    /// The logit of a pair, given the difference that its features predict.
    pub fn logit([first, second]: [Self; 2], difference: f64) -> f64 {
        SLOPE * (difference + first.mean - second.mean)
            / (first.variance + second.variance + NOISE).sqrt()
    }
}

/// The factor that turns the network's logits into predicted differences.
///
/// A network that has few pairs is too sure of them. Its accuracy on new entities is taken to be that on
/// these, less 1.25 times the `optimism` of a linear score, which is stiffer. That sets the size:
/// normal predictions get that share of signs right if they spread cot(π (1 − accuracy)) times as
/// widely as their errors. Otherwise the logits of unknown entities stay as they are.
pub(super) fn trust(logits: &[f64], optimism: Option<f64>) -> f64 {
    let fitted = mean(logits.iter().map(|&logit| credit(logit, 0.0)));
    let accuracy = fitted.zip(optimism).map(|(fitted, optimism)| fitted - 1.25 * optimism.max(0.0));
    let size =
        mean(logits.iter().map(|logit| logit * logit)).map(f64::sqrt).filter(|&size| size > 1e-3);
    match accuracy.zip(size) {
        Some((accuracy, size)) => SQRT_2 / (PI * (1.0 - accuracy.clamp(0.55, 0.98))).tan() / size,
        None => (2.0 + NOISE).sqrt() / SLOPE,
    }
}

/// The standing of each entity, given true pairs and the differences that their features predict.
pub(super) fn standings(
    count: usize,
    pairs: &[Pair],
    differences: &[f64],
) -> Result<Vec<Standing>, RelationError> {
    let device = Device::flex();
    let edges = differences.iter().flat_map(|&x| [x as f32, 0.0, 0.0, 0.0, 0.0]).collect();
    let graph =
        Graph::new(Topology::new(count, pairs.iter().map(|pair| (pair.first, pair.second)))?)
            .with_edges(Tensor::from_data(TensorData::new(edges, [pairs.len(), 5]), &device))?
            .with_nodes(Tensor::from_data(
                TensorData::new([1f32, 0.0].repeat(count), [count, 2]),
                &device,
            ))?;
    let block = BlockConfig::new()
        .with_edges(EdgeBlockConfig::new(UpdateConfig::function(5, messages)))
        .with_nodes(
            NodeBlockConfig::new(UpdateConfig::function(2, beliefs)).with_sent(Aggregation::Sum),
        );
    let core = CoreConfig::shared(block, STEPS).init(graph.widths(), &mut Init::new(0, &device))?;
    let standing = |belief: &Vec<f32>| Standing {
        mean: (belief[1] / belief[0]).into(),
        variance: belief[0].recip().into(),
    };
    Ok(core.forward(&graph)?.to_rows(Level::Nodes)?.iter().map(standing).collect())
}

/// An edge goes from the greater entity to the lesser. It holds their difference by the features,
/// and then a message to each. Messages and nodes are a precision, and that times a mean.
fn messages(inputs: &Inputs) -> Tensor<2> {
    let [edges, senders, receivers] =
        read(inputs, [Input::Edges, Input::Senders, Input::Receivers]);
    let (difference, old) = (edges.clone().narrow(1, 0, 1), edges.narrow(1, 1, 4));
    let without_this_edge = |node: Tensor<2>, start| {
        let rest = node - old.clone().narrow(1, start, 2);
        let variance = rest.clone().narrow(1, 0, 1).recip();
        (rest.narrow(1, 1, 1) * variance.clone(), variance)
    };
    let (greater, lesser) = (without_this_edge(senders, 0), without_this_edge(receivers, 2));
    let slope = (greater.1.clone() + lesser.1.clone() + NOISE).sqrt().recip() * SLOPE;
    let surprise =
        sigmoid((lesser.0.clone() - greater.0.clone() - difference.clone()) * slope.clone());
    let pull = surprise.clone() * slope.clone();
    let curvature = (pull.clone() - pull.clone() * surprise) * slope;
    let message = |(mean, variance): (Tensor<2>, Tensor<2>), pull: Tensor<2>| {
        let shrinkage: Tensor<2> = 1.0 - variance * curvature.clone();
        [curvature.clone() / shrinkage.clone(), (curvature.clone() * mean + pull) / shrinkage]
    };
    let new = Tensor::cat([message(greater, pull.clone()), message(lesser, -pull)].concat(), 1);
    // All edges speak at once, so they go only half way.
    Tensor::cat(vec![difference, (old + new) / 2.0], 1)
}

/// The prior times all messages.
fn beliefs(inputs: &Inputs) -> Tensor<2> {
    let [sent, received] = read(inputs, [Input::Sent, Input::Received]);
    let prior = Tensor::from_data([[1.0, 0.0]], &sent.device());
    sent.narrow(1, 1, 2) + received.narrow(1, 3, 2) + prior
}

fn read<const N: usize>(inputs: &Inputs, wanted: [Input; N]) -> [Tensor<2>; N] {
    wanted.map(|input| inputs.get(input).expect("the graph has nodes and edges"))
}
