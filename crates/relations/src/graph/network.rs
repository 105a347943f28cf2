//! The network that scores pairs.

use burn::Tensor;
use burn::module::{Module, Param};
use burn::nn::Linear;
use burn::tensor::TensorData;
use graphnets_blocks::{
    BlockConfig, Dropout, EdgeBlockConfig, GraphNetwork, Init, MlpConfig, ModelError,
    NodeBlockConfig, Output,
};
use graphnets_cores::{Core, CoreConfig};
use graphnets_graph::{Graph, GraphError, Topology, Widths};
use graphnets_ops::{Activation, Index, activated_linear, gather, linear};
use serde::{Deserialize, Serialize};

/// The shape of a [`Network`]. All weights bear one penalty, and a factor on some loosens it for those.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Design {
    pub reads: Reads,
    pub scorer: Scorer,
    pub relations: usize,
    pub width: usize,
    pub dropout: f64,
    /// The factor on the relevance of features.
    pub relevance: f64,
    /// The factor on the linear scores.
    pub skip: f64,
    /// The factor on the scores of the pair graphs.
    pub gain: f64,
    /// The bound on the initial weights of those scores.
    pub first_readout: f32,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reads {
    /// This many features.
    Features(usize),
    /// A learned vector for each of this many entities.
    Embeddings(usize),
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Scorer {
    /// Pair graphs, with opposite logits for the two orders of a pair.
    Comparison,
    /// Pair graphs, with any logits.
    Free,
    /// The sum of first × relation × second.
    DistMult,
}

/// Its input is a graph of questions: a node for each entity, and an edge from the first entity of
/// each pair to the second, with the relation one-hot. It gives each edge the logits of "no" and
/// "yes". Entities are encoded once, however many pairs they are in.
#[derive(Module, Debug)]
pub(crate) struct Network {
    encoder: Option<Encoder>,
    embeddings: Option<Param<Tensor<2>>>,
    relations: Param<Tensor<2>>,
    pair_graphs: Option<PairGraphs>,
    dropout: Dropout,
}

#[derive(Module, Debug)]
struct Encoder {
    /// A factor on each feature, which lets a few features matter much more than the rest.
    relevance: Param<Tensor<2>>,
    relevance_gain: f64,
    skip_gain: f64,
    hidden: Linear,
    output: Linear,
    /// For comparisons, a linear score in each relation. With few pairs it does most of the work.
    skip: Option<Param<Tensor<2>>>,
}

#[derive(Module, Debug)]
struct PairGraphs {
    core: Core,
    /// A score for each node. Without antisymmetry, there is one for each role.
    readout: Param<Tensor<2>>,
    gain: f64,
}

impl Design {
    pub fn init(&self, init: &mut Init) -> Result<Network, ModelError> {
        let Self { relations, width, scorer, .. } = *self;
        let (mut encoder, mut embeddings, mut pair_graphs) = (None, None, None);
        match self.reads {
            Reads::Embeddings(count) => embeddings = Some(init.uniform([count, width], 0.5)),
            Reads::Features(count) => {
                let hidden = 2 * width;
                encoder = Some(Encoder {
                    relevance: init.constant([count, 1], 0.0),
                    relevance_gain: self.relevance,
                    skip_gain: self.skip,
                    hidden: init.linear(count, hidden),
                    output: init.linear(hidden, width),
                    skip: (scorer == Scorer::Comparison)
                        .then(|| init.constant([count, relations], 0.0)),
                });
            }
        }
        if scorer != Scorer::DistMult {
            let mlp = MlpConfig::new([width, width]);
            let block = BlockConfig::new()
                .with_edges(EdgeBlockConfig::new(&mlp).with_output(Output::Discard))
                .with_nodes(NodeBlockConfig::new(&mlp).with_output(Output::Residual));
            let input = Widths { edges: None, nodes: Some(width), globals: Some(width) };
            let core = CoreConfig::unshared(block, 1).init(input, init)?;
            let roles = if scorer == Scorer::Comparison { 1 } else { 2 };
            pair_graphs = Some(PairGraphs {
                core,
                readout: init.uniform([width, roles], self.first_readout),
                gain: self.gain,
            });
        }
        let (relations, dropout) =
            (init.uniform([relations, width], 1.0), Dropout::new(self.dropout, init)?);
        Ok(Network { encoder, embeddings, relations, pair_graphs, dropout })
    }
}

impl GraphNetwork for Network {
    fn forward(&self, questions: &Graph) -> Result<Graph, ModelError> {
        let (topology, asked) = (questions.topology(), questions.edges()?);
        let (entities, scores) = match (&self.encoder, &self.embeddings) {
            (Some(encoder), _) => encoder.forward(self.dropout.forward(questions.nodes()?)),
            (None, Some(embeddings)) => (self.dropout.forward(embeddings.val()), None),
            (None, None) => unreachable!("a design has one or the other"),
        };
        let relations = linear(&[asked.clone().into()], self.relations.val(), None);
        let ends = |rows: Tensor<2>| {
            [topology.senders(), topology.receivers()].map(|end| gather(rows.clone(), end))
        };
        let mut logits = match &self.pair_graphs {
            Some(network) => network.forward(&pair_graphs(topology, entities, relations)?)?,
            None => {
                let [first, second] = ends(entities);
                yes_logits(first * relations * second, |_| 1.0)
            }
        };
        if let Some([first, second]) = scores.map(ends) {
            logits = logits + yes_logits((first - second) * asked, |_| 1.0);
        }
        Ok(Graph::new(topology.clone()).with_edges(logits)?)
    }
}

impl Encoder {
    /// A state for each entity, and its linear scores.
    fn forward(&self, features: Tensor<2>) -> (Tensor<2>, Option<Tensor<2>>) {
        let (features, relevance) =
            ([features.into()], self.relevance.val() * self.relevance_gain + 1.0);
        let bias = |layer: &Linear| layer.bias.as_ref().map(Param::val);
        let weight = self.hidden.weight.val() * relevance.clone();
        let hidden = activated_linear(&features, weight, bias(&self.hidden), Activation::Relu);
        let states = linear(&[hidden.into()], self.output.weight.val(), bias(&self.output));
        let scores = |skip: &Param<Tensor<2>>| {
            linear(&features, skip.val() * relevance * self.skip_gain, None)
        };
        (states, self.skip.as_ref().map(scores))
    }
}

impl PairGraphs {
    fn forward(&self, pairs: &Graph) -> Result<Tensor<2>, ModelError> {
        let scores = linear(
            &[self.core.forward(pairs)?.nodes()?.into()],
            self.readout.val() * self.gain,
            None,
        );
        let signs: &[f32] =
            if scores.dims()[1] == 1 { &[1.0, -1.0] } else { &[1.0, 0.0, 0.0, 1.0] };
        Ok(yes_logits(scores.reshape([pairs.topology().graph_count(), signs.len()]), |x| signs[x]))
    }
}

/// One graph for each question: its two entities, an edge each way, and its relation as the global.
fn pair_graphs(
    questions: &Topology,
    entities: Tensor<2>,
    relations: Tensor<2>,
) -> Result<Graph, GraphError> {
    let count = questions.edge_count();
    let topology = Topology::batched(&vec![2; count], (0..2 * count).map(|node| (node ^ 1, node)))?;
    let members = questions.edges().flat_map(|(first, second)| [first as u32, second as u32]);
    let members = Index::new(members.collect(), questions.node_count())?;
    Graph::new(topology).with_nodes(gather(entities, &members))?.with_globals(relations)
}

/// For each row, 0 and then the weighted sum of its terms.
fn yes_logits(terms: Tensor<2>, weight: impl Fn(usize) -> f32) -> Tensor<2> {
    let count = terms.dims()[1];
    let weights = TensorData::new((0..count).flat_map(|x| [0.0, weight(x)]).collect(), [count, 2]);
    let weights = Tensor::from_data(weights, &terms.device().inner());
    linear(&[terms.into()], weights, None)
}
