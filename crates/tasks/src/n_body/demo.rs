//! An interaction network, trained on 6 bodies and tested on 3, 6 and 12.

use graphnets_blocks::{Block, BlockConfig, MlpConfig};
use graphnets_data::{Example, Generator};
use graphnets_graph::Level;
use graphnets_ops::Activation;
use graphnets_report::{OutputFolder, Panel, Report, draw_panels};
use graphnets_train::demo::{Demo, DemoOptions, answers, widths_of};
use graphnets_train::{TrainError, evaluate};
use rand::seq::IndexedRandom;

use super::Bodies;

const TEST_SCENES: usize = 200;
const DRAWN_STEPS: usize = 300;

fn network() -> BlockConfig {
    let relation = MlpConfig::new([64, 64, 64, 16]).with_activation(Activation::Silu);
    BlockConfig::interaction_network(relation, MlpConfig::new([64, 2]))
}

/// Every twentieth of the first 1,000 steps of a scene.
fn snapshots(count: usize, generator: &mut Generator) -> Vec<Bodies> {
    let mut bodies = Bodies::random(count, generator);
    let snapshot = |_| {
        (0..20).for_each(|_| bodies.step(bodies.kicks()));
        bodies.clone()
    };
    (0..50).map(snapshot).collect()
}

/// Trains on one step of 6 bodies, and tests on fresh scenes of 3, 6 and 12.
pub fn run_demo(options: &DemoOptions, folder: &OutputFolder) -> Result<Report, TrainError> {
    let mut demo = Demo::new("Gravity among synthetic bodies", options, folder);
    let states = demo.draws(10_000, |generator| snapshots(6, generator)).concat();
    let training = demo.examples(32_000, |generator| {
        states.choose(generator).expect("there are states").example()
    });
    let model = network().init(widths_of(&training)?, &mut demo.init())?;
    let trainer = demo.trainer(30).with_batch_size(64).with_learning_rate(5e-3);
    let trained = trainer.fit(model, &training, &[])?;

    let (mut panels, mut least_gain) = (Vec::new(), f64::INFINITY);
    for count in [3, 6, 12] {
        let states = demo.draws(TEST_SCENES, |generator| snapshots(count, generator)).concat();
        let test = states.iter().map(Bodies::example).collect::<Result<Vec<Example>, _>>()?;
        let kicks: Vec<f32> = states.iter().flat_map(Bodies::kicks).flatten().collect();
        let theirs =
            kicks.iter().map(|&kick| f64::from(kick).powi(2)).sum::<f64>() / kicks.len() as f64;
        let ours = evaluate(&trained.model, &test)?.loss;
        least_gain = least_gain.min(theirs / ours);
        let text = format!(
            "squared error {ours:.4}, and {theirs:.1} at constant velocity: a gain of {:.0}",
            theirs / ours
        );
        demo.report
            .field(&format!("gain_{count}"), theirs / ours)
            .field(&format!("error_{count}"), ours)
            .field(&format!("error_constant_velocity_{count}"), theirs)
            .line(format!("{count} bodies"), text);
        panels.push(panel(&trained.model, Bodies::random(count, &mut demo.generator))?);
    }
    demo.report
        .field("gain", least_gain)
        .line("gain, at the worst size", format!("{least_gain:.0}"));
    demo.report
        .field("test_scenes", TEST_SCENES)
        .line("fresh test scenes", format!("{TEST_SCENES} of each size"));
    let title = format!(
        "{DRAWN_STEPS}-step rollouts of fresh synthetic scenes, after training on 6 bodies"
    );
    demo.report.picture("n-body", draw_panels(&title, 3, &panels)?);
    demo.keep(&trained)?;
    demo.finish()
}

fn panel(model: &Block, start: Bodies) -> Result<Panel, TrainError> {
    let (mut truth, mut learned) = (start.clone(), start.clone());
    let mut frames = vec![[start.positions(), start.positions()]];
    for _ in 0..DRAWN_STEPS {
        truth.step(truth.kicks());
        learned.step(
            answers(model, [learned.graph()], Level::Nodes)?.iter().map(|row| [row[0], row[1]]),
        );
        frames.push([truth.positions(), learned.positions()]);
    }
    let count = start.0.len();
    let path = |body: usize, side: usize| frames.iter().map(move |frame| frame[side][body]);
    let mut panel = Panel::new(&format!("{count} bodies"), "x, m", "y, m").to_scale();
    for body in 0..count {
        panel = panel.with_band("truth", path(body, 0)).with_line("model", path(body, 1));
    }
    Ok(panel.with_dots("start", start.positions()))
}
