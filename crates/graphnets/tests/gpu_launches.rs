//! What a GPU is asked to do. Each test needs a process of its own, so that nothing else launches
//! or allocates.
#![cfg(feature = "wgpu")]

use graphnets::ops::{FusedAdam, count_launches, cross_entropy, mean_square};
use graphnets::prelude::*;

fn graph(nodes: usize, width: usize, device: &Device) -> Graph {
    let edges = (0..4 * nodes).map(|edge| (edge * 7919 % nodes, edge / 4));
    let graph = Graph::new(Topology::new(nodes, edges).unwrap());
    let half = |rows| {
        Tensor::from_data(TensorData::new(vec![0.5f32; rows * width], [rows, width]), device)
    };
    graph.with_nodes(half(nodes)).unwrap().with_edges(half(4 * nodes)).unwrap()
}

fn core(steps: usize, width: usize, gpu: &Device) -> Core {
    let mlp = MlpConfig::new([width, width]).with_layer_norm(true);
    let block = BlockConfig::interaction_network(&mlp, &mlp).with_residual(true);
    let widths = graph(1, width, gpu).widths();
    CoreConfig::shared(block, steps).init(widths, &mut Init::new(0, gpu)).unwrap()
}

/// As much memory is reserved after 3 steps of inference as after 30. Returns it, in bytes.
fn reserved_by_inference(nodes: usize, width: usize, gpu: &Device) -> u64 {
    let graph = graph(nodes, width, gpu);
    let [after_three, after_thirty] = [3, 30].map(|steps| {
        let output = core(steps, width, gpu).forward(&graph).unwrap();
        assert!(mean_square(output.nodes().unwrap()).into_scalar::<f32>().is_finite());
        gpu.memory_pool_usage().unwrap().bytes_reserved
    });
    assert_eq!(after_thirty, after_three);
    after_thirty
}

#[test]
#[ignore = "takes minutes on a software adapter"]
fn case_23_at_full_size() {
    // A software adapter's buffers have 128 MiB. They hold a quarter of the edges, but not their concatenated inputs.
    let software = DeviceChoice::Gpu.describe().unwrap().ends_with("in software");
    let nodes = if software { 25_000 } else { 100_000 };
    let reserved = reserved_by_inference(nodes, 128, &DeviceChoice::Gpu.open().unwrap());
    println!("{} MiB", reserved >> 20);
}

#[test]
fn case_22_and_23_new_sizes_compile_nothing_and_memory_stays_flat() {
    let gpu = DeviceChoice::Gpu.open().unwrap();
    let (mut model, mut adam) = (core(2, 8, &gpu).train(), FusedAdam::new());
    let mut train = |batch: usize| {
        let output = model.forward(&graph(20 + batch * 77 % 200, 8, &gpu)).unwrap();
        let (nodes, count) = (output.nodes().unwrap(), output.topology().node_count());
        let classes = Index::new(vec![3; count], 8).unwrap();
        let loss = mean_square(nodes.clone()) + cross_entropy(nodes, &classes);
        model = adam.step(1e-3, model.clone(), loss.backward());
        assert!(loss.into_scalar::<f32>().is_finite());
    };
    let reserved = || gpu.memory_pool_usage().unwrap().bytes_reserved;

    (0..2).for_each(&mut train);
    let (early, warm) = (count_launches(&gpu, || (0..20).for_each(&mut train)), reserved());
    let all = count_launches(&gpu, || (0..200).for_each(&mut train));
    assert_eq!((all.kernels, all.count), (early.kernels, 10 * early.count));
    assert!(all.kernels > 0 && all.count <= 200 * 40, "{all:?}");
    assert!(reserved() <= warm + warm / 4, "{warm} bytes grew to {}", reserved());

    reserved_by_inference(5000, 8, &gpu);
}
