//! One full block on one small graph, then on a batch, and an edge block alone.

use graphnets::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::flex();
    let mut init = Init::new(0, &device);

    // Edges are (sender, receiver). Row k of the edge attribute belongs to edge k.
    let graph = Graph::new(Topology::new(3, [(0, 1), (1, 2), (2, 0), (0, 2)])?)
        .with_nodes(Tensor::from_data([[0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], &device))?
        .with_edges(Tensor::from_data([[0.5], [1.0], [1.5], [2.0]], &device))?
        .with_globals(Tensor::from_data([[9.8]], &device))?;

    let block = BlockConfig::full(MlpConfig::new([16, 2])).init(graph.widths(), &mut init)?;
    println!("{block}");
    let output = block.forward(&graph)?;
    println!("new nodes:  {:.3?}", output.to_rows(Level::Nodes)?);
    println!("new global: {:.3?}", output.to_rows(Level::Globals)?);

    // A batch is a graph too, and each member gets what it would get alone.
    let (smaller, _) = graph.subgraph(&[0, 1])?;
    for member in block.forward(&Graph::batch([&graph, &smaller])?)?.unbatch() {
        println!("in a batch: {:.3?}", member.to_rows(Level::Globals)?);
    }

    let from_ends =
        EdgeBlockConfig::new(MlpConfig::new([8, 1])).reading([Input::Receivers, Input::Senders]);
    let scores = from_ends.init(graph.widths(), &mut init)?.forward(&graph)?;
    println!("edge scores: {:.3?}", scores.to_rows(Level::Edges)?);
    Ok(())
}
