//! Learning one step of a chain, and rolling that out on shorter and longer chains.

use glam::Vec2;
use graphnets_blocks::Input::{Edges, Globals, Received};
use graphnets_blocks::{BlockConfig, EdgeBlockConfig, MlpConfig, NodeBlockConfig};
use graphnets_graph::Level;
use graphnets_ops::Activation;
use graphnets_report::{LineChart, OutputFolder, Panel, Report, draw_panels};
use graphnets_train::TrainError;
use graphnets_train::demo::{Demo, DemoOptions, answers, widths_of};
use rand::RngExt;

use super::Chain;

const STEPS: usize = 50;
const TEST_CHAINS: usize = 500;

/// For each step and each chain, the positions of the masses.
type Rollout = Vec<Vec<Vec<[f32; 2]>>>;

fn network() -> BlockConfig {
    let mlp = |widths: &[usize]| MlpConfig::new(widths.to_vec()).with_activation(Activation::Silu);
    BlockConfig::from(EdgeBlockConfig::new(mlp(&[64, 64, 64, 16])).reading([Edges]))
        .with_nodes(NodeBlockConfig::new(mlp(&[64, 2])).reading([Received, Globals]))
}

/// Trains on single steps of chains of 5 to 8 masses, and tests 50-step rollouts with 4 and 9.
pub fn run_demo(options: &DemoOptions, folder: &OutputFolder) -> Result<Report, TrainError> {
    let mut demo = Demo::new("Synthetic chains of masses and springs", options, folder);
    let training = demo.examples(64_000, |generator| {
        let (masses, spacing) = (generator.random_range(5..=8), generator.random_range(0.2..1.0));
        let mut chain = Chain::random(masses, spacing, generator);
        (0..generator.random_range(0..STEPS)).for_each(|_| chain.step(chain.kicks()));
        chain.example()
    });
    let model = network().init(widths_of(&training)?, &mut demo.init())?;
    let trainer = demo.trainer(30).with_batch_size(128).with_learning_rate(5e-3);
    let trained = trainer.fit(model, &training, &[])?;

    let mut chart = LineChart::new(
        "Error of rollouts on synthetic chains",
        "step",
        "squared error of position",
    );
    let (mut panels, mut least_gain) = (Vec::new(), f64::INFINITY);
    for masses in [4, 9] {
        let chains = demo.draws(TEST_CHAINS, |generator| Chain::random(masses, 0.5, generator));
        let truth = roll_out(&chains, |chains| Ok(chains.iter().flat_map(Chain::kicks).collect()))?;
        let constant = roll_out(&chains, |chains| Ok(vec![[0.0; 2]; masses * chains.len()]))?;
        let learned = roll_out(&chains, |chains| {
            let rows = answers(&trained.model, chains.iter().map(Chain::graph), Level::Nodes)?;
            Ok(rows.iter().map(|row| [row[0], row[1]]).collect())
        })?;
        let [ours, theirs] =
            [("model", &learned), ("constant velocity", &constant)].map(|(name, rollout)| {
                let errors = squared_errors(rollout, &truth);
                chart = chart.clone().with_line(
                    &format!("{name}, {masses} masses"),
                    (1..).map(f64::from).zip(errors.clone()),
                );
                errors.iter().sum::<f64>() / STEPS as f64
            });
        let gain = theirs / ours;
        // A rollout that blew up has an error of NaN, which `min` would pass over.
        least_gain = least_gain.min(if gain.is_nan() { 0.0 } else { gain });
        demo.report
            .field(&format!("rollout_gain_{masses}"), gain)
            .field(&format!("error_{masses}"), ours)
            .field(&format!("error_constant_velocity_{masses}"), theirs)
            .line(
                format!("{masses} masses"),
                format!("squared error {ours:.2e}, and {theirs:.2e} at constant velocity"),
            );
        let first = |rollout: Rollout| rollout.into_iter().map(|mut chains| chains.swap_remove(0));
        let panel = Panel::new(&format!("{masses} masses"), "x", "y").to_scale();
        panels.push(panel.with_motion("truth", first(truth)).with_motion("model", first(learned)));
    }
    demo.report
        .field("rollout_gain", least_gain)
        .line("gain, at the worse size", format!("{least_gain:.0}"));
    demo.report
        .field("test_graphs", TEST_CHAINS)
        .line("fresh test chains", format!("{TEST_CHAINS} of each size, for {STEPS} steps"));
    demo.report
        .picture("springs", draw_panels("50-step rollouts of fresh synthetic chains", 2, &panels)?);
    demo.report.picture("rollout-error", chart.with_log_axis().draw()?);
    demo.keep(&trained)?;
    demo.finish()
}

/// `kicks` gives those of all masses of all chains.
fn roll_out(
    chains: &[Chain],
    kicks: impl Fn(&[Chain]) -> Result<Vec<[f32; 2]>, TrainError>,
) -> Result<Rollout, TrainError> {
    let mut chains = chains.to_vec();
    let step = |_| {
        let kicks = kicks(&chains)?;
        let each = kicks.chunks(kicks.len() / chains.len());
        chains.iter_mut().zip(each).for_each(|(chain, kicks)| chain.step(kicks.iter().copied()));
        Ok(chains.iter().map(Chain::positions).collect())
    };
    (0..STEPS).map(step).collect()
}

/// For each step, the mean over the free masses of the squared distance from the truth.
fn squared_errors(rollout: &Rollout, truth: &Rollout) -> Vec<f64> {
    let free = |chains: &[Vec<[f32; 2]>]| -> Vec<Vec2> {
        chains
            .iter()
            .flat_map(|chain| &chain[1..chain.len() - 1])
            .map(|&place| place.into())
            .collect()
    };
    let error = |(found, truth): (Vec<Vec2>, Vec<Vec2>)| {
        found.iter().zip(&truth).map(|(a, &b)| f64::from(a.distance_squared(b))).sum::<f64>()
            / truth.len() as f64
    };
    rollout.iter().zip(truth).map(|(found, truth)| error((free(found), free(truth)))).collect()
}
