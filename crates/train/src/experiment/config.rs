//! What a TOML file can say about the model and its training.

use std::path::Path;

use graphnets_blocks::Aggregation;
use graphnets_cores::EncodeProcessDecodeConfig;
use graphnets_ops::Activation;
use serde::{Deserialize, Serialize};

use crate::model_file::read_file;
use crate::{Criterion, Schedule, TrainError, Trainer};

const VERSION: u64 = 1;

/// The architecture and the training settings. What it leaves open is chosen to suit the task.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// A kind of model, and its sizes.
    pub model: ModelConfig,
    /// How it is trained.
    pub training: TrainingConfig,
    /// Every block, in place of a kind.
    pub network: Option<EncodeProcessDecodeConfig>,
}

/// A family of models.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// Residual graph-network blocks, which read every attribute.
    Network,
    /// Graph convolutions.
    Gcn,
    /// Graph attention layers.
    Gat,
    /// GraphSAGE layers.
    Sage,
    /// Graph isomorphism layers.
    Gin,
    /// Perceptrons with dropout, and no messages.
    Mlp,
}

/// The table `[model]`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelConfig {
    /// Without one, the kinds that suit the task are tried.
    pub kind: Option<Kind>,
    /// The width of the hidden attributes.
    pub width: Option<usize>,
    /// The number of steps of message passing.
    pub steps: Option<usize>,
    /// Whether the steps of a `Network` share one block.
    pub shared: Option<bool>,
    /// The number of heads of a `Gat`, which share the width.
    pub heads: Option<usize>,
    /// The share of values that is dropped in training.
    pub dropout: Option<f64>,
    /// The nonlinearity.
    pub activation: Option<Activation>,
    /// How a node of a `Network`, a `Sage` or a `Gin` adds up its messages.
    pub aggregation: Option<Aggregation>,
    /// How a graph adds up its nodes.
    pub pooling: Option<Aggregation>,
    /// Whether nodes are told where they lie in the one graph.
    pub positions: Option<bool>,
}

/// The table `[training]`. Its fields are those of [`Trainer`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TrainingConfig {
    /// The number of epochs that the schedule spans.
    pub epochs: Option<usize>,
    /// The number of graphs in a step.
    pub batch_size: Option<usize>,
    /// The rate that the schedule scales.
    pub learning_rate: Option<f64>,
    /// How the rate changes.
    pub schedule: Option<Schedule>,
    /// The weight of the L2 penalty.
    pub weight_penalty: Option<f64>,
    /// The limit on the norm of the gradients, or 0 for none.
    pub clip_norm: Option<f64>,
    /// The number of epochs without a better validation score that end the run, or 0 for no limit.
    pub patience: Option<usize>,
    /// What makes one epoch better than another.
    pub criterion: Option<Criterion>,
}

/// A config as a file has it.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Versioned {
    version: Option<u64>,
    #[serde(default)]
    model: ModelConfig,
    #[serde(default)]
    training: TrainingConfig,
    network: Option<EncodeProcessDecodeConfig>,
}

impl Config {
    /// Reads a TOML file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, TrainError> {
        #[derive(Deserialize)]
        struct Version {
            version: Option<u64>,
        }
        let (path, bytes) = (path.as_ref(), read_file(path.as_ref())?);
        let refuse = |cause: String| TrainError::Config { path: path.into(), cause };
        let parse_error = |error: toml::de::Error| refuse(error.to_string().trim_end().into());
        let Version { version } = toml::from_slice(&bytes).map_err(parse_error)?;
        TrainError::check_version(path, version, VERSION)?;
        let Versioned { model, training, network, .. } =
            toml::from_slice(&bytes).map_err(parse_error)?;
        Ok(Self { model, training, network })
    }

    /// The text of a file that [`read`](Self::read) takes.
    pub fn to_toml(&self) -> String {
        let Self { model, training, network } = self.clone();
        let file = Versioned { version: Some(VERSION), model, training, network };
        toml::to_string(&file).expect("a config is plain data")
    }
}

impl TrainingConfig {
    /// Fills what is open from `other`.
    pub(super) fn or(&self, other: &Self) -> Self {
        Self {
            epochs: self.epochs.or(other.epochs),
            batch_size: self.batch_size.or(other.batch_size),
            learning_rate: self.learning_rate.or(other.learning_rate),
            schedule: self.schedule.or(other.schedule),
            weight_penalty: self.weight_penalty.or(other.weight_penalty),
            clip_norm: self.clip_norm.or(other.clip_norm),
            patience: self.patience.or(other.patience),
            criterion: self.criterion.or(other.criterion),
        }
    }

    pub(super) fn applied_to(&self, mut trainer: Trainer) -> Trainer {
        trainer = self.epochs.into_iter().fold(trainer, Trainer::with_epochs);
        trainer = self.batch_size.into_iter().fold(trainer, Trainer::with_batch_size);
        trainer = self.learning_rate.into_iter().fold(trainer, Trainer::with_learning_rate);
        trainer = self.schedule.into_iter().fold(trainer, Trainer::with_schedule);
        trainer = self.weight_penalty.into_iter().fold(trainer, Trainer::with_weight_penalty);
        trainer = self.criterion.into_iter().fold(trainer, Trainer::with_criterion);
        let clip_norm = self.clip_norm.map(|norm| (norm != 0.0).then_some(norm));
        trainer = clip_norm.into_iter().fold(trainer, Trainer::with_clip_norm);
        self.patience.filter(|&epochs| epochs > 0).into_iter().fold(trainer, Trainer::with_patience)
    }
}
