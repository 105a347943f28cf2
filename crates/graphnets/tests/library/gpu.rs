//! The GPU kernels against those of the CPU. Each new shape compiles shaders, so cases are few.

use graphnets::ops::Part;
use graphnets::prelude::*;

use crate::fused_update::{random_attention, random_concatenation, random_update};
use crate::paths::*;
use crate::samples::*;

fn assert_devices_agree(cases: u64, run: impl Fn(u64, &Device) -> Vec<Vec<f32>>) {
    for seed in 0..cases {
        println!("seed {seed}");
        let (found, expected) = (run(seed, &gpu()), run(seed, &cpu()));
        assert_eq!(found.len(), expected.len());
        found
            .iter()
            .zip(&expected)
            .for_each(|(found, expected)| assert_close(found, expected, 1e-4));
        assert!(found == run(seed, &gpu()), "a second run gave other bits");
    }
}

#[test]
fn small_updates_equal_those_of_the_cpu() {
    assert_devices_agree(24, |seed, device| {
        random_update(seed, &[0, 1, 13, 49, 101], false, device)
    });
}

#[test]
fn large_updates_equal_those_of_the_cpu() {
    assert_devices_agree(6, |seed, device| random_update(seed, &[700, 3001], true, device));
}

#[test]
fn attention_and_losses_equal_those_of_the_cpu() {
    assert_devices_agree(8, random_attention);
}

#[test]
fn concatenations_and_activations_equal_those_of_the_cpu() {
    assert_devices_agree(6, random_concatenation);
}

fn model(device: &Device) -> Core {
    let block = BlockConfig::full(mlp().with_layer_norm(true));
    CoreConfig::shared(block, 2).init(ALL, &mut Init::new(0, device)).unwrap()
}

#[test]
fn a_model_saved_on_one_device_loads_on_the_other() {
    let folder = tempfile::tempdir().unwrap();
    for (from, to) in [(gpu(), cpu()), (cpu(), gpu())] {
        let (saved, path) = (model(&from), folder.path().join("model"));
        saved.save(&path).unwrap();
        let loaded = Core::load(&path, &to).unwrap();
        assert_eq!(
            (weight_values(&loaded), loaded.devices()),
            (weight_values(&saved), vec![to.clone()])
        );
        let [found, expected] = [(loaded, to), (saved, from)]
            .map(|(core, device)| all_values(&core.forward(&awkward(ALL, &device)).unwrap()));
        assert_close(&found, &expected, 1e-4);
    }
}

#[test]
fn a_tensor_past_the_buffer_limit_is_an_error_and_the_gpu_goes_on() {
    let topology = Topology::new(2, std::iter::repeat_n((0, 1), 1 << 20)).unwrap();
    let graph = Graph::new(topology).with_nodes(Tensor::ones([2, 1], &gpu())).unwrap();
    let wide = BlockConfig::from(EdgeBlockConfig::new(MlpConfig::new([2048, 1])));
    let result = build(&wide, graph.widths(), &gpu()).forward(&graph);
    assert_error(result, &["1048576 rows and 2048 columns", "limit", "smaller batches"]);

    let heavy = BlockConfig::from(EdgeBlockConfig::new(MlpConfig::new([1 << 16, 1 << 16])));
    let result = heavy.init(graph.widths(), &mut Init::new(0, &gpu()));
    assert_error(result, &["65536 rows and 65536 columns", "limit"]);

    let wasteful = |inputs: &Inputs| {
        let ones = Tensor::<2>::ones([2, 2048], &gpu());
        inputs.concat().matmul(ones).sum_dim(1)
    };
    let edges = EdgeBlockConfig::new(UpdateConfig::function(1, wasteful));
    let own = BlockConfig::from(edges).with_nodes(NodeBlockConfig::new(mlp()));
    let own = build(&own, graph.widths(), &gpu());
    assert_error(own.forward(&graph).unwrap().to_rows(Level::Nodes), &["smaller batches"]);
    let target = Target::classes([0, 1], own.output_widths().nodes.unwrap());
    let examples = [Example::new(graph, Level::Nodes, target).unwrap()];
    assert_error(evaluate(&own, &examples), &["smaller batches"]);
    assert_error(Trainer::new().fit(own, &examples, &[]), &["smaller batches"]);

    assert!(all_values(&model(&gpu()).forward(&awkward(ALL, &gpu())).unwrap())[0].is_finite());
}

#[test]
fn clipping_on_the_gpu_equals_that_on_the_cpu() {
    for limit in [0.5, f64::INFINITY] {
        assert_devices_agree(1, |seed, device| {
            let (mut rng, device) = (Generator::seed_from_u64(seed), device.clone().inner());
            let mut tensors =
                [1, 70, 9000].map(|len| noise([len, 1], &mut rng, &device).reshape([len])).into();
            let norm = graphnets::ops::clip_together(&mut tensors, limit);
            tensors.into_iter().chain([norm]).map(values).collect()
        });
    }
}

#[test]
fn slices_of_one_tensor_and_inputs_without_columns_are_read_rightly() {
    assert_devices_agree(1, |seed, device| {
        let rng = &mut Generator::seed_from_u64(seed);
        let (table, weight) =
            (noise([64, 64], rng, device), noise([128, 3], rng, device).require_grad());
        let slice = |rows: u32| {
            Part::gathered(
                table.clone().slice(0..rows as usize),
                &index(&[0, rows - 1], rows as usize),
            )
        };
        let parts = [slice(8), Tensor::zeros([2, 0], device).into(), slice(32)];
        let output = graphnets::ops::linear(&parts, weight.clone(), None);
        let gradient = weight.grad(&probe([output.clone()]).backward()).unwrap();
        vec![values(output), values(gradient)]
    });
}

#[test]
fn the_mean_of_equal_rows_is_exact() {
    let segments = Index::from_sizes(&Vec::from_iter(1..100)).unwrap();
    let ones = Tensor::<2>::ones([segments.rows(), 1], &gpu());
    assert_eq!(values(graphnets::ops::reduce(ones, &segments, Reduction::Mean)), [1.0; 99]);
}

#[test]
fn burns_own_operations_are_right_beside_tensors_without_rows() {
    assert_devices_agree(1, |seed, device| {
        let rng = &mut Generator::seed_from_u64(seed);
        let inputs = [0, 0, 1].map(|rows| noise([rows, 4], rng, device).require_grad());
        let gradients = probe(inputs.iter().map(|x| x.clone() * 2.0)).backward();
        vec![values(inputs[2].grad(&gradients).unwrap())]
    });
}
