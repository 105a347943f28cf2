//! The full block: Algorithm 1 of Battaglia et al. (2018).

use std::sync::Arc;

use burn::Tensor;
use burn::module::{Content, Module, ModuleDisplay};
use graphnets_graph::Level::{Edges, Globals, Nodes};
use graphnets_graph::{ByLevel, Graph, Level, Widths};
use graphnets_ops::{Index, within_limits};

use crate::aggregate::Aggregator;
use crate::stage::{Pool, Stage, aggregate};
use crate::{BlockConfig, Columns, Configured, Dropout, GraphNetwork, Init, Input, ModelError};

/// A graph-network block. Build it with a [`BlockConfig`].
///
/// ```text
/// e′ₖ = φᵉ(eₖ, v_receiver, v_sender, u)      ē′ᵢ = ρᵉ→ᵛ(edges that node i receives)
/// v′ᵢ = φᵛ(ē′ᵢ, vᵢ, u)                       ē′  = ρᵉ→ᵘ(all edges)
/// u′  = φᵘ(ē′, v̄′, u)                        v̄′  = ρᵛ→ᵘ(all nodes)
/// ```
///
/// Where a φ is left out, its attribute passes through, and is aggregated as it is.
#[derive(Module, Debug)]
#[module(custom_display)]
pub struct Block {
    pub(crate) dropout: Option<Dropout>,
    pub(crate) edges: Option<Stage>,
    pub(crate) received: Option<Aggregator>,
    pub(crate) sent: Option<Aggregator>,
    pub(crate) nodes: Option<Stage>,
    pub(crate) all_edges: Option<Aggregator>,
    pub(crate) all_nodes: Option<Aggregator>,
    pub(crate) globals: Option<Stage>,
    #[module(skip)]
    pub(crate) plan: Arc<Plan>,
}

/// What a block was built from.
#[derive(Debug)]
pub(crate) struct Plan {
    pub config: BlockConfig,
    pub input: Widths,
    pub context: Widths,
}

impl Block {
    fn algorithm_1(&self, graph: &Graph, context: Option<&Graph>) -> Result<Graph, ModelError> {
        let topology = graph.topology();
        let (receivers, senders) = (topology.receivers(), topology.senders());
        let (edge_graphs, node_graphs) = (topology.edge_graphs(), topology.node_graphs());
        let old = self.read(graph, context);
        let broadcast = |level, index: &Index| old[level].as_ref().map(|x| x.gathered(index));
        let mut pass = Pass { old: &old, graph, new: ByLevel::default() };

        let [received, sent, all_edges] = pass.update(
            (Edges, &self.edges),
            [
                (Input::Edges, old.edges.clone()),
                (Input::Receivers, broadcast(Nodes, receivers)),
                (Input::Senders, broadcast(Nodes, senders)),
                (Input::Globals, broadcast(Globals, edge_graphs)),
            ],
            [(&self.received, receivers), (&self.sent, senders), (&self.all_edges, edge_graphs)],
        )?;
        let [all_nodes] = pass.update(
            (Nodes, &self.nodes),
            [
                (Input::Received, received),
                (Input::Sent, sent),
                (Input::Nodes, old.nodes.clone()),
                (Input::Globals, broadcast(Globals, node_graphs)),
            ],
            [(&self.all_nodes, node_graphs)],
        )?;
        let [] = pass.update(
            (Globals, &self.globals),
            [
                (Input::Edges, all_edges),
                (Input::Nodes, all_nodes),
                (Input::Globals, old.globals.clone()),
            ],
            [],
        )?;
        pass.finish()
    }

    /// Each attribute as the update functions see it: the context's, and then the graph's.
    fn read(&self, graph: &Graph, context: Option<&Graph>) -> ByLevel<Columns> {
        ByLevel::from_fn(|level| {
            let attributes = context.into_iter().chain([graph]).filter_map(|x| x.get(level).ok());
            Columns::new(attributes.map(|attribute| match &self.dropout {
                Some(dropout) => dropout.forward(attribute).into(),
                None => attribute.into(),
            }))
        })
    }

    /// Runs a block from [`BlockConfig::init_with_context`]. It reads each attribute of `context`
    /// just before that of `graph`, and updates only `graph`.
    pub fn forward_with(
        &self,
        graph: &Graph,
        context: Option<&Graph>,
    ) -> Result<Graph, ModelError> {
        let Plan { config, input, context: context_widths } = &*self.plan;
        ModelError::check_widths("graph", graph.widths(), *input)?;
        let found = context.map(Graph::widths).unwrap_or_default();
        ModelError::check_widths("context", found, *context_widths)?;
        if context.is_some_and(|context| context.topology() != graph.topology()) {
            return Err(ModelError::DifferentTopologies);
        }
        if !config.self_loops {
            return within_limits(|| self.algorithm_1(graph, context))?;
        }
        let context = context.map(Graph::with_self_loops).transpose()?;
        let looped = graph.with_self_loops()?;
        let looped = within_limits(|| self.algorithm_1(&looped, context.as_ref()))??;
        let mut output = graph.clone();
        for level in Level::ALL.into_iter().filter(|&level| self.writes(level).is_some()) {
            output =
                output.with(level, looped.get(level)?.slice(0..graph.topology().count(level)))?;
        }
        Ok(output)
    }

    /// The width of the attribute that the block writes at this level, if it does.
    fn writes(&self, level: Level) -> Option<usize> {
        let stage = match level {
            Edges => &self.edges,
            Nodes => &self.nodes,
            Globals => &self.globals,
        };
        stage.as_ref().filter(|stage| stage.keeps_output()).map(Stage::width)
    }

    /// The widths of the graphs that it takes.
    pub fn input_widths(&self) -> Widths {
        self.plan.input
    }

    /// The widths of the graphs that it gives.
    pub fn output_widths(&self) -> Widths {
        Widths::from_fn(|level| self.writes(level).or(self.plan.input[level]))
    }
}

/// One run of a block.
struct Pass<'a> {
    old: &'a ByLevel<Columns>,
    graph: &'a Graph,
    new: ByLevel<Tensor<2>>,
}

impl Pass<'_> {
    /// Updates one level, and returns the aggregates that later levels read.
    fn update<const N: usize>(
        &mut self,
        (level, stage): (Level, &Option<Stage>),
        offered: impl IntoIterator<Item = (Input, Option<Columns>)>,
        pools: [Pool; N],
    ) -> Result<[Option<Columns>; N], ModelError> {
        let Some(stage) = stage else { return aggregate(self.old[level].as_ref(), pools) };
        let (rows, aggregates) = stage
            .forward(self.graph, level, offered, pools)
            .map_err(|error| error.in_block(level))?;
        self.new[level] = rows;
        Ok(aggregates)
    }

    fn finish(mut self) -> Result<Graph, ModelError> {
        let mut output = Graph::new(self.graph.topology().clone());
        for level in Level::ALL {
            if let Some(attribute) = self.new[level].take().or_else(|| self.graph.get(level).ok()) {
                output = output.with(level, attribute)?;
            }
        }
        Ok(output)
    }
}

impl GraphNetwork for Block {
    fn forward(&self, graph: &Graph) -> Result<Graph, ModelError> {
        self.forward_with(graph, None)
    }
}

impl Configured for Block {
    /// The block's config, and the widths of its context.
    type Config = (BlockConfig, Widths);

    const KIND: &'static str = "block";

    fn recipe(&self) -> (Self::Config, Widths) {
        ((self.plan.config.clone(), self.plan.context), self.plan.input)
    }

    fn from_recipe(
        config: &Self::Config,
        input: Widths,
        init: &mut Init,
    ) -> Result<Self, ModelError> {
        config.0.init_with_context(input, config.1, init)
    }
}

impl ModuleDisplay for Block {
    fn custom_content(&self, content: Content) -> Option<Content> {
        let widths = format_args!("{} -> {}", self.input_widths(), self.output_widths());
        let mut content = content.add_debug_attribute("widths", &widths);
        for (name, stage) in
            [("edges", &self.edges), ("nodes", &self.nodes), ("globals", &self.globals)]
        {
            if let Some(stage) = stage {
                content = content.add(name, stage);
            }
        }
        content.optional()
    }
}
