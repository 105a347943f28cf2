//! What a block reads and writes.

use graphnets::ops::set_dropout_step;
use graphnets::prelude::*;

use crate::paths::*;
use crate::samples::*;

#[test]
fn case_05_every_model_runs_without_edges() {
    on_every_path(|device| {
        let graph = filled(bare(3, &[]), ALL, 0, device);
        for config in every_block() {
            let all = outputs_and_gradients(&build(&config, ALL, device), &graph);
            assert!(all.iter().all(|value| value.is_finite()), "{config:?}");
        }
        let block = build(&BlockConfig::full(mlp().with_layer_norm(true)), ALL, device);
        let output = block.forward(&graph).unwrap();
        let gradients = probe([output.nodes().unwrap(), output.globals().unwrap()]).backward();
        for Weight { path, gradient, .. } in weights(&block, Some(&gradients)) {
            assert_eq!(
                gradient.unwrap().iter().all(|&x| x == 0.0),
                path.starts_with("edges"),
                "{path}"
            );
        }
        let received = build(
            &NodeBlockConfig::new(UpdateConfig::Copy).reading([Input::Received]).into(),
            ALL,
            device,
        );
        assert_eq!(values(received.forward(&graph).unwrap().nodes().unwrap()), [0.0; 3 * WIDTH]);
    });
}

#[test]
fn case_06_absent_attributes_are_left_out_unless_asked_for() {
    on_every_path(|device| {
        for (level, input) in [
            (Level::Edges, Input::Edges),
            (Level::Nodes, Input::Senders),
            (Level::Globals, Input::Globals),
        ] {
            let graph = awkward(ALL, device).without(level);
            let block =
                build(&BlockConfig::full(mlp()).with_residual(true), graph.widths(), device);
            assert_eq!(block.forward(&graph).unwrap().widths(), ALL);
            let independent = build(&BlockConfig::independent(mlp()), graph.widths(), device);
            assert_eq!(independent.forward(&graph).unwrap().widths(), graph.widths());

            let insistent = EdgeBlockConfig::new(mlp())
                .reading([input])
                .init(graph.widths(), &mut Init::new(0, device));
            assert_error(
                insistent,
                &[
                    "edge block",
                    "`reading`",
                    &format!("Input::{input:?}"),
                    &format!("no {level} attribute"),
                ],
            );
        }
    });
}

#[test]
fn case_14_every_model_has_the_gradients_of_its_finite_differences() {
    on_every_path(|device| {
        let graph = filled(bare(3, &[(0, 1), (2, 1), (1, 0), (0, 1), (2, 2)]), ALL, 1, device);
        for config in every_block() {
            let block = build(&config, ALL, device);
            let loss = |graph: Graph| {
                probe(block.forward(&graph).unwrap().attributes().iter().map(|x| x.1.clone()))
            };
            for (level, x) in graph.attributes().iter() {
                let direction = noise(x.dims(), &mut Generator::seed_from_u64(2), device);
                let step = Tensor::<2>::zeros([1, 1], device).require_grad();
                let at = |step: Tensor<2>| {
                    loss(graph.clone().with(level, x.clone() + direction.clone() * step).unwrap())
                };
                let slope = values(
                    step.grad(&at(step.clone()).backward()).unwrap_or_else(|| step.zeros_like()),
                );
                let [above, below] =
                    [2e-3, -2e-3].map(|step| at(column(&[step], device)).into_scalar::<f32>());
                assert_close(&slope, &[(above - below) / 4e-3], 3e-3);
            }
        }
    });
}

#[test]
fn case_20_inputs_come_in_the_order_of_the_paper_and_only_the_receiver_receives() {
    on_every_path(|device| {
        let graph = bare(2, &[(0, 1)]).with_edges(column(&[1.0], device)).unwrap();
        let graph = graph
            .with_nodes(column(&[2.0, 3.0], device))
            .unwrap()
            .with_globals(column(&[4.0], device))
            .unwrap();
        let rows = |config: BlockConfig, level| {
            build(&config, graph.widths(), device).forward(&graph).unwrap().to_rows(level).unwrap()
        };
        let any_order = [Input::Globals, Input::Senders, Input::Edges, Input::Receivers];
        assert_eq!(
            rows(EdgeBlockConfig::new(UpdateConfig::Copy).reading(any_order).into(), Level::Edges),
            [[1.0, 3.0, 2.0, 4.0]]
        );
        let difference = EdgeBlockConfig::new(UpdateConfig::Difference);
        assert_eq!(rows(difference.clone().into(), Level::Edges), [[-1.0, 1.0, 4.0]]);
        let lacking =
            difference.reading([Input::Senders]).init(graph.widths(), &mut Init::new(0, device));
        assert_error(lacking, &["edge block", "`Input::Receivers`"]);
        let nodes = NodeBlockConfig::new(UpdateConfig::Copy).with_sent(Aggregation::Sum);
        assert_eq!(rows(nodes.into(), Level::Nodes), [[0.0, 1.0, 2.0, 4.0], [1.0, 0.0, 3.0, 4.0]]);
        assert_eq!(
            rows(GlobalBlockConfig::new(UpdateConfig::Copy).into(), Level::Globals),
            [[1.0, 5.0, 4.0]]
        );
    });
}

#[test]
fn a_log_scaled_perceptron_takes_a_factor_from_its_first_column() {
    on_every_path(|device| {
        let (graph, mlp) = (awkward(ALL, device), MlpConfig::new([5, 3]));
        let [plain, scaled] = [mlp.clone().into(), UpdateConfig::LogScaled(mlp)].map(|update| {
            values(
                build(&EdgeBlockConfig::new(update).into(), ALL, device)
                    .forward(&graph)
                    .unwrap()
                    .edges()
                    .unwrap(),
            )
        });
        let expected: Vec<_> =
            plain.chunks(3).flat_map(|x| [x[1], x[2]].map(|y| y * (1.0 + x[0].exp()))).collect();
        assert_close(&scaled, &expected, 1e-5);
    });
}

#[test]
fn case_21_row_k_stays_edge_k() {
    on_every_path(|device| {
        let graph = awkward(ALL, device);
        let config = BlockConfig::full(mlp()).with_residual(true);
        let rows =
            build(&config, ALL, device).forward(&graph).unwrap().to_rows(Level::Edges).unwrap();
        for (edge, ends) in graph.topology().edges().enumerate() {
            let alone =
                bare(5, &[ends]).with_edges(graph.edges().unwrap().narrow(0, edge, 1)).unwrap();
            let alone = alone
                .with_nodes(graph.nodes().unwrap())
                .unwrap()
                .with_globals(graph.globals().unwrap())
                .unwrap();
            assert_close(
                &values(build(&config, ALL, device).forward(&alone).unwrap().edges().unwrap()),
                &rows[edge],
                1e-5,
            );
        }
    });
}

#[test]
fn the_full_block_is_its_three_blocks_in_turn() {
    let (graph, init) = (awkward(ALL, &cpu()), &mut Init::new(3, &cpu()));
    let parts: [BlockConfig; 3] = [
        EdgeBlockConfig::new(mlp()).into(),
        NodeBlockConfig::new(mlp()).into(),
        GlobalBlockConfig::new(mlp()).into(),
    ];
    let full = BlockConfig::full(mlp()).init(ALL, init).unwrap();
    let in_turn = parts.iter().fold(graph.clone(), |graph, part| {
        let record = full.clone().into_record().allow_unused(true);
        part.init(ALL, init).unwrap().load_record(record).forward(&graph).unwrap()
    });
    assert_close(&all_values(&in_turn), &all_values(&full.forward(&graph).unwrap()), 1e-6);
}

#[test]
fn a_symmetric_edge_block_gives_both_directions_their_mean() {
    on_every_path(|device| {
        let graph = awkward(ALL, device).with_reverse_edges().unwrap();
        let block = |symmetric| {
            build(&EdgeBlockConfig::new(mlp()).with_symmetric(symmetric).into(), ALL, device)
        };
        let (plain, symmetric) =
            (block(false).forward(&graph).unwrap(), block(true).forward(&graph).unwrap());
        assert_close(&all_values(&symmetric), &all_values(&plain.symmetrised().unwrap()), 1e-6);
        let rows = symmetric.to_rows(Level::Edges).unwrap();
        assert_eq!(rows[0], rows[7]);
        assert_error(block(true).forward(&awkward(ALL, device)), &["no reverse edge"]);
    });
}

#[test]
fn dropout_repeats_its_masks_on_every_path_and_is_off_for_inference() {
    for config in
        [BlockConfig::full(mlp().with_dropout(0.4)), BlockConfig::gat(2, 2, None).with_dropout(0.4)]
    {
        let at_step = |step, device: &Device| {
            set_dropout_step(0, step);
            outputs_and_gradients(&build(&config, ALL, device), &awkward(ALL, device))
        };
        assert_ne!(at_step(0, &cpu()), at_step(1, &cpu()));
        let expected = at_step(5, &cpu());
        on_every_path(|device| assert_close(&at_step(5, device), &expected, 1e-5));

        let (block, graph) = (build(&config, ALL, &cpu()), awkward(ALL, &Device::flex()));
        let run = |block: &Block| all_values(&block.forward(&graph).unwrap());
        assert_ne!(run(&block), run(&block));
        assert_eq!(run(&block.valid()), run(&build(&config, ALL, &Device::flex())));
    }
    let dropout = graphnets::blocks::Dropout::new(0.25, &Init::new(0, &cpu())).unwrap();
    let kept = values(dropout.forward(Tensor::ones([500, 100], &cpu())));
    assert_close(
        &[kept.iter().filter(|&&x| x == 0.0).count() as f32 / 5e4, kept.iter().sum::<f32>() / 5e4],
        &[0.25, 1.0],
        0.01,
    );
}

#[test]
fn mistakes_are_errors_that_name_their_cause() {
    let init = |config: BlockConfig| config.init(ALL, &mut Init::new(0, &cpu()));
    assert_error(
        init(BlockConfig::full(MlpConfig::new([7])).with_residual(true)),
        &["edge block", "residual", "4 wide", "7 wide"],
    );
    assert_error(
        init(BlockConfig::full(MlpConfig::new([7]).with_skip(true))),
        &["with_skip", "4 wide", "7 wide"],
    );
    assert_error(init(BlockConfig::mpnn(mlp(), 9)), &["node block", "GRU", "4 wide", "9 wide"]);
    assert_error(init(BlockConfig::full(MlpConfig::new([]))), &["one layer"]);
    assert_error(
        init(BlockConfig::full(MlpConfig::new([1]).with_layer_norm(true))),
        &["LayerNorm", "constant"],
    );
    assert_error(init(BlockConfig::full(mlp().with_dropout(1.0))), &["dropout"]);
    assert_error(
        init(BlockConfig::full(mlp()).with_aggregation(Aggregation::Softmax { heads: 3 })),
        &["3 heads", "4 columns"],
    );
    assert_error(
        init(BlockConfig::full(mlp()).with_aggregation(Aggregation::Softmax { heads: 0 })),
        &["0 heads"],
    );
    assert_error(
        init(NodeBlockConfig::new(mlp()).reading([Input::Senders]).into()),
        &["node block", "Senders", "Received"],
    );
    assert_error(
        BlockConfig::full(mlp()).init(Widths::default(), &mut Init::new(0, &cpu())),
        &["nothing to read"],
    );
    assert_error(
        init(BlockConfig::gcn(4, None).with_aggregation(Aggregation::Mean)),
        &["DegreeScaled", "not Mean"],
    );
    let narrow = awkward(ALL.with(Level::Nodes, 2), &cpu());
    assert_error(init(BlockConfig::full(mlp())).unwrap().forward(&narrow), &["nodes 2", "nodes 4"]);
}
