//! Synthetic graphs and models that several tests use.

use graphnets::prelude::*;
use proptest::test_runner::{Config, RngSeed};

pub const WIDTH: usize = 4;
pub const ALL: Widths = Widths { edges: Some(WIDTH), nodes: Some(WIDTH), globals: Some(WIDTH) };

/// Property tests try the same cases in every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

pub fn column(values: &[f32], device: &Device) -> Tensor<2> {
    Tensor::from_data(TensorData::new(values.to_vec(), [values.len(), 1]), device)
}

pub fn index(ids: &[u32], count: usize) -> Index {
    Index::new(ids.to_vec(), count).unwrap()
}

pub fn noise<const D: usize>(shape: [usize; D], rng: &mut Generator, device: &Device) -> Tensor<D> {
    let values: Vec<f32> =
        (0..shape.iter().product()).map(|_| rng.random_range(-1.0..1.0)).collect();
    Tensor::from_data(TensorData::new(values, shape), device)
}

pub fn bare(nodes: usize, edges: &[(usize, usize)]) -> Graph {
    Topology::new(nodes, edges.iter().copied()).unwrap().into()
}

/// Gives a graph random attributes of these widths.
pub fn filled(graph: Graph, widths: Widths, seed: u64, device: &Device) -> Graph {
    let mut rng = Generator::seed_from_u64(seed);
    widths.iter().fold(graph, |graph, (level, &width)| {
        let rows = graph.topology().count(level);
        graph.with(level, noise([rows, width], &mut rng, device)).unwrap()
    })
}

/// Unsorted edges with a loop and a parallel pair, and an isolated node.
pub fn awkward(widths: Widths, device: &Device) -> Graph {
    filled(bare(5, &[(2, 1), (0, 1), (3, 3), (1, 0), (0, 1), (3, 2), (0, 2)]), widths, 7, device)
}

/// Up to 6 nodes and 12 edges of any kind, or none.
pub fn random_graph(seed: u64, device: &Device) -> Graph {
    let mut rng = Generator::seed_from_u64(seed);
    let nodes = rng.random_range(0..=6);
    let count = if nodes == 0 { 0 } else { rng.random_range(0..=12) };
    let edges: Vec<_> =
        (0..count).map(|_| (rng.random_range(0..nodes), rng.random_range(0..nodes))).collect();
    filled(bare(nodes, &edges), ALL, seed, device)
}

/// It is smooth, so that finite differences work.
pub fn mlp() -> MlpConfig {
    MlpConfig::new([6, WIDTH]).with_activation(Activation::Tanh)
}

/// Every named model, and blocks that use every other option.
pub fn every_block() -> Vec<BlockConfig> {
    let statistics =
        [Aggregation::Min.with_empty(2.0), Aggregation::Variance, Aggregation::Mean.scaled(0.5)];
    let both_ways = NodeBlockConfig::new(mlp()).with_received(Aggregation::several(statistics));
    let attention = EdgeBlockConfig::new(UpdateConfig::DotAttention { heads: 2, head_width: 3 });
    vec![
        BlockConfig::full(mlp()),
        BlockConfig::full(mlp().with_layer_norm(true))
            .with_residual(true)
            .with_pooling(Aggregation::Mean),
        BlockConfig::full(mlp().with_skip(true))
            .with_aggregation(Aggregation::Max)
            .with_self_loops(true),
        BlockConfig::full(mlp()).with_nodes(both_ways.with_sent(Aggregation::Sum)),
        BlockConfig::full(mlp())
            .with_nodes(NodeBlockConfig::new(mlp()).with_sent(Aggregation::Mean)),
        BlockConfig::full(mlp())
            .with_edges(attention)
            .with_aggregation(Aggregation::Softmax { heads: 2 }),
        BlockConfig::full(mlp()).with_pooling(Aggregation::Softmax { heads: 1 }),
        BlockConfig::full(UpdateConfig::Gru { width: WIDTH }),
        BlockConfig::full(UpdateConfig::LogScaled(
            MlpConfig::new([1 + WIDTH]).with_layer_norm(true),
        )),
        BlockConfig::interaction_network(UpdateConfig::Difference, mlp()),
        BlockConfig::independent(mlp()),
        BlockConfig::readout(mlp(), Aggregation::Max),
        BlockConfig::interaction_network(mlp(), mlp()),
        BlockConfig::relation_network(mlp(), mlp()),
        BlockConfig::deep_sets(mlp(), mlp()),
        BlockConfig::comm_net(mlp(), mlp()),
        BlockConfig::mpnn(mlp(), WIDTH),
        BlockConfig::self_attention(2, 2),
        BlockConfig::gat(2, 2, Some(Activation::Elu)),
        BlockConfig::gcn(WIDTH, Some(Activation::Tanh)),
        BlockConfig::gin(mlp()),
        BlockConfig::graph_sage(mlp()),
    ]
}

pub fn build(config: &BlockConfig, widths: Widths, device: &Device) -> Block {
    config.init(widths, &mut Init::new(3, device)).unwrap()
}
