//! Several steps of message passing.

use burn::Tensor;
use burn::module::{Content, Module, ModuleDisplay};
use graphnets_blocks::{Block, BlockConfig, Configured, GraphNetwork, Init, ModelError};
use graphnets_graph::{Graph, Level, Widths};
use graphnets_ops::TiedWeights;
use serde::{Deserialize, Serialize};

/// Describes a [`Core`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CoreConfig {
    blocks: Vec<BlockConfig>,
    /// How often the one block runs, if it is shared.
    shared_steps: Option<usize>,
    input_skip: bool,
}

impl CoreConfig {
    /// One block, run `steps` times with the same weights. It must keep the widths. An attribute
    /// that it writes and the input lacks starts as ones.
    pub fn shared(block: impl Into<BlockConfig>, steps: usize) -> Self {
        Self { shared_steps: Some(steps), ..Self::sequence([block.into()]) }
    }

    /// `steps` blocks of one design, each with its own weights.
    pub fn unshared(block: impl Into<BlockConfig>, steps: usize) -> Self {
        Self::sequence(vec![block.into(); steps])
    }

    /// Different blocks, one after another.
    pub fn sequence(blocks: impl IntoIterator<Item = BlockConfig>) -> Self {
        Self { blocks: blocks.into_iter().collect(), shared_steps: None, input_skip: false }
    }

    /// Lets every step read the core's input beside the current graph.
    pub fn with_input_skip(self, input_skip: bool) -> Self {
        Self { input_skip, ..self }
    }

    /// Builds the core for graphs with these attributes.
    pub fn init(&self, input: Widths, init: &mut Init) -> Result<Core, ModelError> {
        let context = if self.input_skip { input } else { Widths::default() };
        let start = match self.shared_steps {
            Some(_) => self.repeatable_widths(input, context, init)?,
            None => input,
        };
        self.init_from(input, start, context, init)
    }

    /// `given`, and the attributes that the blocks add to it, if a second pass keeps those widths.
    pub(crate) fn repeatable_widths(
        &self,
        given: Widths,
        context: Widths,
        init: &Init,
    ) -> Result<Widths, ModelError> {
        let mut input = given;
        loop {
            let output = self.init_from(input, input, context, &mut init.clone())?.output_widths();
            let filled = Widths::from_fn(|level| input[level].or(output[level]));
            if output == input {
                return Ok(input);
            } else if filled == input {
                return Err(ModelError::NotRepeatable { input, output });
            }
            input = filled;
        }
    }

    pub(crate) fn init_from(
        &self,
        input: Widths,
        start: Widths,
        context: Widths,
        init: &mut Init,
    ) -> Result<Core, ModelError> {
        let (mut blocks, mut widths) = (Vec::new(), start);
        for (number, config) in self.blocks.iter().enumerate() {
            let block = config.init_with_context(widths, context, init);
            let block = block.map_err(|error| error.within(format!("step {}", number + 1)))?;
            widths = block.output_widths();
            blocks.push(block);
        }
        if self.shared_steps.is_some() && blocks.len() != 1 {
            return Err(ModelError::Setting("a shared core has exactly one block".into()));
        }
        Ok(Core { blocks, config: self.clone(), input })
    }
}

/// Blocks that run one after another. Build it with a [`CoreConfig`].
#[derive(Module, Debug)]
#[module(custom_display)]
pub struct Core {
    blocks: Vec<Block>,
    #[module(skip)]
    config: CoreConfig,
    #[module(skip)]
    input: Widths,
}

impl Core {
    /// The number of steps.
    pub fn steps(&self) -> usize {
        self.config.shared_steps.unwrap_or(self.blocks.len())
    }

    /// The same weights, run for another number of steps. Only a shared core can do that.
    pub fn with_steps(mut self, steps: usize) -> Result<Self, ModelError> {
        let Some(shared_steps) = &mut self.config.shared_steps else {
            return Err(ModelError::Setting("only a shared core can change its steps".into()));
        };
        *shared_steps = steps;
        Ok(self)
    }

    /// The blocks: one if the core is shared, and otherwise one for each step.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The widths of the graphs that it gives.
    pub fn output_widths(&self) -> Widths {
        self.blocks.last().map_or(self.input, Block::output_widths)
    }

    /// The graph after each step. They share one tape, so add their losses before `backward`.
    pub fn forward_every_step(&self, graph: &Graph) -> Result<Vec<Graph>, ModelError> {
        let mut outputs = Vec::new();
        self.forward_observed(graph, |_, output| {
            outputs.push(output.clone());
            Ok(())
        })?;
        Ok(outputs)
    }

    /// Shows `observe` each step's number and output, and returns the last output.
    pub(crate) fn forward_observed(
        &self,
        graph: &Graph,
        observe: impl FnMut(usize, &Graph) -> Result<(), ModelError>,
    ) -> Result<Graph, ModelError> {
        ModelError::check_widths("graph", graph.widths(), self.input)?;
        let start = self.fill_absent(graph.clone(), graph, 1.0)?;
        self.run(start, self.config.input_skip.then_some(graph), observe)
    }

    pub(crate) fn run(
        &self,
        mut state: Graph,
        context: Option<&Graph>,
        mut observe: impl FnMut(usize, &Graph) -> Result<(), ModelError>,
    ) -> Result<Graph, ModelError> {
        let mut tied = (self.steps() > self.blocks.len()).then(TiedWeights::default);
        for (step, block) in self.blocks.iter().cycle().take(self.steps()).enumerate() {
            let forward = || block.forward_with(&state, context);
            state = tied.as_mut().map_or_else(forward, |tied| tied.run(forward))?;
            observe(step, &state)?;
        }
        Ok(state)
    }

    /// Gives `state` the attributes that the first block expects, on the device of `like`.
    pub(crate) fn fill_absent(
        &self,
        mut state: Graph,
        like: &Graph,
        value: f32,
    ) -> Result<Graph, ModelError> {
        let expected = self.blocks.first().map(Block::input_widths).unwrap_or_default();
        for level in Level::ALL {
            if let (Some(width), None) = (expected[level], state.widths()[level]) {
                let (_, like) = like
                    .attributes()
                    .iter()
                    .next()
                    .ok_or(ModelError::NothingToRead(like.widths()))?;
                let shape = [state.topology().count(level), width];
                state = state
                    .with(level, Tensor::full(shape, value, (&like.device(), like.dtype())))?;
            }
        }
        Ok(state)
    }
}

impl GraphNetwork for Core {
    fn forward(&self, graph: &Graph) -> Result<Graph, ModelError> {
        self.forward_observed(graph, |_, _| Ok(()))
    }
}

impl Configured for Core {
    type Config = CoreConfig;

    const KIND: &'static str = "core";

    fn recipe(&self) -> (CoreConfig, Widths) {
        (self.config.clone(), self.input)
    }

    fn from_recipe(
        config: &CoreConfig,
        input: Widths,
        init: &mut Init,
    ) -> Result<Self, ModelError> {
        config.init(input, init)
    }
}

impl ModuleDisplay for Core {
    fn custom_content(&self, content: Content) -> Option<Content> {
        let content =
            content.add("steps", &self.steps()).add("input_skip", &self.config.input_skip);
        content.add("blocks", &self.blocks).optional()
    }
}
