//! The training loop, the loss and the scores.

use graphnets::burn::module::Param;
use graphnets::burn::optim::{AdamConfig, GradientsParams, SgdConfig};
use graphnets::ops::FusedAdam;
use graphnets::prelude::*;
use graphnets::train::{Metric, clip_global_norm, given_and_wanted, loss};

use crate::paths::*;
use crate::samples::*;

const NUMBERS: Widths = Widths { edges: None, nodes: Some(1), globals: None };

/// A synthetic ring of numbers. Edges ask whether they climb, nodes for their sender's number,
/// and the graph for the mean.
fn ring(rng: &mut Generator) -> Result<Example, DataError> {
    let numbers: [f32; 5] = rng.random();
    let graph = bare(5, &[(0, 1), (1, 2), (2, 3), (3, 4), (4, 0)])
        .with_nodes(column(&numbers, &Device::flex()))?;
    let climbs = Target::classes((0..5).map(|k| usize::from(numbers[(k + 1) % 5] > numbers[k])), 2);
    Example::new(graph, Level::Edges, climbs)?
        .with_target(Level::Nodes, Target::values((0..5).map(|k| numbers[(k + 4) % 5]), 1))?
        .with_target(Level::Globals, Target::values([numbers.iter().sum::<f32>() / 5.0], 1))
}

fn ring_model(dropout: f64, device: &Device) -> Core {
    let heads = BlockConfig::independent(MlpConfig::new([1]))
        .with_edges(EdgeBlockConfig::independent(MlpConfig::new([2])));
    let body = BlockConfig::full(MlpConfig::new([24, 24]).with_dropout(dropout))
        .with_pooling(Aggregation::Mean);
    CoreConfig::sequence([body, heads]).init(NUMBERS, &mut Init::new(0, device)).unwrap()
}

fn labelled(numbers: &[f32], target: Target) -> Example {
    let graph = bare(numbers.len(), &[]).with_nodes(column(numbers, &cpu())).unwrap();
    Example::new(graph, Level::Nodes, target).unwrap()
}

fn line() -> Block {
    build(&BlockConfig::independent(MlpConfig::new([1])), NUMBERS, &cpu())
}

#[test]
fn a_loss_of_ones_own_trains_and_validates() {
    on_every_path(|device| {
        // The absolute error leads to the median, where the squared one would lead to 26.
        let graph = bare(5, &[]).with_rows(Level::Nodes, [[0.0]; 5]).unwrap();
        let target = Target::rows([[1.0], [1.0], [1.0], [101.0], [f32::NAN]])
            .with_mask((0..5).map(|row| row < 4));
        let examples = [Example::new(graph.clone(), Level::Nodes, target).unwrap()];
        let trainer = Trainer::new().with_learning_rate(0.1).with_loss(|output, example| {
            let [given, wanted] = given_and_wanted(output, example, Level::Nodes)?;
            Ok((given - wanted).abs().mean())
        });
        let model = || build(&BlockConfig::independent(MlpConfig::new([1])), NUMBERS, device);
        let trained = trainer.fit(model(), &examples, &examples).unwrap();
        assert_close(
            &values(predict(&trained.model, &graph).unwrap().nodes().unwrap()),
            &[1.0; 5],
            0.02,
        );
        assert!((trained.best().validation.unwrap().loss - 25.0).abs() < 0.02);

        let classes = [Example::new(graph, Level::Nodes, Target::classes([0; 5], 2)).unwrap()];
        assert_error(trainer.fit(model(), &classes, &[]), &["no node target", "values"]);
    });
}

#[test]
fn one_loop_learns_edge_node_and_graph_targets() {
    on_every_path(|device| {
        let trainer = Trainer::new().with_epochs(15).with_learning_rate(0.02);
        let trained = trainer
            .fit(
                ring_model(0.0, device),
                &Generated::new(320, 0, ring),
                &Generated::new(32, 1, ring),
            )
            .unwrap();
        let scores = evaluate(&trained.model, &Generated::new(100, 2, ring)).unwrap();
        let [edges, nodes, globals] =
            Level::ALL.map(|level| scores.metrics[level].unwrap().value());
        assert!(
            edges > 0.95 && nodes < 0.06 && globals < 0.05 && scores.solved.unwrap() > 0.8,
            "{scores}"
        );
    });
}

#[test]
fn a_run_goes_on_from_its_checkpoint_as_if_it_had_not_stopped() {
    on_every_path(|device| {
        let folder = tempfile::tempdir().unwrap();
        let fit = |trainer: &Trainer| {
            trainer.fit(
                ring_model(0.2, device),
                &Generated::new(40, 0, ring),
                &Generated::new(8, 1, ring),
            )
        };
        let plain = Trainer::new().with_epochs(5);
        let saving = plain.clone().with_checkpoint(folder.path().join("state"));
        assert_eq!(fit(&saving.clone().with_last_epoch(2)).unwrap().history.len(), 2);
        let [whole, resumed] = [&plain, &saving].map(|trainer| fit(trainer).unwrap());
        assert_eq!(weight_values(&resumed.model), weight_values(&whole.model));
        assert_eq!((&resumed.history, &resumed.losses), (&whole.history, &whole.losses));
        assert_eq!(fit(&saving.clone().with_last_epoch(1)).unwrap().history, whole.history);
        assert_error(fit(&saving.with_seed(1)), &["state", "other training settings"]);
    });
}

#[test]
fn a_run_with_dropout_repeats_to_the_bit_on_any_threads() {
    let run = |threads, seed| {
        let trainer = Trainer::new().with_epochs(2).with_batch_size(400).with_seed(seed);
        let fit = || trainer.fit(ring_model(0.2, &cpu()), &Generated::new(800, 0, ring), &[]);
        weight_values(&with_threads(threads, fit).unwrap().model)
    };
    assert_eq!(run(1, 0), run(3, 0));
    assert_ne!(run(1, 0), run(1, 1));
}

#[test]
fn masked_rows_count_in_neither_loss_nor_scores() {
    let example = labelled(
        &[1.0, 2.0, 3.0],
        Target::values([4.0, f32::NAN, 7.0], 1).with_mask([true, false, true]),
    );
    assert_eq!(values(loss(example.graph(), &example).unwrap()), [12.5]);
    let scores = evaluate(&build(&BlockConfig::new(), NUMBERS, &cpu()), &[example]).unwrap();
    assert_eq!((scores.metrics.nodes, scores.solved), (Some(Metric::Rmse(12.5f64.sqrt())), None));

    let logits =
        bare(2, &[]).with_nodes(Tensor::from_data([[0.0, 0.0], [0.0, 3f32.ln()]], &cpu())).unwrap();
    let example = |labels: [usize; 2], mask: [bool; 2]| {
        Example::new(logits.clone(), Level::Nodes, Target::classes(labels, 2).with_mask(mask))
            .unwrap()
    };
    let examples = [
        example([9, 1], [false, true]),
        example([0, 0], [true, true]),
        example([0, 0], [false, false]),
    ];
    let scores = evaluate(&build(&BlockConfig::new(), logits.widths(), &cpu()), &examples).unwrap();
    assert_eq!(
        (scores.metrics.nodes, scores.solved),
        (Some(Metric::Accuracy(2.0 / 3.0)), Some(0.5))
    );
    assert_close(&[scores.loss as f32], &[-(0.75f32 * 0.5 * 0.25).ln() / 3.0], 1e-6);
}

#[test]
fn early_stopping_returns_the_best_epoch() {
    // Training pulls the output up to 10, past the 3 that validation wants.
    let [training, validation] =
        [10.0, 3.0].map(|wanted| [labelled(&[0.0], Target::values([wanted], 1))]);
    let trainer = Trainer::new().with_optimizer(SgdConfig::new().init()).with_learning_rate(1.0);
    let trained = trainer
        .with_schedule(Schedule::Constant)
        .with_patience(2)
        .fit(line(), &training, &validation)
        .unwrap();
    // The gradient is clipped to 1, so each step adds exactly 1.
    assert_eq!((trained.best_epoch, trained.history.len()), (2, 5));
    assert!(evaluate(&trained.model, &validation).unwrap().loss < 1e-10);
}

#[test]
fn clipping_takes_all_gradients_together() {
    let (model, graph) = (line(), labelled(&[0.75], Target::values([0.0], 1)).graph().clone());
    let mut gradients = GradientsParams::from_grads(
        (model.forward(&graph).unwrap().nodes().unwrap() * 4).sum().backward(),
        &model,
    );
    assert_close(&values(clip_global_norm(&model, &mut gradients, 1.0).unwrap()), &[5.0], 1e-6);
    let stepped = SgdConfig::new().init().step(1.0, model.clone(), gradients);
    let moved: Vec<_> =
        weight_values(&model).iter().zip(weight_values(&stepped)).map(|(a, b)| a - b).collect();
    assert_close(&moved, &[0.6, 0.8], 1e-6);
}

#[test]
fn the_fused_adam_follows_burns() {
    on_every_path(|device| {
        let run = |trainer: Trainer| {
            let examples = Generated::new(8, 0, ring);
            let trained = trainer.with_epochs(20).fit(ring_model(0.0, device), &examples, &[]);
            weight_values(&trained.unwrap().model)
        };
        let burns = AdamConfig::new().with_epsilon(1e-8).init();
        assert_close(&run(Trainer::new()), &run(Trainer::new().with_optimizer(burns)), 1e-4);
    });
}

#[test]
fn adam_changes_no_copy_of_a_model_and_no_pass_in_progress() {
    let graph = bare(1, &[]).with_nodes(column(&[2.0], &cpu()).require_grad()).unwrap();
    let loss = |model: &Block| model.forward(&graph).unwrap().nodes().unwrap().sum();
    let (mut model, mut adam) = (line(), FusedAdam::new());
    let mut step = |model: Block| {
        let (before, gradients) = (weight_values(&model), loss(&model).backward());
        let model = adam.step(0.5, model, gradients);
        let expected: Vec<_> = before.iter().map(|weight| weight - 0.5).collect();
        assert_close(&weight_values(&model), &expected, 1e-5);
        model
    };
    for copy in [Block::clone, Block::valid] {
        model = step(model);
        let (copy, before) = (copy(&model), weight_values(&model));
        model = step(model);
        assert_eq!(weight_values(&copy), before);
    }
    let (pending, slope) = (loss(&model), weight_values(&model)[0]);
    step(model);
    assert_eq!(values(graph.nodes().unwrap().grad(&pending.backward()).unwrap()), [slope]);
}

#[test]
fn adam_leaves_frozen_weights_alone_and_updates_large_tensors_whole() {
    let ones = || Param::from_tensor(Tensor::<2>::ones([300, 301], &cpu()));
    let model = (ones(), ones().set_require_grad(false));
    let gradients = (model.0.val() * model.1.val()).sum().backward();
    let (trained, frozen) = FusedAdam::new().step(0.25, model, gradients);
    assert_close(&values(trained.val()), &vec![0.75; 300 * 301], 1e-6);
    assert_eq!(values(frozen.val()), vec![1.0; 300 * 301]);
    assert!(trained.is_require_grad() && !frozen.is_require_grad());
}

#[derive(Module, Debug)]
struct Twice {
    first: Block,
    second: Block,
}

impl GraphNetwork for Twice {
    fn forward(&self, graph: &Graph) -> Result<Graph, ModelError> {
        self.second.forward(&self.first.forward(graph)?)
    }
}

#[test]
fn mistakes_stop_training_with_their_cause() {
    let fit = |example: Example| Trainer::new().fit(line(), &[example], &[]);
    let good = labelled(&[1.0], Target::values([1.0], 1));
    assert_error(fit(labelled(&[f32::NAN], Target::values([1.0], 1))), &["not finite", "epoch 1"]);
    assert_error(
        fit(labelled(&[1.0], Target::classes([1], 3))),
        &["node output", "[1, 1]", "[1, 3]"],
    );
    assert_error(
        fit(labelled(&[1.0], Target::values([1.0], 1).with_mask([false]))),
        &["no target rows"],
    );
    let (good, block) = ([good], line());
    assert_error(
        evaluate(&block, &[labelled(&[f32::NAN], Target::values([1.0], 1))]),
        &["not finite"],
    );
    assert_error(Trainer::new().with_batch_size(0).fit(line(), &good, &[]), &["batch size"]);
    assert_error(Trainer::new().with_patience(3).fit(line(), &good, &[]), &["validation"]);
    assert_error(Trainer::new().fit(line().no_grad(), &good, &[]), &["no weight"]);
    assert_error(
        Trainer::new().fit(Twice { first: block.clone(), second: block }, &good, &[]),
        &["twice"],
    );

    let example = |target| Example::new(bare(2, &[]), Level::Nodes, target);
    assert_error(example(Target::classes([0], 2)), &["1 rows", "needs 2"]);
    assert_error(example(Target::classes([0, 2], 2)), &["row 1", "class 2"]);
    assert_error(example(Target::values([0.0, f32::NAN], 1)), &["row 1", "not finite"]);
    assert_error(example(Target::values([0.0; 3], 2)), &["2 numbers"]);
    let unlike = [Target::classes([0, 1], 2), Target::classes([0, 1], 3)]
        .map(|target| example(target).unwrap());
    assert_error(Example::batch(&unlike), &["example 1", "node target"]);
}

#[test]
fn the_weight_penalty_gives_ridge_regression() {
    let graph = Graph::new(Topology::new(2, []).unwrap());
    let graph = graph.with_nodes(Tensor::from_data([[1.0], [-1.0]], &Device::flex())).unwrap();
    let examples =
        [Example::new(graph.clone(), Level::Nodes, Target::values([3.0, -3.0], 1)).unwrap()];
    let line = BlockConfig::from(NodeBlockConfig::independent(MlpConfig::new([1])));
    let trainer = Trainer::new().with_epochs(300).with_learning_rate(0.05).with_weight_penalty(1.0);
    let model = trainer.fit(build(&line, graph.widths(), &cpu()), &examples, &[]).unwrap().model;
    // (w − 3)² + w² / 2 is least at 2.
    assert_close(&weight_values(&model), &[2.0, 0.0], 1e-2);
}
