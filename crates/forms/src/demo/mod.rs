//! One graph network architecture learns to infer functions, clusters, features and forms.

mod belief;
mod clusters;
mod composition;
mod features;
mod forms;
mod functions;
mod problem;

use graphnets_report::{BarChart, OutputFolder, Report};
use graphnets_train::demo::{Demo, DemoOptions};
use problem::{Contest, contest};

use crate::StructureError;
use crate::moments::mean_and_spread;

const EPOCHS: usize = 20;

/// Trains on synthetic data sets from each model's prior, and tests on larger ones beside that
/// model. Then it tries blocks that learned chains and rings on grids and cylinders. With fewer than
/// 20 epochs, the tests and the last part shrink in proportion.
pub fn run_demo(options: &DemoOptions, folder: &OutputFolder) -> Result<Report, StructureError> {
    let mut demo =
        Demo::new("A graph network and Bayesian models, on synthetic data", options, folder);
    let share = options.epochs.map_or(1.0, |epochs| (epochs as f64 / EPOCHS as f64).min(1.0));
    demo.report.line("", "network  Bayesian  blind  times faster");
    let functions = contest::<functions::Curve>(&mut demo, share)?;
    let clusters = bars(&contest::<clusters::Points>(&mut demo, share)?);
    let features = bars(&contest::<features::Rows>(&mut demo, share)?);
    let forms = contest::<forms::Table>(&mut demo, share)?;

    let explained = bars(&functions)
        .map(|(error, doubt)| (100.0 - error / functions.blind, doubt / functions.blind));
    let (all, names) = (
        [explained, clusters, features, bars(&forms)],
        ["functions", "clusters", "features", "forms"],
    );
    let chart = BarChart::percentages(
        "Fresh synthetic data sets, larger than in training",
        "right, or variance explained, %",
        names.map(String::from),
    );
    let series = ["network", "Bayesian", "blind"].into_iter().enumerate();
    let chart = series
        .fold(chart, |chart, (side, name)| chart.with_series(name, all.map(|bars| bars[side])));
    demo.report.picture("primitives", chart.draw()?);

    belief::follow(&mut demo, &forms, share)?;
    composition::compare(&mut demo, share)?;
    Ok(demo.finish()?)
}

/// The network's, the Bayesian model's and the blind mean score, in per cent with standard errors.
fn bars<P>(contest: &Contest<P>) -> [(f64, f64); 3] {
    let bar = |side: usize| {
        let [mean, spread] =
            mean_and_spread(contest.scores.iter().map(|scores| 100.0 * scores[side]));
        (mean, spread / (contest.scores.len() as f64).sqrt())
    };
    [bar(0), bar(1), (100.0 * contest.blind, 0.0)]
}
