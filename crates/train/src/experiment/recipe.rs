//! Choosing the models to try on a split, and how to train them.

use burn::tensor::Device;
use graphnets_blocks::Init;
use graphnets_cores::{EncodeProcessDecode, EncodeProcessDecodeConfig};
use graphnets_data::{Encoding, GraphTables, Labels, LinkExamples, LinkGraph, Split, Subset};
use graphnets_graph::Level;

use super::architecture::Architecture;
use super::config::{Config, Kind, ModelConfig, TrainingConfig};
use crate::table_model::MOST_STEPS;
use crate::{Criterion, Schedule, TrainError};

/// Fewer training graphs than this are few.
const FEW_GRAPHS: usize = 16;
/// Labels on fewer than one node in this many are few.
const FEW_LABELS: usize = 5;
/// A graph network keeps a state for each edge, so it is not tried beside a GCN on more.
const MOST_EDGES: usize = 2_000_000;
/// Classes are skewed if one has more than this share of the training rows.
const SKEWED: f64 = 0.8;
const MOST_WEIGHTS: usize = 100_000_000;
const BATCH_SIZE: usize = 32;

/// One model to train.
pub(super) struct Recipe {
    /// Its part of the name of a checkpoint.
    pub name: String,
    pub description: String,
    pub network: EncodeProcessDecodeConfig,
    pub training: TrainingConfig,
    pub positions: bool,
    pub is_baseline: bool,
}

impl Recipe {
    /// A config that trains the same model.
    pub fn config(&self) -> Config {
        let model = ModelConfig { positions: Some(self.positions), ..ModelConfig::default() };
        Config { model, training: self.training.clone(), network: Some(self.network.clone()) }
    }

    pub fn build(
        &self,
        encoding: &Encoding,
        seed: u64,
        device: &Device,
    ) -> Result<EncodeProcessDecode, TrainError> {
        let model = Init::new(seed, device)
            .at_most(MOST_WEIGHTS, |init| self.network.init(encoding.widths(), init))?;
        let (level, needed) = (encoding.level(), encoding.output_width());
        match model.output_widths()[level].unwrap_or(0) {
            found if found != needed => Err(TrainError::DecoderWidth { level, found, needed }),
            _ if model.core().steps() > MOST_STEPS => {
                Err(TrainError::Setting("a core has 1000 steps at most"))
            }
            _ => Ok(model),
        }
    }
}

/// What the choice depends on.
pub(super) struct Situation<'a> {
    encoding: &'a Encoding,
    /// Of the graphs that have training rows.
    size: [usize; 3],
    labelled: usize,
    skewed: bool,
    one_graph: bool,
}

impl<'a> Situation<'a> {
    pub fn new(
        tables: &GraphTables,
        labels: &Labels,
        split: &Split,
        encoding: &'a Encoding,
    ) -> Self {
        let (size, labelled) =
            (split.training_size(tables, labels), split.rows(Subset::Train).len());
        let skewed =
            labels.majority(&split.rows(Subset::Train)).is_some_and(|share| share > SKEWED);
        Self { encoding, size, labelled, skewed, one_graph: tables.count(Level::Globals) == 1 }
    }

    /// The candidates, with the one that wins a tie first, and then their baselines.
    pub fn recipes(&self, config: &Config) -> Result<Vec<Recipe>, TrainError> {
        let Config { model, training, network } = config;
        let only_positions = ModelConfig { positions: model.positions, ..ModelConfig::default() };
        TrainError::check_rules([
            (
                network.is_none() || *model == only_positions,
                "beside `[network]`, `[model]` can only set `positions`",
            ),
            (
                model.positions != Some(true) || (self.one_graph && !self.encoding.is_for_links()),
                "`positions` needs a single graph, and a target other than links",
            ),
        ])?;
        let is_network = network.is_some()
            || model.shared.is_some()
            || model.aggregation.is_some()
            || model.steps == Some(0);
        let kinds = match model.kind.or(is_network.then_some(Kind::Network)) {
            Some(kind) => vec![kind],
            None => self.suitable_kinds(),
        };
        let mut recipes = kinds
            .iter()
            .map(|&kind| self.recipe(kind, model, training, false))
            .collect::<Result<Vec<_>, _>>()?;
        if let Some(network) = network {
            (recipes[0].network, recipes[0].description) =
                (self.for_task(network.clone(), false), "the config's network".into());
        }
        // Settings that suit the user's model must not hamper the baseline.
        let length = TrainingConfig {
            epochs: training.epochs,
            batch_size: training.batch_size,
            ..TrainingConfig::default()
        };
        let no_steps = ModelConfig { steps: Some(0), ..ModelConfig::default() };
        for kind in self.suitable_kinds() {
            let kind = if kind == Kind::Network { kind } else { Kind::Mlp };
            recipes.push(self.recipe(kind, &no_steps, &length, true)?);
        }
        Ok(recipes)
    }

    /// Whether the baseline may be kept as the model. On few graphs, messages that say nothing help
    /// a network to learn its labels by heart.
    pub fn admits_baseline(&self, config: &Config) -> bool {
        self.has_few_graphs()
            && !self.encoding.is_for_links()
            && config.model == ModelConfig::default()
            && config.network.is_none()
    }

    fn has_few_graphs(&self) -> bool {
        self.encoding.is_for_links()
            || (self.encoding.level() != Level::Globals && self.size[2] < FEW_GRAPHS)
    }

    /// A GCN does best where neighbours are alike and labels are few, and a graph network elsewhere.
    fn suitable_kinds(&self) -> Vec<Kind> {
        let [edges, nodes, _] = self.size;
        let few_labels =
            self.encoding.level() == Level::Nodes && self.labelled * FEW_LABELS < nodes;
        match self.has_few_graphs() || few_labels {
            true if edges > MOST_EDGES => vec![Kind::Gcn],
            true => vec![Kind::Gcn, Kind::Network],
            false => vec![Kind::Network],
        }
    }

    fn recipe(
        &self,
        kind: Kind,
        model: &ModelConfig,
        training: &TrainingConfig,
        is_baseline: bool,
    ) -> Result<Recipe, TrainError> {
        let [_, nodes, graphs] = self.size;
        let architecture =
            Architecture::new(kind, model, self.encoding, graphs as f32 / nodes.max(1) as f32)?;
        let featureless = self.one_graph
            && !self.encoding.has_features(Level::Nodes)
            && !self.encoding.is_for_links();
        let name = format!("{}{kind:?}", if is_baseline { "baseline-" } else { "" });
        Ok(Recipe {
            name: name.to_lowercase(),
            description: architecture.describe(),
            network: self.for_task(architecture.network(), is_baseline),
            training: training.or(&self.training(kind, training.batch_size)),
            positions: model
                .positions
                .unwrap_or(featureless && matches!(kind, Kind::Gcn | Kind::Gat | Kind::Sage)),
            is_baseline,
        })
    }

    fn for_task(
        &self,
        network: EncodeProcessDecodeConfig,
        is_baseline: bool,
    ) -> EncodeProcessDecodeConfig {
        match self.encoding.is_for_links() {
            true => network.with_pairs(if is_baseline {
                1
            } else {
                LinkGraph::pair_width(self.encoding)
            }),
            false => network,
        }
    }

    /// 60 epochs, or enough for 500 steps. With few graphs, 100 steps without a gain end the run.
    fn training(&self, kind: Kind, batch_size: Option<usize>) -> TrainingConfig {
        let (examples, usual) = match self.encoding.is_for_links() {
            true => (LinkExamples::PER_EPOCH, 1),
            false => (self.size[2], BATCH_SIZE),
        };
        let steps = examples.div_ceil(batch_size.unwrap_or(usual).max(1)).max(1);
        let regularised =
            !matches!(kind, Kind::Network | Kind::Gin) && self.encoding.level() == Level::Nodes;
        TrainingConfig {
            epochs: Some(500usize.div_ceil(steps).max(60)),
            batch_size: Some(usual),
            learning_rate: Some(if regularised { 0.01 } else { 0.003 }),
            schedule: Some(Schedule::Cosine { warm_up: 0.02 }),
            weight_penalty: Some(if regularised { 5e-4 } else { 0.0 }),
            clip_norm: Some(1.0),
            criterion: Some(if self.skewed { Criterion::Loss } else { Criterion::Metric }),
            patience: Some(if self.has_few_graphs() {
                100usize.div_ceil(steps).max(10)
            } else {
                0
            }),
        }
    }
}
