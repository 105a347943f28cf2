//! Blocks stacked into cores: shared, unshared, a sequence of different ones, and recurrent.

use graphnets::prelude::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let device = Device::flex();
    let mut init = Init::new(0, &device);
    let graph = Graph::new(Topology::complete(5)?)
        .with_edges(Tensor::ones([20, 16], &device))?
        .with_nodes(Tensor::ones([5, 16], &device))?
        .with_globals(Tensor::ones([1, 16], &device))?;
    let mlp = MlpConfig::new([16, 16]).with_layer_norm(true);
    let block = BlockConfig::full(&mlp).with_residual(true);

    let shared = CoreConfig::shared(block.clone(), 3).init(graph.widths(), &mut init)?;
    let unshared = CoreConfig::unshared(block.clone(), 3).init(graph.widths(), &mut init)?;
    println!("3 shared steps:   {:5} parameters", shared.num_params());
    println!("3 unshared steps: {:5} parameters", unshared.num_params());

    // A shared core can run for longer than it was trained to.
    let longer = shared.with_steps(10)?;
    let steps = longer.forward_every_step(&graph)?.len();
    println!("{steps} shared steps:  {:5} parameters", longer.num_params());

    // Each block takes its widths from the one before.
    let blocks = [
        BlockConfig::gcn(32, Some(Activation::Relu)),
        BlockConfig::gat(4, 6, Some(Activation::Elu)),
        BlockConfig::readout(MlpConfig::new([3]), Aggregation::Mean),
    ];
    let sequence = CoreConfig::sequence(blocks).init(graph.widths(), &mut init)?;
    println!("GCN, GAT, readout: {} -> {}", graph.widths(), sequence.output_widths());

    let gru = CoreConfig::shared(BlockConfig::full(UpdateConfig::Gru { width: 8 }), 1);
    let recurrent = RecurrentConfig::new(gru).init(graph.widths(), &mut init)?;
    let hidden = recurrent.unroll(&[graph.clone(), graph.clone()])?;
    println!("hidden graph after {} inputs: {}", hidden.len(), recurrent.hidden_widths());

    // A block that changes the widths cannot be repeated, and `init` says so.
    let narrow = CoreConfig::shared(BlockConfig::full(MlpConfig::new([4])), 3);
    if let Err(error) = narrow.init(graph.widths(), &mut init) {
        println!("refused: {error}");
    }
    Ok(())
}
