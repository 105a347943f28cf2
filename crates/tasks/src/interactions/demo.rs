//! Training on trajectories alone, and testing the links against the true ones.

use glam::Vec2;
use graphnets_data::best_class;
use graphnets_graph::Level;
use graphnets_report::{OutputFolder, Panel, Report, draw_panels};
use graphnets_train::{TrainError, evaluate, predict, save_weights};

use super::{RelationalInference, Trajectories};
use crate::DemoOptions;
use crate::demo::Demo;
use crate::particles::all_pairs;

const PARTICLES: usize = 5;
const TEST_SCENES: usize = 2000;

/// Trains on the motion of 5 particles, with no label of any link, and tests on fresh scenes.
pub fn run_demo(options: &DemoOptions, folder: &OutputFolder) -> Result<Report, TrainError> {
    let mut demo = Demo::new("Hidden springs among synthetic particles", options, folder);
    let training =
        demo.examples(1600, |generator| Trajectories::random(PARTICLES, generator).example());
    let trainer = demo.trainer(40).with_batch_size(8);
    let trained = trainer.fit(RelationalInference::new(&mut demo.init())?, &training, &[])?;

    let [labelled, scenes] =
        [(); 2].map(|()| demo.draws(TEST_SCENES, |x| Trajectories::random(PARTICLES, x)));
    let test = scenes.iter().map(Trajectories::labelled_example).collect::<Result<Vec<_>, _>>()?;
    let scores = evaluate(&trained.model, &test)?;
    demo.report
        .fraction("edge_accuracy", "pairs right", scores.metrics.edges.map_or(0.0, |x| x.value()))
        .fraction("solved", "scenes with every pair right", scores.solved.unwrap_or(0.0))
        .fraction(
            "edge_accuracy_baseline",
            "baseline: pairs right by their pull",
            baseline(&labelled, &scenes),
        )
        .field("test_graphs", TEST_SCENES)
        .line("fresh test scenes", TEST_SCENES);

    let panels = scenes[..3]
        .iter()
        .map(|scene| panel(&trained.model, scene))
        .collect::<Result<Vec<_>, _>>()?;
    let title = "Links inferred from fresh synthetic paths, drawn between their ends";
    demo.report.picture("interactions", draw_panels(title, 3, &panels)?);
    save_weights(&trained.model, demo.file("weights"))?;
    demo.describe(&trained)?;
    demo.finish()
}

/// The accuracy of linking the pairs that speed up towards each other the most. The threshold is the
/// best on labelled scenes.
fn baseline(labelled: &[Trajectories], test: &[Trajectories]) -> f64 {
    let pull = |scene: &Trajectories, (a, b): (usize, usize)| {
        let [mut along, mut ways, mut changes] = [0.0; 3];
        for two in scene.frames.windows(2) {
            let change = |x: usize| two[1][x].velocity - two[0][x].velocity;
            let (way, change): (Vec2, _) =
                (two[0][b].position - two[0][a].position, change(a) - change(b));
            along += way.dot(change);
            ways += way.length_squared();
            changes += change.length_squared();
        }
        (along / f32::sqrt(ways * changes).max(f32::MIN_POSITIVE), scene.are_linked(a, b))
    };
    let [labelled, test]: [Vec<_>; 2] = [labelled, test].map(|x| {
        x.iter().flat_map(|x| all_pairs(PARTICLES).map(move |pair| pull(x, pair))).collect()
    });
    let right = |pairs: &[(f32, bool)], threshold| {
        pairs.iter().filter(|&&(x, linked)| (x > threshold) == linked).count()
    };
    let thresholds = labelled.iter().step_by(50).map(|&(pull, _)| pull);
    let best = thresholds.max_by_key(|&threshold| right(&labelled, threshold)).unwrap_or(0.0);
    right(&test, best) as f64 / test.len() as f64
}

fn panel(model: &RelationalInference, scene: &Trajectories) -> Result<Panel, TrainError> {
    let output = predict(model, &scene.graph()?)?;
    let paths: Vec<_> = (0..PARTICLES).map(|particle| scene.path(particle)).collect();
    let end = |particle: usize| paths[particle][paths[particle].len() - 1];
    let mut panel = Panel::new(&format!("{} springs", scene.links.len()), "x", "y").to_scale();
    panel = ["found", "wrong", "path", "missed"]
        .iter()
        .fold(panel, |panel, series| panel.with_line(series, []));
    for ((a, b), logits) in
        output.topology().edges().zip(output.to_rows(Level::Edges)?).filter(|((a, b), _)| a < b)
    {
        let series = match (best_class(&logits) == 1, scene.are_linked(a, b)) {
            (true, true) => "found",
            (true, false) => "wrong",
            (false, true) => "missed",
            (false, false) => continue,
        };
        panel = panel.with_line(series, [end(a), end(b)]);
    }
    panel = paths.iter().fold(panel, |panel, path| panel.with_line("path", path.clone()));
    Ok(panel.with_dots("path", (0..PARTICLES).map(end)))
}
