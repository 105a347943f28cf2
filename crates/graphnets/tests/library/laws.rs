//! What holds for every block and every graph.

use graphnets::ops::gather;
use graphnets::prelude::*;
use proptest::prelude::{any, proptest};
use proptest::sample::select;
use rand::seq::SliceRandom;

use crate::container::assert_same_graphs;
use crate::paths::*;
use crate::samples::*;

/// New node `k` is the old `nodes[k]`, and new edge `k` the old `edges[k]`.
fn permuted(graph: &Graph, nodes: &[u32], edges: &[u32]) -> Graph {
    let ends: Vec<_> = graph.topology().edges().collect();
    let new_id = |old: usize| nodes.iter().position(|&node| node as usize == old).unwrap();
    let ends: Vec<_> =
        edges.iter().map(|&old| ends[old as usize]).map(|(a, b)| (new_id(a), new_id(b))).collect();
    graph.attributes().iter().fold(bare(nodes.len(), &ends), |new, (level, x)| {
        let order = [edges, nodes, &[0]][level as usize];
        new.with(level, gather(x.clone(), &index(order, order.len()))).unwrap()
    })
}

fn random_graphs(seed: u64, device: &Device) -> Vec<Graph> {
    (0..=seed % 4).map(|number| random_graph(seed ^ number, device)).collect()
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn relabelling_only_permutes_the_output(config in select(every_block()), seed in any::<u64>()) {
        on_every_path(|device| {
            let (block, graph) = (build(&config, ALL, device), random_graph(seed, device));
            let [nodes, edges] = [Level::Nodes, Level::Edges].map(|level| {
                let mut order: Vec<_> = (0..graph.topology().count(level) as u32).collect();
                order.shuffle(&mut Generator::seed_from_u64(seed));
                order
            });
            let before = block.forward(&permuted(&graph, &nodes, &edges)).unwrap();
            let after = permuted(&block.forward(&graph).unwrap(), &nodes, &edges);
            assert_close(&all_values(&before), &all_values(&after), 1e-4);
        });
    }

    #[test]
    fn a_batch_equals_its_graphs_one_by_one(config in select(every_block()), seed in any::<u64>()) {
        on_every_path(|device| {
            let (block, graphs) = (build(&config, ALL, device), random_graphs(seed, device));
            let together = block.forward(&Graph::batch(&graphs).unwrap()).unwrap().unbatch();
            assert_eq!(together.len(), graphs.len());
            for (member, graph) in together.iter().zip(&graphs) {
                assert_close(&all_values(member), &all_values(&block.forward(graph).unwrap()), 1e-4);
            }
        });
    }

    #[test]
    fn unbatch_undoes_batch(seed in any::<u64>()) {
        on_every_path(|device| {
            let graphs = random_graphs(seed, device);
            assert_same_graphs(&Graph::batch(&graphs).unwrap().unbatch(), &graphs);
        });
    }

    #[test]
    fn the_kernels_equal_the_portable_path(config in select(every_block()), seed in any::<u64>()) {
        let run = |device: &Device| {
            outputs_and_gradients(&build(&config, ALL, device), &Graph::batch(random_graphs(seed, device)).unwrap())
        };
        let expected = run(&cpu());
        on_every_path(|device| assert_close(&run(device), &expected, 1e-4));
    }

    #[test]
    fn load_undoes_save(config in select(every_block()), seed in any::<u64>()) {
        let (folder, graph) = (tempfile::tempdir().unwrap(), Graph::batch(random_graphs(seed, &cpu())).unwrap());
        let (path, block) = (folder.path().join("model"), config.init(ALL, &mut Init::new(seed, &cpu())).unwrap());
        block.save(&path).unwrap();
        let loaded = Block::load(&path, &cpu()).unwrap();
        assert_eq!(outputs_and_gradients(&loaded, &graph), outputs_and_gradients(&block, &graph));

        let read: Graph = serde_json::from_str(&serde_json::to_string(&graph).unwrap()).unwrap();
        assert_same_graphs(&[read], &[graph]);
    }
}
