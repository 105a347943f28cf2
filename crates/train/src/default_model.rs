//! The network and the training settings for tables. They were chosen on validation data.

use graphnets_blocks::{Aggregation, BlockConfig, EdgeBlockConfig, MlpConfig, NodeBlockConfig};
use graphnets_cores::{CoreConfig, EncodeProcessDecodeConfig};
use graphnets_data::{Encoding, Example, Meaning};
use graphnets_graph::Level;
use graphnets_ops::Activation;

const WIDTH: usize = 32;
const STEPS: usize = 3;
pub(crate) const BATCH_SIZE: usize = 32;

pub(crate) fn network(encoding: &Encoding, training: &[Example]) -> EncodeProcessDecodeConfig {
    let mlp = |output| MlpConfig::new([WIDTH, output]).with_activation(Activation::Silu);
    let (hidden, head) = (mlp(WIDTH).with_layer_norm(true), mlp(encoding.meaning().width()));
    let block = BlockConfig::full(&hidden).without(Level::Globals).with_residual(true);
    let decoder = match encoding.level() {
        Level::Edges => EdgeBlockConfig::new(head).into(),
        Level::Nodes => NodeBlockConfig::independent(head).into(),
        Level::Globals => BlockConfig::readout(head, pooling(encoding.meaning(), training)),
    };
    EncodeProcessDecodeConfig::new(
        BlockConfig::independent(&hidden),
        CoreConfig::unshared(block, STEPS),
        decoder,
    )
}

/// A quantity tends to add up over the nodes, while a class may depend on their mixture too.
fn pooling(meaning: &Meaning, training: &[Example]) -> Aggregation {
    let nodes: usize = training.iter().map(|example| example.graph().topology().node_count()).sum();
    let sum = Aggregation::Sum.scaled(training.len() as f32 / nodes.max(1) as f32);
    match meaning {
        Meaning::Number { .. } => sum,
        Meaning::Classes(_) => Aggregation::several([Aggregation::Mean, sum]),
    }
}

/// 60, or more if there are too few graphs to make 500 steps.
pub(crate) fn epochs(training: &[Example]) -> usize {
    500usize.div_ceil(training.len().div_ceil(BATCH_SIZE).max(1)).max(60)
}
