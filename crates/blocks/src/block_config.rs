//! The config of the full block, and how its widths follow from its input.

use std::sync::Arc;

use graphnets_graph::Level::{Edges, Globals, Nodes};
use graphnets_graph::{Level, Widths};
use graphnets_ops::within_limits;
use serde::{Deserialize, Serialize};

use crate::aggregate::Aggregator;
use crate::block::Plan;
use crate::stage::Stage;
use crate::stage_config::StageConfig;
use crate::{
    Aggregation, Block, Dropout, EdgeBlockConfig, GlobalBlockConfig, Init, Input, ModelError,
    NodeBlockConfig, Output,
};

/// Describes a [`Block`]. Start from a named model, such as [`full`](Self::full), or from
/// [`new`](Self::new).
///
/// ```
/// # use burn::tensor::Device;
/// # use graphnets_blocks::*;
/// # use graphnets_graph::*;
/// let mlp = MlpConfig::new([16, 16]);
/// let config = BlockConfig::new()
///     .with_edges(EdgeBlockConfig::new(&mlp).reading([Input::Receivers, Input::Senders]))
///     .with_nodes(NodeBlockConfig::new(&mlp).with_received(Aggregation::Max));
///
/// let input = Widths::default().with(Level::Nodes, 3);
/// let block = config.init(input, &mut Init::new(0, &Device::flex()))?;
/// assert_eq!(block.output_widths(), Widths { edges: Some(16), nodes: Some(16), globals: None });
/// # Ok::<(), ModelError>(())
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BlockConfig {
    edges: Option<EdgeBlockConfig>,
    nodes: Option<NodeBlockConfig>,
    globals: Option<GlobalBlockConfig>,
    pub(crate) self_loops: bool,
    dropout: f64,
}

impl BlockConfig {
    /// A block that updates nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the edge block.
    pub fn with_edges(self, edges: EdgeBlockConfig) -> Self {
        Self { edges: Some(edges), ..self }
    }

    /// Sets the node block.
    pub fn with_nodes(self, nodes: NodeBlockConfig) -> Self {
        Self { nodes: Some(nodes), ..self }
    }

    /// Sets the global block.
    pub fn with_globals(self, globals: GlobalBlockConfig) -> Self {
        Self { globals: Some(globals), ..self }
    }

    /// Leaves out the update of one level.
    pub fn without(self, level: Level) -> Self {
        match level {
            Edges => Self { edges: None, ..self },
            Nodes => Self { nodes: None, ..self },
            Globals => Self { globals: None, ..self },
        }
    }

    /// Chooses ρ from edges to their receivers, in the node block that is set.
    pub fn with_aggregation(self, received: Aggregation) -> Self {
        Self { nodes: self.nodes.map(|nodes| nodes.with_received(received)), ..self }
    }

    /// Chooses both ρ to the graph, in the global block that is set.
    pub fn with_pooling(self, pooling: Aggregation) -> Self {
        let pool =
            |globals: GlobalBlockConfig| globals.with_edges(pooling.clone()).with_nodes(pooling);
        Self { globals: self.globals.map(pool), ..self }
    }

    /// Adds each update that is set, but for mere messages, to the attribute that it updates.
    pub fn with_residual(mut self, residual: bool) -> Self {
        let edges = self.edges.iter_mut().map(|edges| &mut edges.stage);
        let nodes = self.nodes.iter_mut().map(|nodes| &mut nodes.stage);
        let globals = self.globals.iter_mut().map(|globals| &mut globals.stage);
        for stage in edges.chain(nodes).chain(globals).filter(|x| x.output != Output::Discard) {
            stage.output = if residual { Output::Residual } else { Output::Replace };
        }
        self
    }

    /// Gives each node that lacks one a loop, with attributes of 0, inside the block. The output
    /// has the topology of the input.
    pub fn with_self_loops(self, self_loops: bool) -> Self {
        Self { self_loops, ..self }
    }

    /// In training, drops this share of the attributes that the block reads, and of its
    /// attention weights, as GCN and GAT do.
    pub fn with_dropout(self, dropout: f64) -> Self {
        Self { dropout, ..self }
    }

    /// Builds the block for graphs with these attributes.
    pub fn init(&self, input: Widths, init: &mut Init) -> Result<Block, ModelError> {
        self.init_with_context(input, Widths::default(), init)
    }

    /// Builds a block that also reads a second graph of the same topology, for
    /// [`Block::forward_with`]. Input skips and recurrence are made of this.
    pub fn init_with_context(
        &self,
        input: Widths,
        context: Widths,
        init: &mut Init,
    ) -> Result<Block, ModelError> {
        within_limits(|| self.build(input, context, init))?
    }

    fn build(&self, input: Widths, context: Widths, init: &mut Init) -> Result<Block, ModelError> {
        let old = Widths::from_fn(|level| {
            context[level].into_iter().chain(input[level]).reduce(|a, b| a + b)
        });
        if let Some((edges, nodes)) = self.edges.as_ref().zip(self.nodes.as_ref()) {
            edges.stage.update.check_aggregation(&nodes.received)?;
        }
        let mut parts = Parts { input, dropout: self.dropout, init };
        let node_stage = self.nodes.as_ref().map(|nodes| &nodes.stage);
        let global_stage = self.globals.as_ref().map(|globals| &globals.stage);
        let width = |aggregator: &Option<Aggregator>| aggregator.as_ref().map(Aggregator::width);

        let offered = [
            (Input::Edges, old.edges),
            (Input::Receivers, old.nodes),
            (Input::Senders, old.nodes),
            (Input::Globals, old.globals),
        ];
        let mut edges = parts.stage(Edges, self.edges.as_ref().map(|x| &x.stage), &offered)?;
        if let Some((stage, config)) = edges.as_mut().zip(self.edges.as_ref()) {
            stage.symmetric = config.symmetric;
        }
        let new_edges = edges.as_ref().map(Stage::width).or(old.edges);

        let of_nodes = self.nodes.as_ref();
        let received =
            parts.pool(Input::Received, of_nodes.map(|x| (&x.stage, &x.received)), new_edges)?;
        let sent = parts.pool(Input::Sent, of_nodes.map(|x| (&x.stage, &x.sent)), new_edges)?;
        let offered = [
            (Input::Received, width(&received)),
            (Input::Sent, width(&sent)),
            (Input::Nodes, old.nodes),
            (Input::Globals, old.globals),
        ];
        let nodes = parts.stage(Nodes, node_stage, &offered)?;
        let new_nodes = nodes.as_ref().map(Stage::width).or(old.nodes);

        let of_globals = self.globals.as_ref();
        let all_edges =
            parts.pool(Input::Edges, of_globals.map(|x| (&x.stage, &x.edges)), new_edges)?;
        let all_nodes =
            parts.pool(Input::Nodes, of_globals.map(|x| (&x.stage, &x.nodes)), new_nodes)?;
        let offered = [
            (Input::Edges, width(&all_edges)),
            (Input::Nodes, width(&all_nodes)),
            (Input::Globals, old.globals),
        ];
        let globals = parts.stage(Globals, global_stage, &offered)?;

        let configured = self.edges.is_some() || self.nodes.is_some() || self.globals.is_some();
        if configured && edges.is_none() && nodes.is_none() && globals.is_none() {
            return Err(ModelError::NothingToRead(old));
        }
        let dropout = Dropout::optional(self.dropout, init)?;
        let plan = Arc::new(Plan { config: self.clone(), input, context });
        Ok(Block { dropout, edges, received, sent, nodes, all_edges, all_nodes, globals, plan })
    }
}

/// Builds the parts of one block.
struct Parts<'a> {
    input: Widths,
    dropout: f64,
    init: &'a mut Init,
}

impl Parts<'_> {
    fn stage(
        &mut self,
        level: Level,
        config: Option<&StageConfig>,
        offered: &[(Input, Option<usize>)],
    ) -> Result<Option<Stage>, ModelError> {
        let Some(config) = config else { return Ok(None) };
        Stage::new(config, level, offered, self.input[level], self.init)
            .map_err(|x| x.in_block(level))
    }

    /// The aggregator for an input, if a stage reads that and there is something to aggregate.
    fn pool(
        &mut self,
        input: Input,
        reader: Option<(&StageConfig, &Aggregation)>,
        width: Option<usize>,
    ) -> Result<Option<Aggregator>, ModelError> {
        let wanted = reader.filter(|(stage, _)| stage.asks_for(input)).zip(width);
        let built =
            wanted.map(|((_, how), width)| Aggregator::new(how, width, self.dropout, self.init));
        built
            .transpose()
            .map_err(|error| error.within(format!("aggregation of `Input::{input:?}`")))
    }
}
