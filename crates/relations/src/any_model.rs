//! Any of our models, chosen at run time.

use serde::{Deserialize, Serialize};

use crate::{
    Bart, BartConfig, Entities, GraphConfig, GraphModel, Hierarchical, Lesson, Logistic, Pair,
    RelationError, RelationModel, Split,
};

/// Chooses a model, and gives its settings.
#[derive(Debug, Clone)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the config of the model of that name")]
pub enum ModelConfig {
    Graph(GraphConfig),
    Bart(BartConfig),
    Hierarchical(BartConfig),
    Logistic(Split),
}

impl ModelConfig {
    /// What the command line calls the model.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Graph(GraphConfig { distmult: true, .. }) => "distmult",
            Self::Graph(_) => "graph",
            Self::Bart(_) => "bart",
            Self::Hierarchical(_) => "hierarchical",
            Self::Logistic(_) => "logistic",
        }
    }
}

/// What a [`ModelConfig`] trains. In a file, `G` is the graph model without its weights.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum AnyModel<G = GraphModel> {
    Graph(G),
    Bart(Bart),
    Hierarchical(Hierarchical),
    Logistic(Logistic),
}

impl<G> AnyModel<G> {
    pub fn map_graph<H>(
        self,
        change: impl FnOnce(G) -> Result<H, RelationError>,
    ) -> Result<AnyModel<H>, RelationError> {
        Ok(match self {
            Self::Graph(model) => AnyModel::Graph(change(model)?),
            Self::Bart(model) => AnyModel::Bart(model),
            Self::Hierarchical(model) => AnyModel::Hierarchical(model),
            Self::Logistic(model) => AnyModel::Logistic(model),
        })
    }
}

impl RelationModel for AnyModel {
    type Config = ModelConfig;

    fn learn(config: &ModelConfig, lesson: &Lesson) -> Result<Self, RelationError> {
        match config {
            ModelConfig::Graph(config) => GraphModel::learn(config, lesson).map(Self::Graph),
            ModelConfig::Bart(config) => Bart::learn(config, lesson).map(Self::Bart),
            ModelConfig::Hierarchical(config) => {
                Hierarchical::learn(config, lesson).map(Self::Hierarchical)
            }
            ModelConfig::Logistic(split) => Logistic::learn(split, lesson).map(Self::Logistic),
        }
    }

    fn probabilities(
        &self,
        entities: &Entities,
        pairs: &[Pair],
    ) -> Result<Vec<f64>, RelationError> {
        match self {
            Self::Graph(model) => model.probabilities(entities, pairs),
            Self::Bart(model) => model.probabilities(entities, pairs),
            Self::Hierarchical(model) => model.probabilities(entities, pairs),
            Self::Logistic(model) => model.probabilities(entities, pairs),
        }
    }

    fn runs_side_by_side(config: &ModelConfig) -> bool {
        !matches!(config, ModelConfig::Graph(config) if !GraphModel::runs_side_by_side(config))
    }
}
