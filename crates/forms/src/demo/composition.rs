//! Do blocks that have learned chains and rings help with their products?
//!
//! The task is to say which of 12 entities are neighbours, from the distances between their features.

use burn::module::Module;
use graphnets_blocks::{Block, GlobalBlockConfig, GraphNetwork, Init, MlpConfig, ModelError};
use graphnets_data::{DataError, Example, Generator, Target};
use graphnets_graph::{Graph, Level, Topology};
use graphnets_report::LineChart;
use graphnets_train::demo::{Demo, answers, widths_of};
use graphnets_train::{TrainError, Trainer, given_and_wanted};
use rand::RngExt;
use rand::seq::SliceRandom;
use serde_json::json;

use super::forms::Table;
use super::problem::{complete_graph, decoder, encoder, pairs, processor};
use crate::moments::mean;
use crate::{ClusterGraph, Form, StructureError};

const ENTITIES: usize = 12;
const PAIRS: usize = ENTITIES * (ENTITIES - 1);
const FEATURES: usize = 100;
const BATCH: usize = 16;
/// The data sets that each model learns from, in runs of their own.
const SEEN: [usize; 6] = [0, 64, 256, 1024, 4096, 16_384];
const PRETRAINING: usize = 16_384;

/// One entity at each node.
struct Lattice {
    distances: Vec<f64>,
    linked: Vec<bool>,
}

impl Lattice {
    fn random(forms: &[Form], generator: &mut Generator) -> Self {
        let form = forms[generator.random_range(0..forms.len())];
        let rows = if matches!(form, Form::Grid | Form::Cylinder) {
            generator.random_range(2..=3)
        } else {
            ENTITIES
        };
        let mut graph = ClusterGraph::lattice(form, [rows, ENTITIES / rows]);
        graph.links.iter_mut().for_each(|link| link.1 = generator.random_range(0.2..1.0));
        graph.members =
            (0..ENTITIES).map(|node| (node, generator.random_range(0.02..0.2))).collect();
        graph.members.shuffle(generator);
        let products = Table::products(graph.sample_features(FEATURES, generator).cells());
        let usual = mean(pairs(ENTITIES).map(|pair| Table::squared_distance(&products, pair)));
        let linked = |pair: [usize; 2]| {
            let [a, b] = pair.map(|entity| graph.members[entity].0);
            graph.links.iter().any(|link| link.0 == [a, b] || link.0 == [b, a])
        };
        let distances = pairs(ENTITIES)
            .map(|pair| 2.0 * (Table::squared_distance(&products, pair) / usual).ln());
        Self { distances: distances.collect(), linked: pairs(ENTITIES).map(linked).collect() }
    }

    /// On the edges of a graph, or for the MLP as one long row.
    fn example(&self, level: Level) -> Result<Example, DataError> {
        let linked = self.linked.iter().map(|&linked| f32::from(linked));
        if level == Level::Globals {
            let row: [_; PAIRS] = std::array::from_fn(|pair| self.distances[pair] as f32);
            let graph = Graph::new(Topology::new(0, [])?).with_rows(level, [row])?;
            return Example::new(graph, level, Target::values(linked, PAIRS));
        }
        let edge = |[from, to]: [usize; 2]| {
            [self.distances[to * (ENTITIES - 1) + from - usize::from(from > to)]]
        };
        Example::new(
            complete_graph(ENTITIES, edge, |_| [1.0], [1.0])?,
            level,
            Target::values(linked, 1),
        )
    }
}

/// An encoder, a core and a decoder, as blocks that can be taken apart.
#[derive(Module, Debug)]
struct Stack {
    blocks: Vec<Block>,
}

impl GraphNetwork for Stack {
    fn forward(&self, graph: &Graph) -> Result<Graph, ModelError> {
        // Each block of the core takes two steps.
        let [first, core @ .., last] = &self.blocks[..] else {
            unreachable!("a stack has both ends")
        };
        let mut steps = core.iter().chain(core).chain([last]);
        steps.try_fold(first.forward(graph)?, |graph, block| block.forward(&graph))
    }
}

impl Stack {
    fn new(core: usize, like: &Graph, init: &mut Init) -> Result<Self, ModelError> {
        let (mut blocks, mut widths) = (Vec::new(), like.widths());
        for config in
            [vec![encoder()], vec![processor(); core], vec![decoder(Level::Edges, 1)]].concat()
        {
            widths = blocks.push_mut(config.init(widths, init)?).output_widths();
        }
        Ok(Self { blocks })
    }
}

/// Trains on so many fresh data sets, each seen once.
fn trained<M: GraphNetwork>(
    demo: &mut Demo,
    model: M,
    forms: &[Form],
    level: Level,
    sets: usize,
) -> Result<M, TrainError> {
    if sets == 0 {
        return Ok(model);
    }
    let examples =
        demo.examples(sets, |generator| Lattice::random(forms, generator).example(level));
    let loss = move |output: &Graph, example: &Example| {
        let [log_odds, linked] = given_and_wanted(output, example, level)?;
        Ok((-burn::tensor::activation::log_sigmoid(-log_odds.clone()) - linked * log_odds).mean())
    };
    let trainer = Trainer::new().with_epochs(1).with_batch_size(BATCH).with_progress(false);
    Ok(trainer.with_loss(loss).fit(model, &examples, &[])?.model)
}

fn accuracy(model: &impl GraphNetwork, tests: &[Lattice], level: Level) -> Result<f64, TrainError> {
    let graphs = tests
        .iter()
        .map(|test| Ok(test.example(level)?.graph().clone()))
        .collect::<Result<Vec<_>, DataError>>()?;
    let log_odds = answers(model, graphs.into_iter().map(Ok), level)?.concat();
    let truth = tests.iter().flat_map(|test| &test.linked);
    Ok(mean(
        log_odds
            .iter()
            .zip(truth)
            .map(|(&log_odds, &linked)| f64::from((log_odds > 0.0) == linked)),
    ))
}

pub(super) fn compare(demo: &mut Demo, share: f64) -> Result<(), StructureError> {
    let (products, mut init) = ([Form::Grid, Form::Cylinder], demo.init());
    let tests = demo.draws(500, |generator| Lattice::random(&products, generator));
    let like = [Level::Edges, Level::Globals].map(|level| tests[0].example(level));
    let [like, flat] = like;
    let (like, pretraining) = (like?, (PRETRAINING as f64 * share) as usize);

    // The ring's block learns between the chain's encoder and decoder, so that the two can be joined.
    let chain = trained(
        demo,
        Stack::new(1, like.graph(), &mut init)?,
        &[Form::Chain],
        Level::Edges,
        pretraining,
    )?;
    let mut ring = Stack::new(1, like.graph(), &mut init)?;
    [0, 2].into_iter().for_each(|end| ring.blocks[end] = chain.blocks[end].clone().no_grad());
    let (ring, mut composed) =
        (trained(demo, ring, &[Form::Ring], Level::Edges, pretraining)?, chain);
    composed.blocks.insert(2, ring.blocks[1].clone());
    let scratch = Stack::new(2, like.graph(), &mut init)?;
    let mlp = GlobalBlockConfig::independent(MlpConfig::new([256, 256, PAIRS]))
        .init(widths_of(&[flat?])?, &mut init)?;

    let (seen, mut curves): (Vec<_>, [Vec<f64>; 3]) =
        (SEEN.into_iter().filter(|&sets| sets <= pretraining).collect(), Default::default());
    for &sets in &seen {
        for (curve, start) in curves.iter_mut().zip([&composed, &scratch]) {
            curve.push(accuracy(
                &trained(demo, start.clone(), &products, Level::Edges, sets)?,
                &tests,
                Level::Edges,
            )?);
        }
        curves[2].push(accuracy(
            &trained(demo, mlp.clone(), &products, Level::Globals, sets)?,
            &tests,
            Level::Globals,
        )?);
    }
    let blind = mean(tests.iter().flat_map(|test| &test.linked).map(|&linked| f64::from(!linked)));
    let mut chart = LineChart::new(
        "Finding the links of synthetic grids and cylinders",
        "log₂(1 + data sets seen)",
        "pairs right, %",
    )
    .with_percent_axis(65.0);
    let row = |cells: &mut dyn Iterator<Item = String>| {
        cells.map(|cell| format!("{cell:8}")).collect::<String>()
    };
    demo.report.line("grids and cylinders seen", row(&mut seen.iter().map(usize::to_string)));
    for (name, curve) in ["pretrained blocks", "from scratch", "MLP"].into_iter().zip(&curves) {
        chart = chart.with_line(
            name,
            seen.iter()
                .zip(curve)
                .map(|(&sets, right)| ((1.0 + sets as f64).log2(), 100.0 * right)),
        );
        demo.report
            .line(format!("  {name}"), row(&mut curve.iter().map(|right| format!("{right:.3}"))));
    }
    let chart = chart.with_line(
        "never a link",
        seen.iter().map(|&sets| ((1.0 + sets as f64).log2(), 100.0 * blind)),
    );
    let [composed, scratch, mlp] = curves;
    let figures = json!({"sets_seen": seen, "pretrained": composed, "scratch": scratch, "mlp": mlp, "blind": blind});
    demo.report.field("composition", figures).picture("composition", chart.draw()?);
    Ok(())
}
