//! Training with a penalty on the messages, and fitting a formula to what is left of them.

use burn::Tensor;
use graphnets_blocks::{
    BlockConfig, EdgeBlockConfig, Input, MlpConfig, NodeBlockConfig, UpdateConfig,
};
use graphnets_data::{Example, Generator};
use graphnets_graph::{Graph, Level};
use graphnets_ops::Activation;
use graphnets_report::{OutputFolder, Panel, Report, draw_panels};
use graphnets_train::demo::{Demo, DemoOptions, widths_of};
use graphnets_train::{ModelFile, TrainError, each_run, given_and_wanted};
use rand::seq::IndexedRandom;
use serde_json::{Map, json};

use super::messages::{Messages, PARTICLES};
use super::{Formula, Law, Pair, System, Term};

const COMPONENTS: usize = 32;
const PENALTY: f64 = 0.15;
const TEST_SCENES: usize = 1000;
/// The formula is fitted to this many states of the training scenes.
const FITTED_STATES: usize = 300;
const LAWS: [(Law, &str, &str); 2] =
    [(Law::Spring, "spring", "spring"), (Law::InverseDistance, "inverse_r", "1/r")];

fn network() -> BlockConfig {
    let message = MlpConfig::new([64, 64, 64, 1 + COMPONENTS]).with_activation(Activation::Silu);
    BlockConfig::from(EdgeBlockConfig::new(UpdateConfig::LogScaled(message)))
        .with_nodes(NodeBlockConfig::new(MlpConfig::new([2])).reading([Input::Received]))
}

/// The mean absolute error, and the mean over the edges of the message's L1 norm.
fn loss(penalty: f64) -> impl Fn(&Graph, &Example) -> Result<Tensor<1>, TrainError> {
    move |output, example| {
        let [given, wanted] = given_and_wanted(output, example, Level::Nodes)?;
        Ok((given - wanted).abs().mean()
            + output.edges()?.abs().mean() * (penalty * COMPONENTS as f64))
    }
}

/// Every fiftieth of the first 500 steps of a scene.
fn snapshots(law: Law, generator: &mut Generator) -> Vec<System> {
    let mut system = System::random(law, PARTICLES, generator);
    let snapshot = |_| {
        (0..50).for_each(|_| system.step());
        system.clone()
    };
    (0..10).map(snapshot).collect()
}

/// For each law, trains with and without the penalty, and fits a formula to the sparse messages.
pub fn run_demo(options: &DemoOptions, folder: &OutputFolder) -> Result<Report, TrainError> {
    let mut demo =
        Demo::new("Force laws from the messages, on synthetic particles", options, folder);
    let (mut laws, mut panels, mut least_r2) = (Map::new(), Vec::new(), f64::INFINITY);
    for (law, key, name) in LAWS {
        let [states, test] =
            [30_000, TEST_SCENES].map(|count| demo.draws(count, |x| snapshots(law, x)).concat());
        let training = demo.examples(32_000, |generator| {
            states.choose(generator).expect("there are states").example()
        });
        // Without a penalty on the weights, the node's would grow while all messages shrank.
        let trainer =
            demo.trainer(50).with_batch_size(64).with_learning_rate(1e-2).with_weight_penalty(2e-4);
        let models = each_run(2, true, |run| {
            let model = network().init(widths_of(&training)?, &mut demo.init())?;
            trainer.clone().with_loss(loss([PENALTY, 0.0][run])).fit(model, &training, &[])
        })?;
        let [sparse, plain] =
            [&models[0], &models[1]].map(|trained| Messages::of(&trained.model, &test));
        let (sparse, plain) = (sparse?, plain?);
        let (r2, plain_r2) = (sparse.r2(&test)?, plain.r2(&test)?);
        let seen: Vec<_> = states.iter().step_by(states.len() / FITTED_STATES).cloned().collect();
        let samples = Messages::of(&models[0].model, &seen)?.as_forces(&seen)?;
        let formula = Formula::fit(&samples)
            .ok_or(TrainError::Setting("no formula fits the messages; train for longer"))?;
        least_r2 = least_r2.min(r2);
        demo.report
            .line(format!("{name} law"), format!("F = {formula}"))
            .line(
                "  R² of the two largest components",
                format!("{r2:.4}, and {plain_r2:.4} without the penalty"),
            )
            .line(
                "  their share of the variance",
                format!("{:.1}%, and {:.1}%", 100.0 * sparse.share, 100.0 * plain.share),
            );
        laws.insert(
            key.into(),
            json!({
                "r2": r2, "r2_without_penalty": plain_r2, "share": sparse.share, "share_without_penalty": plain.share,
                "formula": formula.to_string(), "exponent": formula.exponent(),
            }),
        );
        panels.push(panel(name, &formula, &samples));
        models[0].model.save(demo.file(key))?;
        demo.report.picture(&format!("learning-curve-{key}"), models[0].learning_curve()?);
    }
    demo.report.field("r2", least_r2).field("laws", laws);
    demo.report
        .field("test_scenes", TEST_SCENES)
        .line("fresh test scenes", format!("{TEST_SCENES} for each law"));
    demo.report.picture(
        "force-law",
        draw_panels("Forces read from the messages, on synthetic particles", 2, &panels)?,
    );
    demo.finish()
}

/// Forces are divided by the masses that the formula has, so that they fall on one curve.
fn panel(name: &str, formula: &Formula, samples: &[(Pair, f64)]) -> Panel {
    let masses = Formula(vec![Term { coefficient: 1.0, exponent: 0, ..formula.0[0] }]);
    let near = samples.iter().filter(|(pair, _)| (0.1..6.0).contains(&pair.distance));
    let points =
        near.map(|&(pair, force)| [pair.distance, force / masses.at(pair)].map(|x| x as f32));
    let curve = (5..300).map(|step| f64::from(step) / 50.0);
    let curve = curve.map(|distance| {
        [distance, formula.at(Pair { distance, masses: [1.0; 2] })].map(|x| x as f32)
    });
    Panel::new(&format!("{name}: F = {formula}"), "distance r", "attraction, at unit masses")
        .with_band("formula", curve)
        .with_dots("messages", points.step_by(6))
}
