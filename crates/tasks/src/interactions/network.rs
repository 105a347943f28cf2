//! An encoder that guesses the links, and a decoder that must explain the motion with them alone.

use burn::Tensor;
use burn::module::Module;
use graphnets_blocks::{
    Block, BlockConfig, EdgeBlockConfig, GraphNetwork, Init, Mlp, MlpConfig, ModelError,
    UpdateConfig,
};
use graphnets_graph::{Graph, GraphError, Level, Topology, Widths};
use graphnets_ops::{Activation, Index, Part, Reduction, gather, reduce, weighted_sum};

use super::KICK;

const WIDTH: usize = 32;

/// Neural relational inference. It takes [`Trajectories::graph`](super::Trajectories::graph), and
/// gives each edge two logits, for no link and for a link, and each node its changes of velocity.
///
/// The blocks work on one graph for each frame. The decoder weights a pair's messages by the chance
/// of its link, where the paper draws the link. A pair without one sends nothing, so the two classes
/// cannot swap their meanings.
#[derive(Module, Debug)]
pub struct RelationalInference {
    ways: Block,
    rounds: Vec<Block>,
    evidence: Block,
    verdict: Mlp,
    force: Block,
}

impl RelationalInference {
    /// A model with new weights.
    pub fn new(init: &mut Init) -> Result<Self, ModelError> {
        let widths =
            |edges, nodes| Widths { edges: Some(edges), nodes: Some(nodes), globals: None };
        let mlp = MlpConfig::new([WIDTH, WIDTH]).with_layer_norm(true);
        let (round, later) =
            (BlockConfig::interaction_network(&mlp, &mlp), widths(2 + WIDTH, 4 + WIDTH));
        Ok(Self {
            ways: EdgeBlockConfig::new(UpdateConfig::Difference)
                .init(Widths::default().with(Level::Nodes, 2), init)?,
            rounds: vec![round.init(widths(2, 4), init)?, round.init(later, init)?],
            evidence: EdgeBlockConfig::new(mlp).init(later, init)?,
            force: EdgeBlockConfig::new(MlpConfig::new([WIDTH, 2])).init(widths(2, 2), init)?,
            verdict: MlpConfig::new([WIDTH, 1]).init(WIDTH, init)?,
        })
    }

    /// The log odds of each link. After each round, the edges of a pair hear their mean over all frames.
    fn encode(&self, frames: &Graph, pairs: &Index) -> Result<Tensor<2>, ModelError> {
        let over_time =
            |output: &Graph| output.edges().map(|edges| reduce(edges, pairs, Reduction::Mean));
        let mut state = frames.clone();
        for round in &self.rounds {
            let output = round.forward(&state)?;
            let edges = [frames.edges()?.into(), Part::gathered(over_time(&output)?, pairs)];
            let nodes = [frames.nodes()?.into(), output.nodes()?.into()];
            state = state.with_edges(Part::concat(&edges))?.with_nodes(Part::concat(&nodes))?;
        }
        Ok(self.verdict.apply(over_time(&self.evidence.forward(&state)?)?))
    }
}

impl GraphNetwork for RelationalInference {
    fn forward(&self, graph: &Graph) -> Result<Graph, ModelError> {
        let (topology, nodes) = (graph.topology(), graph.nodes()?);
        let [count, width] = nodes.dims();
        if width % 4 != 0 || width < 8 {
            return Err(ModelError::Setting(
                "nodes need (x, y, vx, vy) for two frames or more".into(),
            ));
        }
        let steps = width / 4 - 1;
        let by_frame = nodes.reshape([count, steps + 1, 4]).swap_dims(0, 1);
        let two_columns = |frame, column| {
            by_frame
                .clone()
                .narrow(0, frame, steps)
                .narrow(2, column, 2)
                .reshape([steps * count, 2])
        };
        let (positions, velocities) = (two_columns(0, 0), two_columns(0, 2));
        let changes = (two_columns(1, 2) - velocities.clone()) / KICK;

        let frames = Graph::new(Topology::batch(std::iter::repeat_n(topology, steps))?);
        let frames = self.ways.forward(&frames.with_nodes(positions)?)?;
        let links = topology.undirected_edges()?;
        let pairs =
            Index::new(links.ids().repeat(steps), links.segments()).map_err(GraphError::from)?;
        let motion = Part::concat(&[velocities.clone().into(), changes.into()]);
        let log_odds = self.encode(&frames.clone().with_nodes(motion)?, &pairs)?;

        let forces = self.force.forward(&frames.with_nodes(velocities)?)?;
        let chances = gather(Activation::Sigmoid.apply(log_odds.clone()), &pairs);
        let kicks = weighted_sum(forces.edges()?, chances, forces.topology().receivers());
        let kicks = kicks.reshape([steps, count, 2]).swap_dims(0, 1).reshape([count, 2 * steps]);
        let logits = Part::concat(&[log_odds.zeros_like().into(), log_odds.into()]);
        Ok(graph.clone().with_nodes(kicks)?.with_edges(gather(logits, links))?)
    }
}
