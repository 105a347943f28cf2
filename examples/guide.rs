//! The code of `docs/guide.md`, from top to bottom.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    use graphnets::prelude::*;

    let device = Device::flex();
    let mut init = Init::new(0, &device);

    let graph = Graph::new(Topology::new(3, [(0, 1), (1, 2)])?)
        .with_nodes(Tensor::from_data([[0.0, 1.0], [1.0, 0.0], [1.0, 1.0]], &device))?
        .with_edges(Tensor::from_data([[0.5], [2.0]], &device))?;

    let batch = Graph::batch([&graph, &graph])?;
    assert_eq!(batch.unbatch().len(), 2);

    let mlp = MlpConfig::new([32, 16]).with_layer_norm(true);
    let block = BlockConfig::full(&mlp).init(graph.widths(), &mut init)?;
    assert_eq!(block.forward(&batch)?.globals()?.dims(), [2, 16]);

    let messages = EdgeBlockConfig::new(&mlp)
        .reading([Input::Edges, Input::Senders])
        .with_output(Output::Discard);
    let nodes = NodeBlockConfig::new(&mlp)
        .with_received(Aggregation::several([Aggregation::Mean, Aggregation::Max]))
        .with_sent(Aggregation::Sum);
    let block = BlockConfig::new().with_edges(messages).with_nodes(nodes);
    let output = block.init(graph.widths(), &mut init)?.forward(&graph)?;
    assert_eq!(output.widths(), Widths { edges: Some(1), nodes: Some(16), globals: None });

    let step = BlockConfig::full(&mlp).with_residual(true);
    let config = EncodeProcessDecodeConfig::new(
        BlockConfig::independent(&mlp),
        CoreConfig::shared(step, 3).with_input_skip(true),
        NodeBlockConfig::independent(MlpConfig::new([16, 2])),
    );
    let model = config.init(graph.widths(), &mut init)?;
    assert_eq!(model.clone().with_steps(5)?.forward_every_step(&graph)?.len(), 5);

    let target = Target::classes([0, 1, 0], 2).with_mask([true, true, false]);
    let examples = [Example::new(graph.clone(), Level::Nodes, target)?];

    let trainer = Trainer::new().with_epochs(100).with_patience(10);
    let trained = trainer.fit(model, &examples, &examples)?;
    assert_eq!(evaluate(&trained.model, &examples)?.solved, Some(1.0));

    let path = std::env::temp_dir().join("graphnets-guide.bpk");
    trained.model.save(&path)?;
    let loaded = EncodeProcessDecode::load(&path, &device)?;
    assert_eq!(loaded.num_params(), trained.model.num_params());
    std::fs::remove_file(path)?;

    let difference = UpdateConfig::function(2, |inputs| {
        inputs.get(Input::Senders).unwrap() - inputs.get(Input::Receivers).unwrap()
    });
    let block = EdgeBlockConfig::new(difference).init(graph.widths(), &mut init)?;
    assert_eq!(block.forward(&graph)?.to_rows(Level::Edges)?, [[-1.0, 1.0], [0.0, -1.0]]);
    Ok(())
}
