//! An update function and an aggregator of your own, trained and saved with the rest.

use graphnets::burn::module::Param;
use graphnets::burn::nn::Linear;
use graphnets::burn::tensor::activation::sigmoid;
use graphnets::ops::{reduce, softmax};
use graphnets::prelude::*;

/// A gated linear unit, as an update function φ.
#[derive(Module, Debug)]
struct Gated {
    value: Linear,
    gate: Linear,
}

impl Update for Gated {
    fn width(&self) -> usize {
        self.value.weight.dims()[1]
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        let x = inputs.concat();
        self.value.forward(x.clone()) * sigmoid(self.gate.forward(x))
    }
}

/// An aggregation ρ between the mean and the maximum, with a learned sharpness for each column.
#[derive(Module, Debug)]
struct SoftMaximum {
    sharpness: Param<Tensor<2>>,
}

impl Aggregate for SoftMaximum {
    fn forward(&self, values: Tensor<2>, segments: &Index) -> Tensor<2> {
        let weights = softmax(values.clone() * self.sharpness.val(), segments);
        reduce(weights * values, segments, Reduction::Sum)
    }
}

/// A synthetic task: each of six nodes must give the largest of the others' numbers.
fn largest_other(rng: &mut Generator) -> Result<Example, DataError> {
    let numbers: [[f32; 1]; 6] = rng.random();
    let others = |node| (0..6).filter(move |&other| other != node).map(|other| numbers[other][0]);
    let largest = (0..6).map(|node| others(node).fold(0.0, f32::max));
    let graph = Graph::new(Topology::complete(6)?)
        .with_nodes(Tensor::from_data(numbers, &Device::flex()))?;
    Example::new(graph, Level::Nodes, Target::values(largest, 1))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gated = UpdateConfig::module(|inputs, init| Gated {
        value: init.linear(inputs.total(), 8),
        gate: init.linear(inputs.total(), 8),
    });
    let soft_maximum = Aggregation::module(|width, init| SoftMaximum {
        sharpness: init.constant([1, width], 1.0),
    });
    // A part without weights can be a closure.
    let row_sum = UpdateConfig::function(1, |inputs| inputs.concat().sum_dim(1));
    let config = BlockConfig::new()
        .with_edges(EdgeBlockConfig::new(gated).reading([Input::Senders]))
        .with_nodes(
            NodeBlockConfig::new(row_sum).reading([Input::Received]).with_received(soft_maximum),
        );

    let widths = Widths::default().with(Level::Nodes, 1);
    let build = |seed| config.init(widths, &mut Init::new(seed, &Device::flex()));
    let [training, test] = [1, 2].map(|seed| Generated::new(320, seed, largest_other));
    println!("before training: {}", evaluate(&build(0)?, &test)?);
    let trained = Trainer::new().with_learning_rate(0.1).fit(build(0)?, &training, &[])?;
    println!("after training:  {}", evaluate(&trained.model, &test)?);

    // A file cannot hold code, so build the model again and load only its weights.
    trained.model.save("custom.bpk")?;
    let loaded = load_weights(build(1)?, "custom.bpk")?;
    println!("after loading:   {}", evaluate(&loaded, &test)?);
    Ok(())
}
