//! Training on trajectories alone, and testing the links against the true ones.

use faer::Mat;
use graphnets_data::best_class;
use graphnets_graph::Level;
use graphnets_report::{Mark, OutputFolder, Panel, Report, draw_panels};
use graphnets_train::demo::{Demo, DemoOptions};
use graphnets_train::{TrainError, evaluate, predict, save_weights};

use super::{KICK, RelationalInference, Trajectories};
use crate::least_squares::fit;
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

    let scenes = demo.draws(TEST_SCENES, |generator| Trajectories::random(PARTICLES, generator));
    let test = scenes.iter().map(Trajectories::labelled_example).collect::<Result<Vec<_>, _>>()?;
    let scores = evaluate(&trained.model, &test)?;
    demo.report
        .fraction("edge_accuracy", "pairs right", scores.metrics.edges.map_or(0.0, |x| x.value()))
        .fraction("solved", "scenes with every pair right", scores.solved.unwrap_or(0.0))
        .fraction("edge_accuracy_baseline", "baseline: a fit that knows the law", baseline(&scenes))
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

/// The accuracy of a least-squares fit of each particle's changes of velocity to its ways to the
/// others. Unlike the model, it is told the law and the stiffness of the springs.
fn baseline(scenes: &[Trajectories]) -> f64 {
    let right = |scene: &Trajectories| {
        let at = |row: usize, later: usize| (&scene.frames[row / 2 + later], row % 2);
        let rows = 2 * (scene.frames.len() - 1);
        let pulls = |a: usize| {
            let ways = Mat::from_fn(rows, PARTICLES - 1, |row, other| {
                let (frame, axis) = at(row, 0);
                (frame[other + usize::from(other >= a)].position - frame[a].position)[axis].into()
            });
            let changes = Mat::from_fn(rows, 1, |row, _| {
                let [(now, axis), (next, _)] = [at(row, 0), at(row, 1)];
                ((next[a].velocity - now[a].velocity)[axis] / KICK).into()
            });
            fit(&ways, &changes).0
        };
        let pulls: Vec<_> = (0..PARTICLES).map(pulls).collect();
        let is_right = |&(a, b): &(usize, usize)| {
            (pulls[a][(b - 1, 0)] + pulls[b][(a, 0)] > 1.0) == scene.are_linked(a, b)
        };
        all_pairs(PARTICLES).filter(is_right).count()
    };
    scenes.iter().map(right).sum::<usize>() as f64
        / (scenes.len() * all_pairs(PARTICLES).count()) as f64
}

fn panel(model: &RelationalInference, scene: &Trajectories) -> Result<Panel, TrainError> {
    let output = predict(model, &scene.graph()?)?;
    let paths: Vec<_> = (0..PARTICLES).map(|particle| scene.path(particle)).collect();
    let end = |particle: usize| paths[particle][paths[particle].len() - 1];
    let edges =
        output.topology().edges().zip(output.to_rows(Level::Edges)?).filter(|((a, b), _)| a < b);
    let links = edges.map(|((a, b), logits)| {
        ([end(a), end(b)], Mark::of(best_class(&logits) == 1, scene.are_linked(a, b)))
    });
    let panel = Panel::new(&format!("{} springs", scene.links.len()), "x", "y")
        .to_scale()
        .with_answers(links);
    let panel = paths.iter().fold(panel, |panel, path| panel.with_band("path", path.clone()));
    Ok(panel.with_dots("path", (0..PARTICLES).map(end)))
}
