//! An encoder, a core and a decoder.

use burn::module::{Content, Module, ModuleDisplay};
use graphnets_blocks::{Block, BlockConfig, Configured, GraphNetwork, Init, ModelError};
use graphnets_graph::{Graph, Widths};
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
}

impl EncodeProcessDecodeConfig {
    /// decoder(core(encoder(graph))). Each part takes its widths from the one before.
    pub fn new(
        encoder: impl Into<BlockConfig>,
        core: CoreConfig,
        decoder: impl Into<BlockConfig>,
    ) -> Self {
        Self { encoder: encoder.into(), core, decoder: decoder.into(), supervised_steps: 1 }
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
        let decoder = self.decoder.init(core.output_widths(), init);
        let decoder = decoder.map_err(|error| error.within("decoder"))?;
        for block in core.blocks().iter().rev().take(self.supervised_steps) {
            let (found, expected) = (block.output_widths(), decoder.input_widths());
            ModelError::check_widths("output of a supervised step", found, expected)
                .map_err(|error| error.within("decoder"))?;
        }
        Ok(EncodeProcessDecode { encoder, core, decoder, supervised_steps: self.supervised_steps })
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
}

impl Configured for EncodeProcessDecode {
    type Config = EncodeProcessDecodeConfig;

    const KIND: &'static str = "encode_process_decode";

    fn recipe(&self) -> (Self::Config, Widths) {
        let ((encoder, _), input) = self.encoder.recipe();
        let (core, ((decoder, _), _)) = (self.core.recipe().0, self.decoder.recipe());
        let config = EncodeProcessDecodeConfig::new(encoder, core, decoder);
        (config.with_supervised_steps(self.supervised_steps), input)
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
