//! Training on short lists, and testing on fresh and on longer ones.

use std::ops::RangeInclusive;

use graphnets_blocks::Input::{Edges, Received, Sent};
use graphnets_blocks::{
    Aggregation, BlockConfig, EdgeBlockConfig, MlpConfig, NodeBlockConfig, UpdateConfig,
};
use graphnets_cores::{CoreConfig, EncodeProcessDecode, EncodeProcessDecodeConfig};
use graphnets_data::best_class;
use graphnets_graph::Level;
use graphnets_report::{Mark, OutputFolder, Panel, Report, draw_panels};
use graphnets_train::demo::{Demo, DemoOptions, widths_of};
use graphnets_train::{TrainError, each_run, evaluate, predict};

use super::List;

const SHORT: RangeInclusive<usize> = 8..=16;
const LONGER: RangeInclusive<usize> = 16..=32;
const TEST_LISTS: usize = 2000;

fn network(start: UpdateConfig, aggregation: Aggregation) -> EncodeProcessDecodeConfig {
    let mlp = MlpConfig::new([32, 32]).with_layer_norm(true);
    let nodes =
        NodeBlockConfig::new(&mlp).with_received(aggregation.clone()).with_sent(aggregation);
    let first = BlockConfig::from(EdgeBlockConfig::new(&mlp).reading([Edges]))
        .with_nodes(nodes.clone().reading([Received, Sent]));
    let later = BlockConfig::from(EdgeBlockConfig::new(&mlp)).with_nodes(nodes).with_residual(true);
    let core = CoreConfig::sequence([first, later.clone(), later]);
    let decoder = BlockConfig::independent(MlpConfig::new([32, 2]));
    EncodeProcessDecodeConfig::new(EdgeBlockConfig::new(start), core, decoder)
}

/// Trains on lists of 8 to 16 values, and tests on fresh ones and on lists of 16 to 32.
pub fn run_demo(options: &DemoOptions, folder: &OutputFolder) -> Result<Report, TrainError> {
    let mut demo = Demo::new("Sorting synthetic lists", options, folder);
    let [training, test, longer] =
        [(3200, SHORT), (TEST_LISTS, SHORT), (TEST_LISTS, LONGER)].map(|(count, lengths)| {
            demo.examples(count, move |rng| List::random(lengths.clone(), rng).example())
        });

    // A maximum, unlike a sum, means the same in a list of any length.
    let configs = [
        network(UpdateConfig::Difference, Aggregation::Max),
        network(UpdateConfig::Copy, Aggregation::Sum),
    ];
    let trainer = demo.trainer(40);
    let trained = each_run(configs.len(), true, |run| {
        trainer.fit(configs[run].init(widths_of(&training)?, &mut demo.init())?, &training, &[])
    })?;
    let (model, baseline) = (&trained[0].model, &trained[1].model);
    for (key, label, model, lists) in [
        ("solved", "solved, 8 to 16 values as in training", model, &test),
        ("solved_larger", "solved, 16 to 32 values", model, &longer),
        ("solved_baseline", "baseline with sums and no differences, 8 to 16", baseline, &test),
        ("solved_larger_baseline", "the same, 16 to 32", baseline, &longer),
    ] {
        demo.report.fraction(key, label, evaluate(model, lists)?.solved.unwrap_or(0.0));
    }
    demo.report
        .field("test_graphs", TEST_LISTS)
        .line("fresh test lists", format!("{TEST_LISTS} of each size"));

    let lists = [10, 18, 32].map(|length| List::random(length..=length, &mut demo.generator));
    let panels = lists.iter().map(|list| panel(model, list)).collect::<Result<Vec<_>, _>>()?;
    let title = "The model links each value of a fresh synthetic list to the next larger one";
    demo.report.picture("sort", draw_panels(title, 3, &panels)?);
    demo.keep(&trained[0])?;
    demo.finish()
}

fn panel(model: &EncodeProcessDecode, list: &List) -> Result<Panel, TrainError> {
    let output = predict(model, &list.graph()?)?;
    let point = |node: usize| [node as f32 + 1.0, list.values[node]];
    let count = list.values.len();
    let links =
        output.topology().edges().zip(output.to_rows(Level::Edges)?).map(|(edge, logits)| {
            ([edge.0, edge.1].map(point), Mark::of(best_class(&logits) == 1, list.follows(edge)))
        });
    let panel = Panel::new(&format!("{count} values"), "place in the list", "value");
    Ok(panel.with_answers(links).with_dots("values", (0..count).map(point)))
}
