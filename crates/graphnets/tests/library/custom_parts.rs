//! A user's own modules and closures as φ and ρ.

use graphnets::burn::module::Param;
use graphnets::burn::nn::{Dropout, DropoutConfig, Linear};
use graphnets::ops::reduce;
use graphnets::prelude::*;

use crate::paths::*;
use crate::samples::*;

#[derive(Module, Debug)]
struct Affine {
    linear: Linear,
    dropout: Dropout,
}

impl Update for Affine {
    fn width(&self) -> usize {
        WIDTH
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        self.linear.forward(self.dropout.forward(inputs.concat()))
    }
}

#[derive(Module, Debug)]
struct ScaledSum {
    scale: Param<Tensor<3>>,
}

impl Aggregate for ScaledSum {
    fn forward(&self, values: Tensor<2>, segments: &Index) -> Tensor<2> {
        reduce(values, segments, Reduction::Sum) * self.scale.val().squeeze_dim(0)
    }
}

fn custom(dropout: f64) -> BlockConfig {
    let affine = UpdateConfig::module(move |inputs, init| Affine {
        linear: init.linear(inputs.total(), WIDTH),
        dropout: DropoutConfig::new(dropout).init(),
    });
    let sum =
        Aggregation::module(|width, init| ScaledSum { scale: init.uniform([1, 1, width], 1.0) });
    BlockConfig::full(affine).with_aggregation(sum.clone()).with_pooling(sum).with_residual(true)
}

#[test]
fn custom_modules_train_save_and_move_with_their_block() {
    let (block, graph) = (build(&custom(0.0), ALL, &cpu()), awkward(ALL, &cpu()));
    let examples =
        [Example::new(graph.clone(), Level::Globals, Target::values([0.5; WIDTH], WIDTH)).unwrap()];
    let trained = Trainer::new().with_epochs(200).fit(block.clone(), &examples, &[]).unwrap().model;
    assert!(
        evaluate(&trained, &examples).unwrap().loss
            < 0.05 * evaluate(&block, &examples).unwrap().loss
    );
    let (before, after) = (weights(&block, None), weights(&trained, None));
    assert_eq!(before.len(), 9);
    assert!(before.iter().zip(&after).all(|(before, after)| before.values != after.values));

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("custom.bpk");
    trained.save(&path).unwrap();
    assert_error(Block::load(&path, &cpu()), &["custom part", "load_weights"]);
    let loaded = load_weights(block, &path).unwrap();
    for device in devices() {
        let moved = loaded.clone().fork(&device);
        assert_eq!(moved.devices(), std::slice::from_ref(&device));
        let output = moved.forward(&graph.to_device(&device)).unwrap();
        assert_close(&all_values(&output), &all_values(&trained.forward(&graph).unwrap()), 1e-5);
    }
}

#[test]
fn valid_and_freeze_reach_into_a_custom_module() {
    let graph = awkward(ALL, &cpu());
    let run = |block: Block| all_values(&block.forward(&graph).unwrap());
    let (dropping, plain) =
        (build(&custom(0.5), ALL, &cpu()), run(build(&custom(0.0), ALL, &cpu())));
    assert_eq!(
        [run(dropping.valid()), run(dropping.clone().freeze())],
        [plain.clone(), plain.clone()]
    );
    assert_ne!(run(dropping.valid().train()), plain);
}

#[test]
fn closures_see_named_inputs_and_their_shapes_are_checked() {
    let graph = bare(2, &[(0, 1), (0, 1)]).with_nodes(column(&[2.0, 7.0], &cpu())).unwrap();
    let run = |config: BlockConfig| build(&config, graph.widths(), &cpu()).forward(&graph);
    let difference = |inputs: &Inputs| {
        inputs.get(Input::Receivers).unwrap() - inputs.get(Input::Senders).unwrap()
    };
    let squares = Aggregation::function(|x, segments| reduce(x.square(), segments, Reduction::Sum));
    let block = |width| {
        BlockConfig::interaction_network(
            UpdateConfig::function(width, difference),
            UpdateConfig::Copy,
        )
    };
    assert_eq!(
        all_values(&run(block(1).with_aggregation(squares)).unwrap()),
        [5.0, 5.0, 0.0, 2.0, 50.0, 7.0]
    );
    assert_error(run(block(3)), &["edge block", "update function", "[2, 1]", "[2, 3]"]);
    assert_error(
        run(block(1).with_aggregation(Aggregation::function(|x, _| x.sum_dim(0)))),
        &["aggregator", "[1, 1]"],
    );
}
