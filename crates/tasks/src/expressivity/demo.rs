//! One small network for each question and each aggregation.

use graphnets_blocks::{Aggregation, BlockConfig, MlpConfig, NodeBlockConfig};
use graphnets_cores::{CoreConfig, EncodeProcessDecodeConfig};
use graphnets_report::{BarChart, OutputFolder, Report};
use graphnets_train::demo::{Demo, DemoOptions, widths_of};
use graphnets_train::{TrainError, each_run, evaluate};
use serde_json::{Map, Value};

use super::Question;

const TEST_GRAPHS: usize = 2000;
/// Enough for a message to go right round the smaller rings.
const STEPS: usize = 6;

fn network(aggregation: Aggregation) -> EncodeProcessDecodeConfig {
    let mlp = MlpConfig::new([16, 16]);
    let block =
        BlockConfig::interaction_network(&mlp, mlp.clone().with_skip(true).with_layer_norm(true));
    let core = CoreConfig::unshared(block.with_aggregation(aggregation), STEPS);
    let decoder = NodeBlockConfig::independent(MlpConfig::new([16, 2]));
    EncodeProcessDecodeConfig::new(NodeBlockConfig::independent(mlp), core, decoder)
}

/// Trains with each aggregation on each [`Question`], and sets the outcomes beside theory's.
pub fn run_demo(options: &DemoOptions, folder: &OutputFolder) -> Result<Report, TrainError> {
    let mut demo =
        Demo::new("What each aggregation can tell apart, in synthetic graphs", options, folder);
    let aggregations =
        [("max", Aggregation::Max), ("mean", Aggregation::Mean), ("sum", Aggregation::Sum)];
    let data = Question::ALL
        .map(|x| [1600, TEST_GRAPHS].map(|count| demo.examples(count, move |rng| x.example(rng))));
    let trainer = demo.trainer(20);
    let accuracies = each_run(aggregations.len() * data.len(), true, |run| {
        let (aggregation, [training, test]) =
            (&aggregations[run / data.len()].1, &data[run % data.len()]);
        let model = network(aggregation.clone()).init(widths_of(training)?, &mut demo.init())?;
        let model = trainer.clone().with_progress(false).fit(model, training, &[])?.model;
        Ok::<_, TrainError>(evaluate(&model, test)?.solved.unwrap_or(0.0))
    })?;

    let names = Question::ALL.map(|question| question.name().to_owned());
    let title = "Telling synthetic graphs apart, where guessing gets 50%";
    let mut chart = BarChart::percentages(title, "right on fresh graphs, %", names.clone());
    demo.report
        .line("", names.iter().map(|name| format!("{name:14}")).collect::<String>().trim_end());
    let ([mut scores, mut successes, mut expectations], mut as_expected) =
        (<[Map<_, _>; 3]>::default(), true);
    for ((name, aggregation), row) in aggregations.iter().zip(accuracies.chunks(data.len())) {
        let expected = Question::ALL.map(|question| question.yields_to(aggregation));
        let succeeds = |accuracy: f64| accuracy >= 0.99;
        // Half-way results are neither.
        as_expected &=
            row.iter().zip(expected).all(|(&x, can)| if can { succeeds(x) } else { x < 0.55 });
        let by_question =
            |values: Vec<Value>| Value::Object(names.iter().cloned().zip(values).collect());
        scores.insert(name.to_string(), by_question(row.iter().map(|&x| x.into()).collect()));
        successes.insert(
            name.to_string(),
            by_question(row.iter().map(|&x| succeeds(x).into()).collect()),
        );
        expectations.insert(name.to_string(), by_question(expected.map(Value::from).into()));
        let cell = |&x: &f64| {
            format!("{:3} {:3.0}%      ", if succeeds(x) { "yes" } else { "no" }, 100.0 * x)
        };
        demo.report.line(*name, row.iter().map(cell).collect::<String>().trim_end());
        chart = chart.with_series(name, row.iter().map(|x| (100.0 * x, 0.0)));
    }
    demo.report
        .field("accuracy", scores)
        .field("tells_apart", successes)
        .field("expected", expectations);
    demo.report
        .field("as_expected", as_expected)
        .line("as theory says", if as_expected { "yes" } else { "no" });
    demo.report.field("test_graphs", TEST_GRAPHS).picture("expressivity", chart.draw()?);
    demo.finish()
}
