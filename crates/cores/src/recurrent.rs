//! A core that carries a hidden graph through a sequence of input graphs.

use burn::module::Module;
use graphnets_blocks::{Configured, Init, ModelError};
use graphnets_graph::{Graph, Widths};
use serde::{Deserialize, Serialize};

use crate::{Core, CoreConfig};

/// Describes a [`Recurrent`] core.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecurrentConfig {
    core: CoreConfig,
}

impl RecurrentConfig {
    /// At each time, `core` updates the hidden graph, and all its steps read that time's input.
    /// The hidden graph has the attributes that the core writes.
    pub fn new(core: CoreConfig) -> Self {
        Self { core: core.with_input_skip(true) }
    }

    /// Builds the core for input graphs with these attributes.
    pub fn init(&self, input: Widths, init: &mut Init) -> Result<Recurrent, ModelError> {
        let hidden = self.core.repeatable_widths(Widths::default(), input, init)?;
        Ok(Recurrent { core: self.core.init_from(input, hidden, input, init)? })
    }
}

/// hiddenₜ = core(inputₜ, hiddenₜ₋₁), as in figure 6c of Battaglia et al. (2018). Build it with
/// a [`RecurrentConfig`].
#[derive(Module, Debug)]
pub struct Recurrent {
    core: Core,
}

impl Recurrent {
    /// The next hidden graph. Without an earlier one, it starts from zeros. Both graphs need the
    /// same topology.
    pub fn step(&self, input: &Graph, hidden: Option<&Graph>) -> Result<Graph, ModelError> {
        let hidden = match hidden {
            Some(hidden) => hidden.clone(),
            None => self.core.fill_absent(input.topology().clone().into(), input, 0.0)?,
        };
        self.core.run(hidden, Some(input), |_, _| Ok(()))
    }

    /// The hidden graph after each input, starting from zeros.
    pub fn unroll(&self, inputs: &[Graph]) -> Result<Vec<Graph>, ModelError> {
        let mut hidden = Vec::with_capacity(inputs.len());
        for input in inputs {
            hidden.push(self.step(input, hidden.last())?);
        }
        Ok(hidden)
    }

    /// The widths of the hidden graph.
    pub fn hidden_widths(&self) -> Widths {
        self.core.output_widths()
    }
}

impl Configured for Recurrent {
    type Config = RecurrentConfig;

    const KIND: &'static str = "recurrent";

    fn recipe(&self) -> (RecurrentConfig, Widths) {
        let (core, input) = self.core.recipe();
        (RecurrentConfig { core }, input)
    }

    fn from_recipe(
        config: &RecurrentConfig,
        input: Widths,
        init: &mut Init,
    ) -> Result<Self, ModelError> {
        config.init(input, init)
    }
}
