//! A learned message passing, against belief propagation.

use burn::Tensor;
use burn::tensor::activation::log_sigmoid;
use graphnets_blocks::{BlockConfig, MlpConfig, NodeBlockConfig};
use graphnets_cores::{CoreConfig, EncodeProcessDecodeConfig};
use graphnets_data::Example;
use graphnets_graph::{Graph, Level};
use graphnets_report::{OutputFolder, Panel, Report, draw_panels};
use graphnets_train::demo::{Demo, DemoOptions, answers, widths_of};
use graphnets_train::{TrainError, given_and_wanted};
use rand::seq::IndexedRandom;
use serde_json::{Map, json};

use super::{MarkovField, Shape, chance};

const TEST_FIELDS: usize = 100;

fn network() -> EncodeProcessDecodeConfig {
    let mlp = MlpConfig::new([32, 32]).with_layer_norm(true);
    let block = BlockConfig::full(mlp.clone().with_skip(true)).without(Level::Globals);
    let core = CoreConfig::shared(block, 8).with_input_skip(true);
    let decoder = NodeBlockConfig::independent(MlpConfig::new([32, 1]));
    EncodeProcessDecodeConfig::new(
        BlockConfig::independent(MlpConfig::new([32, 32])),
        core,
        decoder,
    )
}

/// The cross-entropy of log odds against the exact chances.
fn loss(output: &Graph, example: &Example) -> Result<Tensor<1>, TrainError> {
    let [log_odds, exact] = given_and_wanted(output, example, Level::Nodes)?;
    Ok((-log_sigmoid(-log_odds.clone()) - exact * log_odds).mean())
}

/// Trains on fields of 9 variables in all thirteen shapes, and tests on loopy ones of 9 and of 16.
pub fn run_demo(options: &DemoOptions, folder: &OutputFolder) -> Result<Report, TrainError> {
    let mut demo = Demo::new("Marginals of synthetic binary Markov fields", options, folder);
    let shapes = [&Shape::TREES[..], &Shape::LOOPY].concat();
    let training = demo.examples(6400, |generator| {
        MarkovField::random(*shapes.choose(generator).expect("there are shapes"), 9, generator)
            .example()
    });
    let model = network().init(widths_of(&training)?, &mut demo.init())?;
    let trained = demo.trainer(30).with_loss(loss).fit(model, &training, &[])?;

    demo.report.line(
        "mean KL from the exact marginals",
        format!("{:10}{:20}{}", "model", "belief propagation", "always a half"),
    );
    let mut panels = Vec::new();
    for (variables, suffix) in [(9, ""), (16, "_larger")] {
        let fields = Shape::LOOPY
            .map(|x| demo.draws(TEST_FIELDS, |rng| MarkovField::random(x, variables, rng)))
            .concat();
        let exact: Vec<_> = fields.iter().flat_map(MarkovField::exact_marginals).collect();
        let learned = answers(&trained.model, fields.iter().map(MarkovField::graph), Level::Nodes)?;
        let learned: Vec<_> = learned.iter().map(|row| chance(row[0].into())).collect();
        let propagated: Vec<_> = fields.iter().flat_map(MarkovField::belief_propagation).collect();

        let [ours, theirs, blind] =
            [&learned, &propagated, &vec![0.5; exact.len()]].map(|x| divergence(&exact, x));
        let mut by_shape = Map::new();
        for (shape, start) in Shape::LOOPY.iter().zip((0..).step_by(TEST_FIELDS * variables)) {
            let rows = start..start + TEST_FIELDS * variables;
            let [ours, theirs] =
                [&learned, &propagated].map(|x| divergence(&exact[rows.clone()], &x[rows.clone()]));
            by_shape.insert(shape.name(), json!({"kl": ours, "kl_belief_propagation": theirs}));
        }
        demo.report
            .field(&format!("kl{suffix}"), ours)
            .field(&format!("kl_belief_propagation{suffix}"), theirs)
            .field(&format!("kl_uniform{suffix}"), blind)
            .field(&format!("shapes{suffix}"), by_shape)
            .line(
                format!("{variables} variables"),
                format!("{ours:<10.4}{theirs:<20.4}{blind:.4}"),
            );
        for (series, estimates) in [("model", &learned), ("belief propagation", &propagated)] {
            let points = exact.iter().zip(estimates).map(|(&x, &y)| [x as f32, y as f32]);
            let panel = Panel::new(
                &format!("{variables} variables, {series}"),
                "exact marginal",
                "estimate",
            );
            panels.push(panel.with_dots(series, points.step_by(exact.len() / 600 + 1)));
        }
    }
    let count = TEST_FIELDS * Shape::LOOPY.len();
    demo.report
        .field("test_graphs", count)
        .line("fresh test fields", format!("{count} of each size, in ten loopy shapes"));
    demo.report.picture(
        "inference",
        draw_panels("Marginals of fresh synthetic fields with loops", 2, &panels)?,
    );
    demo.keep(&trained)?;
    demo.finish()
}

/// The mean KL divergence, in nats. No estimate counts as surer than 1 − 10⁻⁶.
fn divergence(exact: &[f64], estimates: &[f64]) -> f64 {
    let term = |p: f64, q: f64| if p > 0.0 { p * (p / q.max(1e-6)).ln() } else { 0.0 };
    let terms = exact.iter().zip(estimates).map(|(&p, &q)| term(p, q) + term(1.0 - p, 1.0 - q));
    terms.sum::<f64>() / exact.len() as f64
}
