//! The configs of the edge, node and global blocks.

use graphnets_graph::{Level, Widths};
use serde::{Deserialize, Serialize};

use crate::{Aggregation, Block, BlockConfig, Init, Input, ModelError, UpdateConfig};

/// What becomes of an update function's output. The later functions of the block see the output
/// itself in each case.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Output {
    /// It becomes the attribute.
    #[default]
    Replace,
    /// It is added to the attribute, or becomes it if there is none.
    Residual,
    /// It is only a message, and the attribute stays as it was.
    Discard,
}

/// What the three configs share.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct StageConfig {
    pub update: UpdateConfig,
    pub reads: Vec<Input>,
    pub reads_if_present: Vec<Input>,
    pub output: Output,
}

impl StageConfig {
    fn new(update: UpdateConfig, reads_if_present: &[Input]) -> Self {
        let reads_if_present = reads_if_present.to_vec();
        Self { update, reads: Vec::new(), reads_if_present, output: Output::Replace }
    }

    pub fn asks_for(&self, input: Input) -> bool {
        self.reads.contains(&input) || self.reads_if_present.contains(&input)
    }
}

/// Describes an edge block: e′ₖ = φᵉ(eₖ, v_receiver, v_sender, u).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EdgeBlockConfig {
    pub(crate) stage: StageConfig,
    pub(crate) symmetric: bool,
}

impl EdgeBlockConfig {
    /// Reads whichever of the edge, its receiver, its sender and the global are present.
    pub fn new(update: impl Into<UpdateConfig>) -> Self {
        let reads = [Input::Edges, Input::Receivers, Input::Senders, Input::Globals];
        Self { stage: StageConfig::new(update.into(), &reads), symmetric: false }
    }

    /// Gives both directions of an edge the mean of their two outputs. Every edge then needs a
    /// reverse edge.
    pub fn with_symmetric(self, symmetric: bool) -> Self {
        Self { symmetric, ..self }
    }
}

/// Describes a node block: v′ᵢ = φᵛ(ρ(edges received), [ρ(edges sent),] vᵢ, u).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NodeBlockConfig {
    pub(crate) stage: StageConfig,
    pub(crate) received: Aggregation,
    pub(crate) sent: Aggregation,
}

impl NodeBlockConfig {
    /// Reads whichever of the sum of the received edges, the node and the global are present.
    pub fn new(update: impl Into<UpdateConfig>) -> Self {
        let stage =
            StageConfig::new(update.into(), &[Input::Received, Input::Nodes, Input::Globals]);
        Self { stage, received: Aggregation::Sum, sent: Aggregation::Sum }
    }

    /// Chooses ρ from edges to the nodes that they enter.
    pub fn with_received(self, received: Aggregation) -> Self {
        Self { received, ..self }
    }

    /// Also reads the edges that leave a node, aggregated in this way.
    pub fn with_sent(mut self, sent: Aggregation) -> Self {
        self.stage.reads.push(Input::Sent);
        Self { sent, ..self }
    }
}

/// Describes a global block: u′ = φᵘ(ρ(edges), ρ(nodes), u).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GlobalBlockConfig {
    pub(crate) stage: StageConfig,
    pub(crate) edges: Aggregation,
    pub(crate) nodes: Aggregation,
}

impl GlobalBlockConfig {
    /// Reads whichever of the sum of the edges, the sum of the nodes and the global are present.
    pub fn new(update: impl Into<UpdateConfig>) -> Self {
        let stage = StageConfig::new(update.into(), &[Input::Edges, Input::Nodes, Input::Globals]);
        Self { stage, edges: Aggregation::Sum, nodes: Aggregation::Sum }
    }

    /// Chooses ρ from edges to their graph.
    pub fn with_edges(self, edges: Aggregation) -> Self {
        Self { edges, ..self }
    }

    /// Chooses ρ from nodes to their graph.
    pub fn with_nodes(self, nodes: Aggregation) -> Self {
        Self { nodes, ..self }
    }
}

macro_rules! common_methods {
    ($config:ty, $level:expr, $setter:ident) => {
        impl $config {
            /// Reads only its own attribute, and is left out where that is absent.
            pub fn independent(update: impl Into<UpdateConfig>) -> Self {
                Self::new(update).reading([]).reading_if_present([Input::own($level)])
            }

            /// Reads exactly these inputs. One that is absent is an error at `init`.
            pub fn reading(mut self, inputs: impl IntoIterator<Item = Input>) -> Self {
                self.stage.reads = inputs.into_iter().collect();
                self.stage.reads_if_present.clear();
                self
            }

            /// Also reads these inputs, where the graph has them.
            pub fn reading_if_present(mut self, inputs: impl IntoIterator<Item = Input>) -> Self {
                self.stage.reads_if_present.extend(inputs);
                self
            }

            /// Chooses what becomes of the output.
            pub fn with_output(mut self, output: Output) -> Self {
                self.stage.output = output;
                self
            }

            /// Builds this block alone. It leaves the other attributes as they are.
            pub fn init(&self, input: Widths, init: &mut Init) -> Result<Block, ModelError> {
                BlockConfig::from(self.clone()).init(input, init)
            }
        }

        impl From<$config> for BlockConfig {
            fn from(config: $config) -> Self {
                Self::new().$setter(config)
            }
        }
    };
}

common_methods!(EdgeBlockConfig, Level::Edges, with_edges);
common_methods!(NodeBlockConfig, Level::Nodes, with_nodes);
common_methods!(GlobalBlockConfig, Level::Globals, with_globals);
