//! The blocks of each kind of model. The default sizes were chosen on validation data.

use graphnets_blocks::{
    Aggregation, BlockConfig, EdgeBlockConfig, Input, MlpConfig, NodeBlockConfig,
};
use graphnets_cores::{CoreConfig, EncodeProcessDecodeConfig};
use graphnets_data::{Encoding, Meaning};
use graphnets_graph::Level;
use graphnets_ops::Activation;

use super::config::{Kind, ModelConfig};
use crate::TrainError;
use crate::table_model::MOST_STEPS;

/// A [`ModelConfig`] with nothing left open.
pub(super) struct Architecture<'a> {
    kind: Kind,
    width: usize,
    steps: usize,
    heads: usize,
    dropout: f64,
    activation: Activation,
    shared: bool,
    aggregation: Aggregation,
    pooling: Aggregation,
    encoding: &'a Encoding,
}

impl<'a> Architecture<'a> {
    pub fn new(
        kind: Kind,
        config: &ModelConfig,
        encoding: &'a Encoding,
        graphs_per_node: f32,
    ) -> Result<Self, TrainError> {
        let (width, steps, dropout, activation) = match kind {
            Kind::Network | Kind::Gin => (32, 3, 0.0, Activation::Silu),
            Kind::Gcn => (64, 2, 0.5, Activation::Relu),
            Kind::Gat => (64, 2, 0.6, Activation::Elu),
            Kind::Sage => (64, 2, 0.5, Activation::Relu),
            Kind::Mlp => (64, 0, 0.5, Activation::Relu),
        };
        // A quantity tends to add up over the nodes, while a class may depend on their mixture too.
        let sum = Aggregation::Sum.scaled(graphs_per_node);
        let pooling = if has_classes(encoding) {
            Aggregation::several([Aggregation::Mean, sum])
        } else {
            sum
        };
        let aggregation = if kind == Kind::Sage { Aggregation::Mean } else { Aggregation::Sum };
        let architecture = Self {
            kind,
            width: config.width.unwrap_or(width),
            steps: config.steps.unwrap_or(steps),
            heads: config.heads.unwrap_or(8),
            dropout: config.dropout.unwrap_or(dropout),
            activation: config.activation.unwrap_or(activation),
            shared: config.shared.unwrap_or(false),
            aggregation: config.aggregation.clone().unwrap_or(aggregation),
            pooling: config.pooling.clone().unwrap_or(pooling),
            encoding,
        };
        let Self { width, steps, heads, .. } = architecture;
        let convolves = matches!(kind, Kind::Gcn | Kind::Gat);
        TrainError::check_rules([
            (width >= 2, "`width` must be 2 or more"),
            (steps <= MOST_STEPS, "`steps` must be 1000 or fewer"),
            (steps > 0 || !convolves, "a GCN or a GAT needs 1 step or more"),
            (steps == 0 || kind != Kind::Mlp, "the kind `mlp` has no `steps`"),
            (
                config.shared != Some(true) || kind == Kind::Network,
                "`shared` needs `kind = \"network\"`",
            ),
            (config.heads.is_none() || kind == Kind::Gat, "`heads` needs `kind = \"gat\"`"),
            (
                kind != Kind::Gat || width.is_multiple_of(heads),
                "`width` must be a multiple of `heads`",
            ),
            (
                config.aggregation.is_none() || !(convolves || kind == Kind::Mlp),
                "`aggregation` needs the kind `network`, `sage` or `gin`",
            ),
        ])?;
        Ok(architecture)
    }

    /// What it is, in words.
    pub fn describe(&self) -> String {
        let name = match self.kind {
            Kind::Network if self.steps > 0 => "graph network",
            Kind::Gcn => "GCN",
            Kind::Gat => "GAT",
            Kind::Sage => "GraphSAGE",
            Kind::Gin => "GIN",
            Kind::Network | Kind::Mlp => return format!("perceptrons of width {}", self.width),
        };
        let plural = if self.steps == 1 { "" } else { "s" };
        format!("{name} of width {} with {} step{plural}", self.width, self.steps)
    }

    pub fn network(&self) -> EncodeProcessDecodeConfig {
        let hidden = self.mlp(self.width).with_layer_norm(true);
        let layer =
            MlpConfig::new([self.width]).with_activation(self.activation).with_activate_last(true);
        let of_nodes = |mlp: &MlpConfig| BlockConfig::from(NodeBlockConfig::independent(mlp));
        let (encoder, block) = match self.kind {
            Kind::Network if self.steps == 0 && !self.reads_own_edges() => {
                (BlockConfig::independent(&hidden).without(Level::Edges), BlockConfig::new())
            }
            Kind::Network => {
                let block = BlockConfig::full(&hidden).without(Level::Globals).with_residual(true);
                (
                    BlockConfig::independent(&hidden),
                    block.with_aggregation(self.aggregation.clone()),
                )
            }
            Kind::Gin => {
                let block = BlockConfig::gin(hidden.clone()).with_residual(true);
                (of_nodes(&hidden), block.with_aggregation(self.aggregation.clone()))
            }
            Kind::Sage => {
                let block =
                    BlockConfig::graph_sage(&layer).with_aggregation(self.aggregation.clone());
                (of_nodes(&layer).with_dropout(self.dropout), block.with_dropout(self.dropout))
            }
            Kind::Mlp => (of_nodes(&layer).with_dropout(self.dropout), BlockConfig::new()),
            Kind::Gcn | Kind::Gat => (
                BlockConfig::new(),
                self.convolution(self.heads, self.width, Some(self.activation)),
            ),
        };
        let width = self.encoding.output_width();
        let classifies_nodes = self.encoding.level() == Level::Nodes && has_classes(self.encoding);
        let (steps, decoder) = match self.kind {
            // With few labels, the fewer weights the better.
            Kind::Gcn | Kind::Gat if classifies_nodes => {
                (self.steps - 1, self.convolution(1, width, None))
            }
            Kind::Mlp | Kind::Sage if classifies_nodes => {
                (self.steps, of_nodes(&MlpConfig::new([width])).with_dropout(self.dropout))
            }
            _ => (self.steps, self.head()),
        };
        let core = if self.shared {
            CoreConfig::shared(block, steps)
        } else {
            CoreConfig::unshared(block, steps)
        };
        EncodeProcessDecodeConfig::new(encoder, core, decoder)
    }

    fn reads_own_edges(&self) -> bool {
        self.encoding.level() == Level::Edges && !self.encoding.is_for_links()
    }

    fn mlp(&self, output: usize) -> MlpConfig {
        let dropout =
            if matches!(self.kind, Kind::Network | Kind::Gin) { self.dropout } else { 0.0 };
        MlpConfig::new([self.width, output]).with_activation(self.activation).with_dropout(dropout)
    }

    fn convolution(
        &self,
        heads: usize,
        width: usize,
        activation: Option<Activation>,
    ) -> BlockConfig {
        let block = match self.kind {
            Kind::Gat => BlockConfig::gat(heads, width / heads, activation),
            _ => BlockConfig::gcn(width, activation),
        };
        block.with_dropout(self.dropout)
    }

    fn head(&self) -> BlockConfig {
        let (head, encoding) = (self.mlp(self.encoding.output_width()), self.encoding);
        match encoding.level() {
            // Either end of an undirected pair may be named first, and the answer must not change.
            Level::Edges if encoding.is_for_links() && !encoding.is_directed() => {
                EdgeBlockConfig::new(head).reading([Input::Edges]).into()
            }
            Level::Edges => EdgeBlockConfig::new(head).into(),
            Level::Nodes => {
                NodeBlockConfig::independent(head).reading_if_present([Input::Globals]).into()
            }
            Level::Globals => BlockConfig::readout(head, self.pooling.clone()),
        }
    }
}

fn has_classes(encoding: &Encoding) -> bool {
    encoding.targets().iter().any(|(_, meaning)| matches!(meaning, Meaning::Classes(_)))
}
