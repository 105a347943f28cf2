//! From petgraph, through a block, and back.

use graphnets::petgraph::graph::UnGraph;
use graphnets::petgraph::stable_graph::StableUnGraph;
use graphnets::prelude::*;

struct Town {
    name: &'static str,
    size: f32,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::flex();
    let mut map = StableUnGraph::<Town, f32>::default();
    let towns = [("North", 1.2), ("Ghost", 0.0), ("East", 0.4), ("South", 2.5)];
    let [north, ghost, east, south] = towns.map(|(name, size)| map.add_node(Town { name, size }));
    for (from, to, length) in [(north, ghost, 0.3), (north, east, 0.8), (east, south, 1.1)] {
        map.add_edge(from, to, length);
    }
    map.remove_node(ghost);

    // The removal left a gap in petgraph's ids, so `ids` says which town each row is.
    let (graph, ids) = Graph::from_petgraph(&map, |town| [town.size], |&length| [length], &device)?;

    // Each road is two directed edges now. A symmetric edge block gives both the same output.
    let mlp = MlpConfig::new([8, 1]);
    let config = BlockConfig::new()
        .with_edges(EdgeBlockConfig::new(&mlp).with_symmetric(true))
        .with_nodes(NodeBlockConfig::new(&mlp));
    let output = config.init(graph.widths(), &mut Init::new(0, &device))?.forward(&graph)?;

    let result: UnGraph<Vec<f32>, Vec<f32>> = output.to_petgraph()?;
    let name = |row: usize| map[ids.nodes[row]].name;
    for node in result.node_indices() {
        println!("{}: {:.4?}", name(node.index()), result[node]);
    }
    for road in result.raw_edges() {
        println!(
            "{} - {}: {:.4?}",
            name(road.source().index()),
            name(road.target().index()),
            road.weight
        );
    }
    Ok(())
}
