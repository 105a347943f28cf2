//! Times what surrounds the benchmark model: building and batching graphs, the optimiser, and a
//! training step of the named models, on synthetic graphs. It prints two tables. An argument
//! keeps only the rows that contain it.

use std::error::Error;
use std::hint::black_box;
use std::time::{Duration, Instant};

use graphnets::burn::nn::Linear;
use graphnets::burn::optim::{AdamConfig, GradientsParams};
use graphnets::burn::tensor::Gradients;
use graphnets::ops::{Execution, FusedAdam, mean_square};
use graphnets::prelude::*;

const WIDTH: usize = 64;
const FITS: &str = "the widths fit";

/// In milliseconds.
fn median(mut times: Vec<Duration>) -> f64 {
    times.sort();
    1e3 * times[times.len() / 2].as_secs_f64()
}

/// The median time in milliseconds.
fn time<R>(mut work: impl FnMut() -> R) -> f64 {
    let (mut times, start) = (Vec::new(), Instant::now());
    while times.len() < 3 || start.elapsed().as_secs_f64() < 0.5 {
        let start = Instant::now();
        black_box(work());
        times.push(start.elapsed());
    }
    median(times)
}

fn random_edges(nodes: usize, edges: usize, rng: &mut Generator) -> Vec<(usize, usize)> {
    (0..edges).map(|_| (rng.random_range(0..nodes), rng.random_range(0..nodes))).collect()
}

fn random_graph(nodes: usize, edges: usize, rng: &mut Generator) -> Result<Graph, GraphError> {
    let topology = Topology::new(nodes, random_edges(nodes, edges, rng))?;
    let values: Vec<f32> = (0..nodes * WIDTH).map(|_| rng.random()).collect();
    let attribute = Tensor::from_data(TensorData::new(values, [nodes, WIDTH]), &Device::flex());
    Graph::new(topology).with_nodes(attribute)
}

/// A user's φ, which takes the concatenation.
#[derive(Module, Debug)]
struct Own {
    linear: Linear,
}

impl Update for Own {
    fn width(&self) -> usize {
        WIDTH
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        self.linear.forward(inputs.concat())
    }
}

/// The same φ, which multiplies the nodes before it gathers them.
#[derive(Module, Debug)]
struct Unexpanded {
    linear: Linear,
}

impl Update for Unexpanded {
    fn width(&self) -> usize {
        WIDTH
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        inputs.columns().through(&self.linear).expand()
    }
}

fn models() -> [(&'static str, BlockConfig); 8] {
    let mlp = MlpConfig::new([WIDTH; 2]);
    let own =
        UpdateConfig::module(|inputs, init| Own { linear: init.linear(inputs.total(), WIDTH) });
    let unexpanded = UpdateConfig::module(|inputs, init| Unexpanded {
        linear: init.linear(inputs.total(), WIDTH),
    });
    [
        ("GCN", BlockConfig::gcn(WIDTH, Some(Activation::Relu))),
        ("GAT, 8 heads", BlockConfig::gat(8, WIDTH / 8, Some(Activation::Elu))),
        ("self-attention, 4 heads", BlockConfig::self_attention(4, WIDTH / 4)),
        ("GIN", BlockConfig::gin(mlp.clone())),
        ("GraphSAGE", BlockConfig::graph_sage(&mlp)),
        ("MPNN", BlockConfig::mpnn(&mlp, WIDTH)),
        ("a user's φ", BlockConfig::interaction_network(&own, &own)),
        ("a user's φ with `through`", BlockConfig::interaction_network(&unexpanded, &unexpanded)),
    ]
}

fn fused_adam() -> impl FnMut(Core, Gradients) -> Core {
    let mut adam = FusedAdam::new();
    move |core, gradients| adam.step(1e-4, core, gradients)
}

fn burns_adam() -> impl FnMut(Core, Gradients) -> Core {
    let mut adam = AdamConfig::new().init();
    move |core, gradients| {
        let gradients = GradientsParams::from_grads(gradients, &core);
        adam.step(1e-4, core, gradients)
    }
}

fn step(
    config: &BlockConfig,
    graph: &Graph,
    mut optimize: impl FnMut(Core, Gradients) -> Core,
) -> Result<f64, ModelError> {
    let mut init = Init::new(0, &Device::flex().autodiff());
    let mut model = Some(CoreConfig::unshared(config.clone(), 2).init(graph.widths(), &mut init)?);
    Ok(time(|| {
        let core = model.take().expect("a step puts the model back");
        let output = core.forward(graph).and_then(|output| Ok(output.nodes()?));
        let loss = mean_square(output.expect(FITS));
        model = Some(optimize(core, loss.backward()));
    }))
}

/// The time of Adam alone, on the weights of a core of 15 blocks.
fn optimiser(
    graph: &Graph,
    mut optimize: impl FnMut(Core, GradientsParams) -> Core,
) -> Result<f64, ModelError> {
    let block = BlockConfig::full(MlpConfig::new([WIDTH; 3]).with_layer_norm(true));
    let mut init = Init::new(0, &Device::flex().autodiff());
    let mut core = CoreConfig::unshared(block, 15).init(graph.widths(), &mut init)?;
    let mut times = Vec::new();
    for _ in 0..21 {
        let loss = mean_square(core.forward(graph)?.globals()?);
        let (gradients, start) =
            (GradientsParams::from_grads(loss.backward(), &core), Instant::now());
        core = optimize(core, gradients);
        times.push(start.elapsed());
    }
    Ok(median(times))
}

fn main() -> Result<(), Box<dyn Error>> {
    let filter =
        std::env::args().skip(1).find(|argument| argument != "--bench").unwrap_or_default();
    let rng = &mut Generator::seed_from_u64(0);
    let edges = random_edges(100_000, 1_000_000, rng);
    let points: Vec<[f32; 3]> = (0..100_000).map(|_| rng.random()).collect();
    let molecules = (0..128).map(|_| random_graph(23, 50, rng)).collect::<Result<Vec<_>, _>>()?;
    let (batch, large) = (Graph::batch(&molecules)?, random_graph(20_000, 200_000, rng)?);

    println!("| Work | ms |\n|---|--:|");
    let row = |work: &str, milliseconds: &dyn Fn() -> f64| {
        if work.contains(&filter) {
            println!("| {work} | {:.2} |", milliseconds());
        }
    };
    let sorted = |x: Topology| x.receivers().members(0).len() + x.senders().members(0).len();
    row("A topology of 1 million unsorted edges, with both CSR forms", &|| {
        time(|| Topology::new(100_000, edges.iter().copied()).map(sorted))
    });
    row("8 nearest neighbours of 100,000 points in 3D", &|| {
        time(|| Topology::nearest_neighbours(&points, 8))
    });
    row("A batch of 128 graphs", &|| time(|| Graph::batch(&molecules)));
    row("The same, unbatched", &|| time(|| batch.unbatch()));
    row("`FusedAdam` on 0.9 million weights in 360 tensors", &|| {
        let mut adam = FusedAdam::new();
        optimiser(&molecules[0], |core, gradients| adam.step(1e-4, core, gradients)).expect(FITS)
    });
    row("burn's Adam on the same", &|| {
        let mut adam = AdamConfig::new().init();
        optimiser(&molecules[0], |core, gradients| adam.step(1e-4, core, gradients)).expect(FITS)
    });

    println!("\n| Model | 128 graphs, ms | stock, ms | 200,000 edges, ms | stock, ms |");
    println!("|---|--:|--:|--:|--:|");
    let portable = Execution::default().with_portable(true);
    for (name, config) in models().into_iter().filter(|(name, _)| name.contains(&filter)) {
        print!("| {name} |");
        for graph in [&batch, &large] {
            let ours = step(&config, graph, fused_adam())?;
            print!(" {ours:.1} | {:.1} |", portable.run(|| step(&config, graph, burns_adam()))?);
        }
        println!();
    }
    Ok(())
}
