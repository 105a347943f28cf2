//! The full block against jraph's `GraphNetwork`. `fixtures/jraph_block.py` writes the cases.

use std::collections::HashMap;

use graphnets::burn::module::{ModuleMapper, Param};
use graphnets::prelude::*;
use serde::Deserialize;

use crate::paths::*;
use crate::samples::build;

type Arrays = HashMap<String, Vec<f32>>;

#[derive(Deserialize)]
struct Case {
    activation: Activation,
    aggregation: Aggregation,
    graph: Graph,
    weights: Arrays,
    outputs: Arrays,
    gradients: Arrays,
}

/// Replaces the parameters, in the order in which they are visited.
struct Replace<I>(I);

impl<I: Iterator<Item = Vec<f32>>> ModuleMapper for Replace<I> {
    fn map_float<const D: usize>(&mut self, old: Param<Tensor<D>>) -> Param<Tensor<D>> {
        Param::from_data(TensorData::new(self.0.next().unwrap(), old.dims()), &old.device())
    }
}

#[test]
fn outputs_and_gradients_agree_with_jraph() {
    let cases: Vec<Case> =
        serde_json::from_str(include_str!("../fixtures/jraph_block.json")).unwrap();
    assert_eq!(cases.len(), 4);
    on_every_path(|device| {
        for case in &cases {
            let mlp = |width| {
                MlpConfig::new([7, width]).with_activation(case.activation).with_layer_norm(true)
            };
            let config = BlockConfig::from(EdgeBlockConfig::new(mlp(5)))
                .with_nodes(NodeBlockConfig::new(mlp(6)).with_sent(case.aggregation.clone()))
                .with_globals(GlobalBlockConfig::new(mlp(3)))
                .with_aggregation(case.aggregation.clone())
                .with_pooling(case.aggregation.clone());
            let block = build(&config, case.graph.widths(), device);
            let paths: Vec<_> =
                weights(&block, None).into_iter().map(|weight| weight.path).collect();
            let block =
                block.map(&mut Replace(paths.iter().map(|path| case.weights[path].clone())));

            let graph =
                case.graph.attributes().iter().fold(case.graph.clone(), |graph, (level, x)| {
                    graph.with(level, Tensor::from_data(x.to_data(), device)).unwrap()
                });
            let levels = ["edges", "nodes", "globals"];
            let gradients = levels
                .into_iter()
                .chain(paths.iter().map(String::as_str))
                .map(|name| &case.gradients[name]);
            let expected: Vec<f32> = levels
                .map(|name| &case.outputs[name])
                .into_iter()
                .chain(gradients)
                .flatten()
                .copied()
                .collect();
            let found = outputs_and_gradients(&block, &graph);
            assert_eq!(found.len(), expected.len());
            let worst = found
                .iter()
                .zip(&expected)
                .map(|(a, b)| (a - b).abs())
                .max_by(f32::total_cmp)
                .unwrap();
            println!(
                "{:?}, {:?}: the largest difference is {worst:e}",
                case.activation, case.aggregation
            );
            assert!(worst <= 1e-5);
        }
    });
}
