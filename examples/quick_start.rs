//! Learns, from synthetic point clouds, how far each point is from its farthest neighbour.
use graphnets::prelude::*;

fn cloud(rng: &mut Generator) -> Result<Example, DataError> {
    let points: [[f32; 2]; 12] = rng.random();
    let topology = Topology::nearest_neighbours(&points, 3)?;
    let mut reach = [0f32; 12];
    for (sender, receiver) in topology.edges() {
        let ([x, y], [u, v]) = (points[sender], points[receiver]);
        reach[receiver] = reach[receiver].max((x - u).hypot(y - v));
    }
    let graph = Graph::new(topology).with_rows(Level::Nodes, points)?;
    Example::new(graph, Level::Nodes, Target::values(reach, 1))
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [training, validation, test] = [1, 2, 3].map(|seed| Generated::new(500, seed, cloud));
    let mlp = MlpConfig::new([32, 32]).with_layer_norm(true);
    let block = BlockConfig::interaction_network(&mlp, &mlp).with_aggregation(Aggregation::Max);
    let config = EncodeProcessDecodeConfig::new(
        BlockConfig::independent(&mlp),
        CoreConfig::unshared(block.with_residual(true), 2),
        NodeBlockConfig::independent(MlpConfig::new([32, 1])),
    );
    let widths = training.example(0, 0)?.graph().widths();
    let model = config.init(widths, &mut Init::new(0, &Device::flex()))?;
    let model = Trainer::new().with_epochs(40).fit(model, &training, &validation)?.model;
    println!("test: {}", evaluate(&model, &test)?);
    Ok(model.save("reach.bpk")?)
}
