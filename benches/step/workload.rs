//! The benchmark model and its synthetic inputs, as `docs/performance.md` defines them.

use std::collections::HashMap;
use std::error::Error;

use graphnets::prelude::*;
use rand::seq::SliceRandom;
use rand_distr::StandardNormal;
use serde::Deserialize;

const NAMED: &str = include_str!("../peers/workloads.json");

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Workload {
    pub graphs: usize,
    pub nodes: usize,
    pub edges: usize,
    width: Option<usize>,
    /// Of the edges, nodes and globals, in place of one width for all.
    widths: Option<[usize; 3]>,
    steps: usize,
    shared: bool,
    pub globals: bool,
    topology: Shape,
    layers: Option<usize>,
    #[serde(default)]
    activation: Activation,
    #[serde(default)]
    aggregate: Aggregation,
    /// The keys from here on make our task harder, and the peers ignore them.
    #[serde(default)]
    shuffled: bool,
    /// Cycles through this many batches of different sizes, of the given size on average.
    batches: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    Complete,
    Random,
    Local,
    Hub,
}

impl Workload {
    pub fn names() -> Vec<String> {
        let named: serde_json::Map<_, _> = serde_json::from_str(NAMED).expect("the file is JSON");
        named.keys().cloned().collect()
    }

    pub fn parse(text: &str) -> Result<Self, Box<dyn Error>> {
        let mut named: HashMap<String, Self> = serde_json::from_str(NAMED)?;
        let unknown =
            |error| format!("a workload is one of {:?}, or JSON ({error})", Self::names());
        let workload =
            named.remove(text).map_or_else(|| serde_json::from_str(text).map_err(unknown), Ok)?;
        let widths = workload.widths.or(workload.width.map(|width| [width; 3]));
        Ok(Self { widths: Some(widths.ok_or("a workload needs `width` or `widths`")?), ..workload })
    }

    /// 0 for absent globals.
    fn width(&self, level: Level) -> usize {
        let present = self.globals || level != Level::Globals;
        self.widths.filter(|_| present).map_or(0, |widths| widths[level as usize])
    }

    pub fn core(&self) -> CoreConfig {
        let mlp = |level| {
            let mlp = MlpConfig::new(vec![self.width(level); self.layers.unwrap_or(3)]);
            mlp.with_activation(self.activation).with_layer_norm(true)
        };
        let mut block = BlockConfig::from(EdgeBlockConfig::new(mlp(Level::Edges)))
            .with_nodes(NodeBlockConfig::new(mlp(Level::Nodes)));
        if self.globals {
            block = block.with_globals(GlobalBlockConfig::new(mlp(Level::Globals)));
        }
        let block = block.with_aggregation(self.aggregate.clone()).with_residual(true);
        if self.shared {
            CoreConfig::shared(block, self.steps)
        } else {
            CoreConfig::unshared(block, self.steps)
        }
    }

    /// The multiply-adds of one forward pass, with tables multiplied before they are gathered.
    pub fn multiply_adds(&self) -> usize {
        let ([e, v, u], layers) = (Level::ALL.map(|x| self.width(x)), self.layers.unwrap_or(3));
        let of_edges = self.edges * layers * e * e;
        let of_nodes = self.nodes * v * (3 * e + layers * v);
        (of_edges + of_nodes + u * (2 * (e + v) + layers * u)) * self.graphs * self.steps
    }

    pub fn inputs(&self, device: &Device) -> Result<Vec<Graph>, GraphError> {
        let (mut generator, count) = (Generator::seed_from_u64(0), self.batches.unwrap_or(1));
        let batch = |number: usize| {
            let scaled = |size: usize| size * (3 * count + 2 * number + 1) / (4 * count);
            let sized =
                Self { nodes: scaled(self.nodes), edges: scaled(self.edges), ..self.clone() };
            sized.input(&mut generator, device)
        };
        (0..count).map(batch).collect()
    }

    fn input(&self, generator: &mut Generator, device: &Device) -> Result<Graph, GraphError> {
        let parts: Result<Vec<_>, _> =
            (0..self.graphs).map(|_| self.one_graph(generator)).collect();
        let mut graph = Graph::new(Topology::batch(&parts?)?);
        for level in Level::ALL.into_iter().filter(|&level| self.globals || level != Level::Globals)
        {
            let (rows, width) = (graph.topology().count(level), self.width(level));
            let values: Vec<f32> =
                (0..rows * width).map(|_| generator.sample(StandardNormal)).collect();
            graph = graph
                .with(level, Tensor::from_data(TensorData::new(values, [rows, width]), device))?;
        }
        Ok(graph)
    }

    fn one_graph(&self, generator: &mut Generator) -> Result<Topology, GraphError> {
        if self.topology == Shape::Complete {
            return Topology::complete(self.nodes);
        }
        let nodes = self.nodes as i32;
        let mut receivers: Vec<i32> =
            (0..self.edges).map(|_| generator.random_range(0..nodes)).collect();
        receivers.sort_unstable();
        if self.topology == Shape::Hub {
            receivers[..self.edges / 2].fill(0);
        }
        if self.shuffled {
            receivers.shuffle(generator);
        }
        let reach = if self.topology == Shape::Local { 50 } else { nodes };
        let edge = |receiver: i32| {
            let sender = (receiver + generator.random_range(-reach..reach)).rem_euclid(nodes);
            (sender as usize, receiver as usize)
        };
        Topology::new(self.nodes, receivers.into_iter().map(edge))
    }
}
