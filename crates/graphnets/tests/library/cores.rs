//! Shared, unshared and recurrent cores, and encode-process-decode.

use graphnets::burn::optim::{GradientsParams, SgdConfig};
use graphnets::prelude::*;

use crate::paths::*;
use crate::samples::*;

fn core(config: CoreConfig, widths: Widths, device: &Device) -> Core {
    config.init(widths, &mut Init::new(3, device)).unwrap()
}

#[test]
fn case_24_shared_steps_have_one_set_of_weights_whose_gradients_add_up() {
    on_every_path(|device| {
        let (block, graph) = (BlockConfig::full(mlp()), awkward(ALL, device));
        let (one, shared) =
            (build(&block, ALL, device), core(CoreConfig::shared(block.clone(), 3), ALL, device));
        assert_eq!(shared.num_params(), one.num_params());
        assert_eq!(
            core(CoreConfig::unshared(block.clone(), 3), ALL, device).num_params(),
            3 * one.num_params()
        );

        let copies = [(); 3].map(|()| build(&block, ALL, device));
        let output = copies.iter().fold(graph.clone(), |graph, copy| copy.forward(&graph).unwrap());
        let apart = probe([output.globals().unwrap()]).backward();
        let together = probe([shared.forward(&graph).unwrap().globals().unwrap()]).backward();
        let of_copies = copies.each_ref().map(|copy| weights(copy, Some(&apart)));
        for (place, weight) in weights(&shared, Some(&together)).into_iter().enumerate() {
            let sum = |k: usize| {
                of_copies.iter().map(|all| all[place].gradient.as_ref().unwrap()[k]).sum()
            };
            assert_close(
                &weight.gradient.unwrap(),
                &(0..weight.values.len()).map(sum).collect::<Vec<_>>(),
                1e-5,
            );
        }

        let gradients = GradientsParams::from_grads(together, &shared);
        let (trained, folder) =
            (SgdConfig::new().init().step(0.1, shared, gradients), tempfile::tempdir().unwrap());
        trained.save(folder.path().join("core")).unwrap();
        let loaded = Core::load(folder.path().join("core"), device).unwrap();
        assert_eq!((loaded.steps(), loaded.num_params()), (3, one.num_params()));
        assert_ne!(weight_values(&loaded), weight_values(&one));
        assert_eq!(
            all_values(&loaded.forward(&graph).unwrap()),
            all_values(&trained.forward(&graph).unwrap())
        );
    });
}

#[test]
fn only_a_shared_core_changes_its_steps() {
    let (block, graph) = (BlockConfig::full(mlp()), awkward(ALL, &cpu()));
    let two = core(CoreConfig::shared(block.clone(), 2), ALL, &cpu());
    let four = two.clone().with_steps(4).unwrap().forward_every_step(&graph).unwrap();
    assert_eq!(
        all_values(&four[3]),
        all_values(&two.forward(&two.forward(&graph).unwrap()).unwrap())
    );
    assert_error(
        core(CoreConfig::unshared(block, 2), ALL, &cpu()).with_steps(4),
        &["only a shared core"],
    );
}

#[test]
fn an_input_skip_puts_the_input_before_the_state_at_every_step() {
    let graph = bare(1, &[]).with_nodes(column(&[2.0], &cpu())).unwrap();
    let digits =
        UpdateConfig::function(1, |inputs| inputs.concat().matmul(column(&[1.0, 10.0], &cpu())));
    let config = CoreConfig::shared(NodeBlockConfig::new(digits), 3).with_input_skip(true);
    assert_eq!(
        all_values(&core(config, graph.widths(), &cpu()).forward(&graph).unwrap()),
        [2222.0]
    );
}

#[test]
fn a_shared_core_starts_absent_attributes_as_ones() {
    let graph = awkward(Widths::default().with(Level::Nodes, WIDTH), &cpu());
    let shared = core(CoreConfig::shared(BlockConfig::full(mlp()), 1), graph.widths(), &cpu());
    let ones = graph
        .clone()
        .with_edges(Tensor::ones([7, WIDTH], &cpu()))
        .unwrap()
        .with_globals(Tensor::ones([1, WIDTH], &cpu()))
        .unwrap();
    assert_eq!(
        all_values(&shared.forward(&graph).unwrap()),
        all_values(&shared.blocks()[0].forward(&ones).unwrap())
    );
}

#[test]
fn a_recurrent_core_carries_its_hidden_graph() {
    let total = UpdateConfig::function(1, |inputs| inputs.concat().sum_dim(1));
    let inputs = [1.0, 2.0, 4.0].map(|x| bare(1, &[]).with_nodes(column(&[x], &cpu())).unwrap());
    let config = RecurrentConfig::new(CoreConfig::shared(NodeBlockConfig::new(total), 1));
    let recurrent = config.init(inputs[0].widths(), &mut Init::new(0, &cpu())).unwrap();
    assert_eq!(
        recurrent.unroll(&inputs).unwrap().iter().map(all_values).collect::<Vec<_>>(),
        [[1.0], [3.0], [7.0]]
    );
    let other = bare(1, &[(0, 0)]).with_nodes(column(&[0.0], &cpu())).unwrap();
    assert_error(recurrent.step(&inputs[0], Some(&other)), &["same topology"]);
}

#[test]
fn encode_process_decode_gives_the_last_step_or_every_step() {
    let graph = awkward(Widths { edges: Some(1), nodes: Some(9), globals: None }, &cpu());
    let config = |core| {
        EncodeProcessDecodeConfig::new(
            BlockConfig::independent(mlp()),
            core,
            BlockConfig::independent(MlpConfig::new([2])),
        )
    };
    let init =
        |config: EncodeProcessDecodeConfig| config.init(graph.widths(), &mut Init::new(0, &cpu()));
    let model =
        init(config(CoreConfig::shared(BlockConfig::full(mlp()), 4)).with_supervised_steps(2))
            .unwrap();
    let every: Vec<_> = model.forward_every_step(&graph).unwrap().iter().map(all_values).collect();
    assert_eq!(model.output_widths(), ALL.map(|_| 2));
    assert_eq!(all_values(&model.forward(&graph).unwrap()), every[3]);
    assert_eq!(
        model.forward_supervised(&graph).unwrap().iter().map(all_values).collect::<Vec<_>>(),
        every[2..]
    );
    assert_eq!(all_values(&model.with_steps(1).unwrap().forward(&graph).unwrap()), every[0]);

    let wider = BlockConfig::full(MlpConfig::new([5]));
    assert_error(
        init(config(CoreConfig::shared(wider.clone(), 2))),
        &["core", "nodes 4", "nodes 5"],
    );
    let sequence = CoreConfig::sequence([wider, BlockConfig::full(mlp()).with_residual(true)]);
    assert_error(init(config(sequence)), &["core: step 2: edge block", "5 wide", "4 wide"]);
}

#[test]
fn one_seed_gives_the_same_weights_on_every_backend() {
    let seeded = |seed, device: &Device| {
        weight_values(&BlockConfig::full(mlp()).init(ALL, &mut Init::new(seed, device)).unwrap())
    };
    assert!(devices().iter().all(|device| seeded(1, device) == seeded(1, &Device::flex())));
    assert_ne!(seeded(1, &cpu()), seeded(2, &cpu()));
}

#[test]
fn passes_through_a_shared_core_may_overlap_and_leave_steps_unused() {
    let gradients_of_first_steps = || {
        let shared = core(CoreConfig::shared(BlockConfig::full(mlp()), 3), ALL, &cpu());
        let passes = [(); 3].map(|()| shared.forward_every_step(&awkward(ALL, &cpu())).unwrap());
        let gradients = passes.iter().zip(0..).flat_map(|(steps, used)| {
            let gradients = probe([steps[used].nodes().unwrap()]).backward();
            let weights = weights(&shared, Some(&gradients)).into_iter();
            weights.flat_map(|x| x.gradient.unwrap_or_else(|| vec![0.0; x.values.len()]))
        });
        gradients.collect::<Vec<_>>()
    };
    assert_close(&gradients_of_first_steps(), &portable(gradients_of_first_steps), 1e-5);
}
