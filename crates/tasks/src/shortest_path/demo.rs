//! Training on small graphs, and testing on fresh and on larger ones.

use std::ops::RangeInclusive;

use graphnets_blocks::{Aggregation, BlockConfig, MlpConfig};
use graphnets_cores::{CoreConfig, EncodeProcessDecode, EncodeProcessDecodeConfig};
use graphnets_data::best_class;
use graphnets_graph::Level;
use graphnets_report::{GraphPanel, Mark, OutputFolder, Report, graph_panels};
use graphnets_train::demo::{Demo, DemoOptions, widths_of};
use graphnets_train::{TrainError, evaluate, predict};

use super::ShortestPath;

const SMALL: RangeInclusive<usize> = 8..=16;
const LARGER: RangeInclusive<usize> = 16..=32;
const TEST_GRAPHS: usize = 2000;
const STEPS: usize = 10;
/// Larger graphs have longer paths.
const LARGER_STEPS: usize = 16;

fn network() -> EncodeProcessDecodeConfig {
    let mlp = MlpConfig::new([32, 32]).with_layer_norm(true);
    // A maximum over neighbours is what the Bellman-Ford algorithm takes too.
    let block = BlockConfig::full(mlp.clone().with_skip(true))
        .without(Level::Globals)
        .with_aggregation(Aggregation::Max);
    let core = CoreConfig::shared(block, STEPS).with_input_skip(true);
    let decoder = BlockConfig::independent(MlpConfig::new([32, 2]));
    EncodeProcessDecodeConfig::new(BlockConfig::independent(mlp), core, decoder)
        .with_supervised_steps(5)
}

/// Trains on small graphs, tests on fresh and on larger ones, and writes the model, pictures and
/// report to the folder.
pub fn run_demo(options: &DemoOptions, folder: &OutputFolder) -> Result<Report, TrainError> {
    let mut demo = Demo::new("Shortest paths in synthetic graphs", options, folder);
    let [training, test, larger_test] =
        [(3200, SMALL), (TEST_GRAPHS, SMALL), (TEST_GRAPHS, LARGER)].map(|(count, nodes)| {
            demo.examples(count, move |rng| ShortestPath::random(nodes.clone(), rng).example())
        });
    let model = network().init(widths_of(&training)?, &mut demo.init())?;
    let trained = demo.trainer(50).with_learning_rate(5e-3).fit(model, &training, &[])?;
    let (model, longer) = (&trained.model, trained.model.clone().with_steps(LARGER_STEPS)?);

    let solved = |model, test| evaluate(model, test).map(|scores| scores.solved.unwrap_or(0.0));
    demo.report
        .fraction("solved", "solved, 8 to 16 nodes as in training", solved(model, &test)?)
        .fraction("solved_larger", "solved, 16 to 32 nodes", solved(&longer, &larger_test)?)
        .field("test_graphs", TEST_GRAPHS)
        .line("fresh test graphs", format!("{TEST_GRAPHS} of each size"));

    let shown = [(model, SMALL), (&longer, LARGER)].into_iter().flat_map(|row| vec![row; 4]);
    let panels =
        shown.map(|(model, nodes)| panel(model, &ShortestPath::random(nodes, &mut demo.generator)));
    let panels = panels.collect::<Result<Vec<_>, _>>()?;
    let title = "The model's shortest paths in fresh synthetic graphs";
    demo.report.picture("shortest-path", graph_panels(title, &panels)?);
    demo.keep(&trained)?;
    demo.finish()
}

fn panel(model: &EncodeProcessDecode, task: &ShortestPath) -> Result<GraphPanel, TrainError> {
    let output = predict(model, task.example()?.graph())?;
    let mark = |(logits, truth): (Vec<f32>, bool)| Mark::of(best_class(&logits) == 1, truth);
    let nodes: Vec<_> =
        output.to_rows(Level::Nodes)?.into_iter().zip(task.nodes_on_path()).map(mark).collect();
    let edges: Vec<_> =
        output.to_rows(Level::Edges)?.into_iter().zip(task.edges_on_path()).map(mark).collect();
    let solved = nodes.iter().chain(&edges).all(|mark| matches!(mark, Mark::Plain | Mark::Found));
    Ok(GraphPanel {
        caption: format!("{} nodes, {}", nodes.len(), if solved { "solved" } else { "not solved" }),
        nodes: task.points.iter().copied().zip(nodes).collect(),
        edges: task.edges.iter().map(|&ends| ends.into()).zip(edges).collect(),
        labels: vec![
            (task.path[0], "start".into()),
            (task.path[task.path.len() - 1], "end".into()),
        ],
    })
}
