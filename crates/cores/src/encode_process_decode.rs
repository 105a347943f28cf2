//! An encoder, a core and a decoder.

use burn::module::{Content, Module, ModuleDisplay};
use graphnets_blocks::{Block, BlockConfig, Configured, GraphNetwork, Init, ModelError};
use graphnets_graph::{Graph, GraphError, Level, Widths};
use graphnets_ops::{Part, gather};
use serde::{Deserialize, Serialize};

use crate::{Core, CoreConfig};

/// Describes an [`EncodeProcessDecode`] model.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EncodeProcessDecodeConfig {
    encoder: BlockConfig,
    core: CoreConfig,
    decoder: BlockConfig,
    supervised_steps: usize,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pair_width: Option<usize>,
}

impl EncodeProcessDecodeConfig {
    /// decoder(core(encoder(graph))). Each part takes its widths from the one before.
    pub fn new(
        encoder: impl Into<BlockConfig>,
        core: CoreConfig,
        decoder: impl Into<BlockConfig>,
    ) -> Self {
        let (encoder, decoder) = (encoder.into(), decoder.into());
        Self { encoder, core, decoder, supervised_steps: 1, pair_width: None }
    }

    /// Makes a model for [`forward_pairs`](GraphNetwork::forward_pairs) alone. Its decoder reads the
    /// pairs as edges: their attributes of this width, which may be 0, and then the product of their
    /// two latent nodes.
    pub fn with_pairs(self, width: usize) -> Self {
        Self { pair_width: Some(width), ..self }
    }

    /// Averages the training loss over the decoded outputs of this many last steps, and not just
    /// the last. That teaches a shared core to hold its answer when it runs for longer.
    pub fn with_supervised_steps(self, supervised_steps: usize) -> Self {
        Self { supervised_steps, ..self }
    }

    /// Builds the model for graphs with these attributes.
    pub fn init(&self, input: Widths, init: &mut Init) -> Result<EncodeProcessDecode, ModelError> {
        if self.supervised_steps == 0 {
            return Err(ModelError::Setting("at least the last step must be supervised".into()));
        }
        let encoder = self.encoder.init(input, init).map_err(|error| error.within("encoder"))?;
        let core =
            self.core.init(encoder.output_widths(), init).map_err(|error| error.within("core"))?;
        let latent = core.output_widths();
        let read = match (self.pair_width, latent.nodes) {
            (None, _) => latent,
            (Some(width), Some(nodes)) => Widths {
                edges: Some(width.saturating_add(nodes)),
                nodes: Some(nodes),
                globals: None,
            },
            (Some(_), None) => return Err(GraphError::Absent(Level::Nodes).into()),
        };
        let decoder = self.decoder.init(read, init).map_err(|error| error.within("decoder"))?;
        for block in core.blocks().iter().rev().take(self.supervised_steps) {
            ModelError::check_widths("output of a supervised step", block.output_widths(), latent)
                .map_err(|error| error.within("decoder"))?;
        }
        let Self { supervised_steps, pair_width, .. } = *self;
        Ok(EncodeProcessDecode { encoder, core, decoder, supervised_steps, pair_width })
    }
}

/// The model of figure 6b of Battaglia et al. (2018). Build it with an
/// [`EncodeProcessDecodeConfig`].
#[derive(Module, Debug)]
#[module(custom_display)]
pub struct EncodeProcessDecode {
    encoder: Block,
    core: Core,
    decoder: Block,
    supervised_steps: usize,
    #[module(skip)]
    pair_width: Option<usize>,
}

impl EncodeProcessDecode {
    /// The same weights, with the core run for another number of steps. It must be shared.
    pub fn with_steps(self, steps: usize) -> Result<Self, ModelError> {
        Ok(Self { core: self.core.with_steps(steps)?, ..self })
    }

    /// The decoded output of each step.
    pub fn forward_every_step(&self, graph: &Graph) -> Result<Vec<Graph>, ModelError> {
        self.decode_last(self.core.steps(), graph)
    }

    /// The graph before the decoder.
    pub fn embed(&self, graph: &Graph) -> Result<Graph, ModelError> {
        self.core.forward(&self.encoder.forward(graph)?)
    }

    /// The core.
    pub fn core(&self) -> &Core {
        &self.core
    }

    /// The widths of the graphs that it gives.
    pub fn output_widths(&self) -> Widths {
        self.decoder.output_widths()
    }

    fn decode_last(&self, count: usize, graph: &Graph) -> Result<Vec<Graph>, ModelError> {
        let (first, mut outputs) = (self.core.steps().saturating_sub(count), Vec::new());
        self.core.forward_observed(&self.encoder.forward(graph)?, |step, latent| {
            if step >= first {
                outputs.push(self.decoder.forward(latent)?);
            }
            Ok(())
        })?;
        Ok(outputs)
    }
}

impl GraphNetwork for EncodeProcessDecode {
    fn forward(&self, graph: &Graph) -> Result<Graph, ModelError> {
        self.decoder.forward(&self.embed(graph)?)
    }

    fn forward_supervised(&self, graph: &Graph) -> Result<Vec<Graph>, ModelError> {
        match self.core.steps() {
            0 => Ok(vec![self.forward(graph)?]),
            _ => self.decode_last(self.supervised_steps, graph),
        }
    }

    fn forward_pairs(&self, graph: &Graph, pairs: &Graph) -> Result<Graph, ModelError> {
        if self.pair_width.is_none() {
            return Err(ModelError::Setting(
                "a model of pairs needs `with_pairs` in its config".into(),
            ));
        }
        let asked = Graph::new(pairs.topology().clone()).with_nodes(self.embed(graph)?.nodes()?)?;
        let (nodes, topology) = (asked.nodes()?, asked.topology());
        let product =
            gather(nodes.clone(), topology.senders()) * gather(nodes, topology.receivers());
        let parts: Vec<Part> = pairs.edges().into_iter().chain([product]).map(Part::from).collect();
        self.decoder.forward(&asked.with_edges(Part::concat(&parts))?)
    }
}

impl Configured for EncodeProcessDecode {
    type Config = EncodeProcessDecodeConfig;

    const KIND: &'static str = "encode_process_decode";

    fn recipe(&self) -> (Self::Config, Widths) {
        let ((encoder, _), input) = self.encoder.recipe();
        let (core, ((decoder, _), _)) = (self.core.recipe().0, self.decoder.recipe());
        let Self { supervised_steps, pair_width, .. } = *self;
        (EncodeProcessDecodeConfig { encoder, core, decoder, supervised_steps, pair_width }, input)
    }

    fn from_recipe(
        config: &Self::Config,
        input: Widths,
        init: &mut Init,
    ) -> Result<Self, ModelError> {
        config.init(input, init)
    }
}

impl ModuleDisplay for EncodeProcessDecode {
    fn custom_content(&self, content: Content) -> Option<Content> {
        let content = content.add("encoder", &self.encoder).add("core", &self.core);
        content.add("decoder", &self.decoder).optional()
    }
}
