//! One architecture, trained on each kind of problem and tested beside the Bayesian model.

use std::ops::RangeInclusive;
use std::time::Instant;

use graphnets_blocks::{
    Aggregation, BlockConfig, EdgeBlockConfig, GlobalBlockConfig, MlpConfig, NodeBlockConfig,
};
use graphnets_cores::{CoreConfig, EncodeProcessDecode, EncodeProcessDecodeConfig};
use graphnets_data::{Answers, Example, Generator, Target, best_class};
use graphnets_graph::{Graph, GraphError, Level, Topology};
use graphnets_train::ModelFile;
use graphnets_train::demo::{Demo, answers, widths_of};
use rand::RngExt;
use serde_json::json;

use crate::StructureError;
use crate::moments::{mean, mean_and_spread};

const WIDTH: usize = 32;
const STEPS: usize = 3;

/// A data set from a prior, and the truth behind it.
pub(super) trait Problem: Sized {
    const NAME: &str;
    /// Where the answers are.
    const LEVEL: Level;
    const TRAINING_ENTITIES: RangeInclusive<usize>;
    const TEST_ENTITIES: usize;
    /// Data sets in an epoch, and in the test.
    const SETS: [usize; 2];

    fn random(entities: usize, generator: &mut Generator) -> Self;

    /// The data on a complete graph over the entities.
    fn graph(&self) -> Result<Graph, GraphError>;

    fn target(&self) -> Target;

    /// The Bayesian model's answers, in the layout of the network's.
    fn bayesian(&self) -> Result<Vec<Vec<f32>>, StructureError>;
}

/// Sender and receiver, in the order of the complete graph's edges.
pub(super) fn pairs(entities: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..entities).flat_map(move |to| {
        (0..entities).filter(move |&from| from != to).map(move |from| [from, to])
    })
}

pub(super) fn complete_graph<const E: usize, const N: usize, const G: usize>(
    entities: usize,
    edge: impl Fn([usize; 2]) -> [f64; E],
    node: impl Fn(usize) -> [f64; N],
    globals: [f64; G],
) -> Result<Graph, GraphError> {
    Graph::new(Topology::complete(entities)?)
        .with_rows(Level::Edges, pairs(entities).map(|pair| edge(pair).map(|x| x as f32)))?
        .with_rows(Level::Nodes, (0..entities).map(|entity| node(entity).map(|x| x as f32)))?
        .with_rows(Level::Globals, [globals.map(|x| x as f32)])
}

pub(super) fn encoder() -> BlockConfig {
    BlockConfig::independent(MlpConfig::new([WIDTH; 2]))
}

/// A maximum finds an entity's nearest neighbours however many others there are.
pub(super) fn processor() -> BlockConfig {
    let both = Aggregation::Several(vec![Aggregation::Mean, Aggregation::Max]);
    let block = BlockConfig::full(MlpConfig::new([WIDTH; 2]).with_layer_norm(true));
    block.with_aggregation(both.clone()).with_pooling(both).with_residual(true)
}

pub(super) fn decoder(level: Level, outputs: usize) -> BlockConfig {
    let mlp = MlpConfig::new([WIDTH, outputs]);
    match level {
        Level::Edges => EdgeBlockConfig::independent(mlp).into(),
        Level::Nodes => NodeBlockConfig::independent(mlp).into(),
        Level::Globals => GlobalBlockConfig::independent(mlp).into(),
    }
}

/// How a network and the Bayesian model fared on the same fresh data sets.
pub(super) struct Contest<P> {
    pub model: EncodeProcessDecode,
    pub problems: Vec<P>,
    /// For each, the network's score and the Bayesian model's.
    pub scores: Vec<[f64; 2]>,
    /// The mean score of always giving the commonest class, or 0.
    pub blind: f64,
}

/// `share` of the usual effort goes into the test.
pub(super) fn contest<P: Problem>(
    demo: &mut Demo,
    share: f64,
) -> Result<Contest<P>, StructureError> {
    let training = demo.examples(P::SETS[0], |generator| {
        let problem = P::random(generator.random_range(P::TRAINING_ENTITIES), generator);
        Example::new(problem.graph()?, P::LEVEL, problem.target())
    });
    let count = ((P::SETS[1] as f64 * share) as usize).max(8);
    let problems = demo.draws(count, |generator| P::random(P::TEST_ENTITIES, generator));
    let targets: Vec<_> = problems.iter().map(P::target).collect();
    let core = CoreConfig::unshared(processor(), STEPS);
    let config =
        EncodeProcessDecodeConfig::new(encoder(), core, decoder(P::LEVEL, targets[0].width()));
    let model = config.init(widths_of(&training)?, &mut demo.init())?;
    let trained = demo
        .trainer(super::EPOCHS)
        .with_batch_size(P::SETS[0].div_ceil(500).max(32))
        .fit(model, &training, &[])?;
    trained.model.save(demo.file(P::NAME)).map_err(graphnets_train::TrainError::from)?;

    let start = Instant::now();
    let mut learned = answers(&trained.model, problems.iter().map(P::graph), P::LEVEL)?.into_iter();
    let (ours, start) = (start.elapsed().as_secs_f64() / count as f64, Instant::now());
    let inferred: Vec<_> = problems.iter().map(P::bayesian).collect::<Result<_, _>>()?;
    let theirs = start.elapsed().as_secs_f64() / count as f64;

    let both = |(target, inferred): (&Target, &Vec<_>)| {
        [
            score(target, &learned.by_ref().take(inferred.len()).collect::<Vec<_>>()),
            score(target, inferred),
        ]
    };
    let scores: Vec<_> = targets.iter().zip(&inferred).map(both).collect();
    let always = |class: usize| {
        let answer: Vec<_> = (0..targets[0].width())
            .map(|x| f32::from(x == class && P::LEVEL != Level::Nodes))
            .collect();
        mean(targets.iter().map(|target| score(target, &vec![answer.clone(); target.mask().len()])))
    };
    let blind = (0..targets[0].width()).map(always).fold(f64::MIN, f64::max);

    let [network, bayesian] = [0, 1].map(|side| mean(scores.iter().map(|x| x[side])));
    let error = mean_and_spread(scores.iter().map(|[ours, theirs]| ours - theirs))[1]
        / (count as f64).sqrt();
    let (measure, speed) =
        (if P::LEVEL == Level::Nodes { "mean square error" } else { "accuracy" }, theirs / ours);
    let figures = json!({
        "measure": measure, "network": network, "bayesian": bayesian, "blind": blind,
        "standard_error_of_difference": error, "test_sets": count, "test_entities": P::TEST_ENTITIES,
        "seconds_network": ours, "seconds_bayesian": theirs, "speed_up": speed,
    });
    let line = format!(
        "{network:<9.3}{bayesian:<10.3}{blind:<7.3}{speed:<14.0}{measure}, {count} sets of {}",
        P::TEST_ENTITIES
    );
    demo.report.field(P::NAME, figures).line(P::NAME, line);
    Ok(Contest { model: trained.model, problems, scores, blind })
}

/// The accuracy, or the mean square error.
fn score(target: &Target, rows: &[Vec<f32>]) -> f64 {
    mean(target.known_rows().map(|row| match target.answers() {
        Answers::Classes { labels, .. } => f64::from(best_class(&rows[row]) == labels[row]),
        Answers::Values { values, .. } => f64::from(rows[row][0] - values[row]).powi(2),
        _ => unreachable!("each problem has one target"),
    }))
}
