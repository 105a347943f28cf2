//! Memory stays flat. This is a process of its own with one test, so that nothing else allocates.
#![cfg(target_os = "linux")]

use graphnets::ops::mean_square;
use graphnets::prelude::*;

fn peak_megabytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<usize>().unwrap() / 1024
}

fn graph(nodes: usize, width: usize, device: &Device) -> Graph {
    let edges = (0..4 * nodes).map(|edge| (edge * 7919 % nodes, edge / 4));
    let graph = Graph::new(Topology::new(nodes, edges).unwrap());
    let graph = graph.with_nodes(Tensor::full([nodes, width], 0.5, device)).unwrap();
    graph.with_edges(Tensor::full([4 * nodes, width], 0.5, device)).unwrap()
}

fn core(steps: usize, graph: &Graph, device: &Device) -> Core {
    let mlp = MlpConfig::new([graph.widths().nodes.unwrap(); 2]).with_layer_norm(true);
    let block = BlockConfig::interaction_network(&mlp, &mlp).with_residual(true);
    CoreConfig::shared(block, steps).init(graph.widths(), &mut Init::new(0, device)).unwrap()
}

fn batches_of_all_sizes() {
    let device = Device::flex().autodiff();
    let core = core(3, &graph(1, 32, &device), &device);
    let train = |batch: usize| {
        let output = core.forward(&graph(2000 + batch * 77 % 200 * 10, 32, &device)).unwrap();
        mean_square(output.nodes().unwrap()).backward();
    };
    (0..40).for_each(train);
    let warm = peak_megabytes();
    (40..200).for_each(train);
    assert!(peak_megabytes() <= warm + warm / 4, "{warm} MB grew to {}", peak_megabytes());
}

fn thirty_steps_of_inference() {
    const EDGE_MEGABYTES: usize = (400_000 * 128 * 4) >> 20;
    let (device, graph) = (Device::flex(), graph(100_000, 128, &Device::flex()));
    let before = peak_megabytes();
    core(1, &graph, &device).forward(&graph).unwrap();
    assert!(peak_megabytes() - before < 3 * EDGE_MEGABYTES, "the inputs were concatenated");
    core(3, &graph, &device).forward(&graph).unwrap();
    let after_three = peak_megabytes();
    core(30, &graph, &device).forward(&graph).unwrap();
    assert!(peak_megabytes() - after_three < EDGE_MEGABYTES / 2, "memory grew with the steps");
}

#[test]
fn case_22_and_23_memory_grows_with_neither_batches_nor_steps() {
    batches_of_all_sizes();
    thirty_steps_of_inference();
}
