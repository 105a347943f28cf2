//! Trains on a GPU, and predicts with the saved model on the CPU.
//!
//! Run it with `cargo run --release --features wgpu --example gpu_training`.

use graphnets::prelude::*;

/// A synthetic ring of numbers, in which each node must give the number before it.
fn ring(rng: &mut Generator) -> Result<Example, DataError> {
    let numbers: [[f32; 1]; 8] = rng.random();
    let topology = Topology::new(8, (0..8).map(|node| (node, (node + 1) % 8)))?;
    // Examples stay on the CPU. The trainer moves each batch to the model.
    let graph = Graph::new(topology).with_rows(Level::Nodes, numbers)?;
    Example::new(graph, Level::Nodes, Target::values((0..8).map(|k| numbers[(k + 7) % 8][0]), 1))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let gpu = DeviceChoice::Gpu.open()?;
    println!("training on {}", DeviceChoice::Gpu.describe()?);
    let [training, test] = [1, 2].map(|seed| Generated::new(320, seed, ring));
    let config =
        BlockConfig::interaction_network(MlpConfig::new([16, 16]), MlpConfig::new([16, 1]));
    let model = config.init(Widths::default().with(Level::Nodes, 1), &mut Init::new(0, &gpu))?;
    let trainer = Trainer::new().with_epochs(10).with_learning_rate(0.02);
    let model = trainer.fit(model, &training, &[])?.model;
    println!("on the GPU: {}", evaluate(&model, &test)?);

    model.save("ring.bpk")?;
    let loaded = Block::load("ring.bpk", &Device::flex())?;
    println!("on the CPU: {}", evaluate(&loaded, &test)?);
    Ok(())
}
