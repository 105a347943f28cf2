//! Topologies, batches, builders and petgraph.

use graphnets::ops::reduce;
use graphnets::petgraph::graph::{DiGraph, UnGraph};
use graphnets::petgraph::stable_graph::{StableDiGraph, StableUnGraph};
use graphnets::prelude::*;
use proptest::prelude::{any, proptest};

use crate::paths::*;
use crate::samples::*;

fn edges(topology: &Topology) -> Vec<(usize, usize)> {
    topology.edges().collect()
}

#[track_caller]
pub fn assert_same_graphs(found: &[Graph], expected: &[Graph]) {
    let parts = |graph: &Graph| (graph.topology().clone(), graph.widths(), all_values(graph));
    assert_eq!(
        found.iter().map(parts).collect::<Vec<_>>(),
        expected.iter().map(parts).collect::<Vec<_>>()
    );
}

#[test]
fn case_01_empty_graphs_keep_their_place_in_a_batch() {
    on_every_path(|device| {
        let graph = |nodes| bare(nodes, &[]).with_nodes(Tensor::ones([nodes, 1], device)).unwrap();
        let batch = Graph::batch([0, 2, 0].map(graph)).unwrap();
        let sums = reduce(batch.nodes().unwrap(), batch.topology().node_graphs(), Reduction::Sum);
        assert_eq!(values(sums), [0.0, 2.0, 0.0]);
    });
}

#[test]
fn case_02_and_03_graphs_without_edges_survive_batching() {
    on_every_path(|device| {
        let lone_node_last = [bare(2, &[(0, 1), (1, 0)]), bare(1, &[])].to_vec();
        let no_edges_between = [bare(2, &[(0, 1)]), bare(2, &[]), bare(2, &[(1, 0)])].to_vec();
        for graphs in [lone_node_last, no_edges_between] {
            let graphs: Vec<_> =
                (0..).zip(graphs).map(|(seed, graph)| filled(graph, ALL, seed, device)).collect();
            assert_same_graphs(&Graph::batch(&graphs).unwrap().unbatch(), &graphs);
        }
    });
}

#[test]
fn case_04_no_edges_differs_from_no_edge_attribute() {
    on_every_path(|device| {
        let widths = Widths::default().with(Level::Edges, 3);
        let [none, two] =
            [bare(1, &[]), bare(2, &[(0, 1), (1, 0)])].map(|x| filled(x, widths, 0, device));
        assert_eq!(Graph::batch([&none, &two]).unwrap().edges().unwrap().dims(), [2, 3]);
        assert_eq!(Graph::batch([&none, &none]).unwrap().edges().unwrap().dims(), [0, 3]);
        assert_error(Graph::batch([bare(1, &[]), two]), &["graph 1", "edges 3", "no edges"]);
    });
}

#[test]
fn case_15_an_edge_out_of_bounds_is_refused() {
    let phrases = ["edge 1", "node 3", "3 nodes"];
    assert_error(Topology::new(3, [(0, 1), (0, 3)]), &phrases);
    let json = r#"{"version": 1, "node_counts": [3], "senders": [0, 0], "receivers": [1, 3]}"#;
    assert_error(serde_json::from_str::<Graph>(json), &phrases);
    assert_error(Topology::new(3, [(1 << 32, 0)]), &["node 4294967296"]);
}

#[test]
fn case_16_a_batch_renumbers_nodes_and_has_no_edge_between_graphs() {
    let batch = Graph::batch([bare(2, &[(0, 1)]), bare(2, &[(0, 1)])]).unwrap();
    assert_eq!(edges(batch.topology()), [(0, 1), (2, 3)]);
    assert_error(Topology::batched(&[2, 2], [(1, 2)]), &["edge 0", "graph 0 to graph 1"]);
}

#[test]
fn case_17_petgraph_ids_are_mapped_across_removals() {
    let mut source = StableDiGraph::<f32, ()>::new();
    let [gone, first, second, third] =
        [0.0, 40.0, 20.0, 60.0].map(|weight| source.add_node(weight));
    source.add_edge(gone, second, ());
    let kept = source.add_edge(first, third, ());
    source.remove_node(gone);
    let (graph, ids) = Graph::from_petgraph(&source, |&x| [x], |()| [], &cpu()).unwrap();
    assert_eq!(edges(graph.topology()), [(0, 2)]);
    assert_eq!((ids.nodes, ids.edges), (vec![first, second, third], vec![kept]));
    assert_eq!((graph.widths().edges, all_values(&graph)), (None, vec![40.0, 20.0, 60.0]));
}

#[test]
fn case_18_an_undirected_edge_goes_both_ways_and_a_loop_once() {
    on_every_path(|device| {
        let source = UnGraph::<(), f32>::from_edges([(0, 1, 7.0), (1, 1, 2.0)]);
        let (converted, _) = Graph::from_petgraph(&source, |()| [], |&x| [x], device).unwrap();
        assert_eq!(edges(converted.topology()), [(0, 1), (1, 1), (1, 0)]);
        assert_eq!(all_values(&converted), [7.0, 2.0, 7.0]);

        let one_way = bare(2, &[(0, 1), (1, 1)]).with_edges(column(&[7.0, 2.0], device)).unwrap();
        let with_global = |graph: Graph| graph.with_globals(column(&[5.0], device)).unwrap();
        assert_same_graphs(
            &[with_global(one_way).with_reverse_edges().unwrap()],
            &[with_global(converted)],
        );
    });
}

#[test]
fn every_kind_of_petgraph_comes_back() {
    let graph =
        bare(3, &[(0, 1), (1, 0), (2, 2)]).with_edges(column(&[1.0, 3.0, 5.0], &cpu())).unwrap();
    let directed: DiGraph<_, _> = graph.to_petgraph().unwrap();
    assert_same_graphs(
        &[Graph::from_petgraph(&directed, |_| [], |x| [x[0]], &cpu()).unwrap().0],
        std::slice::from_ref(&graph),
    );
    assert_eq!(graph.to_petgraph::<StableDiGraph<_, _>>().unwrap().edge_count(), 3);
    let undirected: StableUnGraph<_, _> = graph.to_petgraph().unwrap();
    assert_eq!(undirected.edge_weights().collect::<Vec<_>>(), [&[2.0], &[5.0]]);
    assert_eq!(all_values(&graph.symmetrised().unwrap()), [2.0, 2.0, 5.0]);
    assert_error(bare(2, &[(0, 1)]).to_petgraph::<UnGraph<_, _>>(), &["edge 0", "no reverse"]);
}

#[test]
fn attributes_and_sizes_are_checked() {
    assert_error(
        bare(3, &[]).with_nodes(Tensor::ones([2, 1], &cpu())),
        &["node", "2 rows", "needs 3"],
    );
    assert_error(bare(3, &[]).with_nodes(Tensor::ones([3, 0], &cpu())), &["no columns"]);
    assert_error(bare(3, &[]).globals(), &["no global attribute"]);
    assert_error(Topology::new(usize::MAX, []), &["limit"]);
    assert_error(Topology::complete(100_000), &["limit"]);
    assert_error(Topology::nearest_neighbours(&[[0.0], [f32::NAN]], 1), &["point 1"]);
    assert_error(Topology::within_radius(&[vec![0.0], vec![]], 1.0), &["point 1"]);
    assert_error(Topology::within_radius(&[[0.0]], -1.0), &["radius"]);
}

#[test]
fn builders_keep_the_rows_that_were_there() {
    on_every_path(|device| {
        assert_eq!(
            edges(&Topology::complete(3).unwrap()),
            [(1, 0), (2, 0), (0, 1), (2, 1), (0, 2), (1, 2)]
        );
        let graph = bare(3, &[(0, 1), (1, 1), (2, 0)])
            .with_edges(column(&[1.0, 2.0, 3.0], device))
            .unwrap();
        assert_eq!(edges(graph.reversed().topology()), [(1, 0), (1, 1), (0, 2)]);

        let looped = graph.with_self_loops().unwrap();
        assert_eq!(edges(looped.topology()), [(0, 1), (1, 1), (2, 0), (0, 0), (2, 2)]);
        assert_eq!(all_values(&looped), [1.0, 2.0, 3.0, 0.0, 0.0]);
        let twice = Graph::batch([&graph, &graph]).unwrap();
        assert_same_graphs(&twice.with_self_loops().unwrap().unbatch(), &[looped.clone(), looped]);

        let (part, kept) = graph
            .with_nodes(column(&[10.0, 11.0, 12.0], device))
            .unwrap()
            .subgraph(&[2, 0])
            .unwrap();
        assert_eq!(
            (edges(part.topology()), kept, all_values(&part)),
            (vec![(0, 1)], vec![2], vec![3.0, 12.0, 10.0])
        );
        assert_error(twice.subgraph(&[6]), &["node 6", "6 nodes"]);
        assert_error(twice.subgraph(&[1, 1]), &["twice"]);
        assert_error(twice.subgraph(&[4, 1]), &["later graph"]);
    });
}

proptest! {
    #![proptest_config(seeded(64))]

    /// Points on a coarse grid, so that many coincide or tie.
    #[test]
    fn neighbours_are_those_that_brute_force_finds(seed in any::<u64>(), count in 0..80usize, k in 0..6usize) {
        let mut rng = Generator::seed_from_u64(seed);
        let points: Vec<_> = (0..count).map(|_| [(); 2].map(|()| rng.random_range(0..5) as f32)).collect();
        let squared = |a: usize, b: usize| (0..2).map(|x| (points[a][x] - points[b][x]).powi(2)).sum::<f32>() as u32;
        let complete = Topology::complete(count).unwrap();
        let close: Vec<_> = complete.edges().filter(|&(a, b)| squared(a, b) <= 4).collect();
        assert_eq!(edges(&Topology::within_radius(&points, 2.0).unwrap()), close);

        let nearest = Topology::nearest_neighbours(&points, k).unwrap();
        for node in 0..count {
            let distances = |topology: &Topology| {
                let mut all: Vec<_> = topology.edges().filter(|x| x.1 == node).map(|(a, b)| (squared(a, b), a == b)).collect();
                all.sort_unstable();
                all
            };
            assert_eq!(distances(&nearest), distances(&complete)[..k.min(count - 1)]);
        }
    }
}
