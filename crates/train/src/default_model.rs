//! The network and the training settings for tables, when the user chooses none.

use graphnets_blocks::{Aggregation, BlockConfig, EdgeBlockConfig, MlpConfig, NodeBlockConfig};
use graphnets_cores::{CoreConfig, EncodeProcessDecodeConfig};
use graphnets_data::Encoding;
use graphnets_graph::Level;

use crate::Trainer;

fn knob(name: &str, default: f64) -> f64 {
    std::env::var(name).map_or(default, |x| x.parse().unwrap())
}

pub(crate) fn network(encoding: &Encoding, mean_nodes: f32) -> EncodeProcessDecodeConfig {
    let width = knob("WIDTH", 32.) as usize;
    let act = [graphnets_ops::Activation::Relu, graphnets_ops::Activation::Silu]
        [knob("ACT", 0.) as usize];
    let mlp = MlpConfig::new([width, width])
        .with_layer_norm(true)
        .with_activation(act)
        .with_dropout(knob("DROP", 0.));
    let block = BlockConfig::full(&mlp).without(Level::Globals).with_residual(true);
    let head = MlpConfig::new([width, encoding.meaning().width()]).with_activation(act);
    let decoder = match encoding.level() {
        Level::Edges => EdgeBlockConfig::new(head).into(),
        Level::Nodes => NodeBlockConfig::independent(head).into(),
        Level::Globals => {
            let sum = Aggregation::Sum.scaled(knob("SCALE", 1.) as f32 / mean_nodes.max(1.0));
            let pools = [
                vec![Aggregation::Mean, sum.clone()],
                vec![sum.clone()],
                vec![Aggregation::Mean],
                vec![Aggregation::Mean, sum, Aggregation::Max],
            ];
            BlockConfig::readout(
                head,
                Aggregation::several(pools[knob("POOL", 0.) as usize].clone()),
            )
        }
    };
    EncodeProcessDecodeConfig::new(
        BlockConfig::independent(&mlp),
        CoreConfig::unshared(block, knob("STEPS", 3.) as usize),
        decoder,
    )
}

pub(crate) fn trainer(_examples: usize) -> Trainer {
    Trainer::new()
        .with_epochs(knob("EPOCHS", 60.) as usize)
        .with_learning_rate(knob("LR", 3e-3))
        .with_batch_size(knob("BATCH", 32.) as usize)
        .with_optimizer(
            burn::optim::AdamWConfig::new()
                .with_epsilon(1e-8)
                .with_weight_decay(knob("WD", 0.) as f32)
                .init(),
        )
}
