//! A model is an ordinary burn module, so it trains in a loop of your own.

use graphnets::burn::nn::loss::{MseLoss, Reduction::Mean};
use graphnets::burn::optim::{AdamConfig, GradientsParams};
use graphnets::prelude::*;

/// A batch of synthetic sets of numbers, and the sum of the squares in each.
fn batch(rng: &mut Generator, device: &Device) -> Result<(Graph, Tensor<2>), GraphError> {
    let (mut sets, mut sums) = (Vec::new(), [[0.0]; 32]);
    for [sum] in &mut sums {
        let size = rng.random_range(1..8);
        let numbers: Vec<f32> = (0..size).map(|_| rng.random_range(-1.0..1.0)).collect();
        *sum = numbers.iter().map(|x| x * x).sum();
        let nodes = Tensor::from_data(TensorData::new(numbers, [size, 1]), device);
        sets.push(Graph::new(Topology::new(size, [])?).with_nodes(nodes)?);
    }
    Ok((Graph::batch(sets)?, Tensor::from_data(sums, device)))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (device, mut rng) = (Device::flex().autodiff(), Generator::seed_from_u64(0));
    let config = BlockConfig::deep_sets(MlpConfig::new([32, 16]), MlpConfig::new([1]));
    let mut model =
        config.init(Widths::default().with(Level::Nodes, 1), &mut Init::new(0, &device))?;
    let mut optimizer = AdamConfig::new().init();

    for step in 0..=600 {
        let (graph, target) = batch(&mut rng, &device)?;
        let loss = MseLoss::new().forward(model.forward(&graph)?.globals()?, target, Mean);
        let gradients = GradientsParams::from_grads(loss.backward(), &model);
        model = optimizer.step(3e-3, model, gradients);
        if step % 100 == 0 {
            println!("step {step:3}: loss {:.5}", loss.into_scalar::<f32>());
        }
    }

    // `valid` turns gradients and dropout off.
    let numbers = Tensor::from_data([[0.5], [-0.5], [1.0]], &Device::flex());
    let output = model.valid().forward(&Graph::new(Topology::new(3, [])?).with_nodes(numbers)?)?;
    println!("0.5² + 0.5² + 1² ≈ {:.2}", output.globals()?.into_scalar::<f32>());
    Ok(())
}
