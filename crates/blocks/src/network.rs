//! What all models have in common.

use burn::module::Module;
use graphnets_graph::{Graph, Widths};
use graphnets_ops::{Part, head_dots};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::{Init, ModelError};

/// A model that maps a graph to one with the same topology and new attributes.
///
/// Implement it for a module of your own to train that with the training loop.
pub trait GraphNetwork: Module {
    /// The output for a graph or a batch.
    fn forward(&self, graph: &Graph) -> Result<Graph, ModelError>;

    /// The outputs over which the training loss is averaged. By default there is only the one.
    fn forward_supervised(&self, graph: &Graph) -> Result<Vec<Graph>, ModelError> {
        Ok(vec![self.forward(graph)?])
    }

    /// The output for pairs of the graph's nodes, as in link prediction. They are the edges of
    /// `pairs`, and of the result. By default a pair gets two logits: for no link and for a link,
    /// minus and plus the dot product of its nodes' outputs.
    fn forward_pairs(&self, graph: &Graph, pairs: &Graph) -> Result<Graph, ModelError> {
        let asked =
            Graph::new(pairs.topology().clone()).with_nodes(self.forward(graph)?.nodes()?)?;
        let (nodes, topology) = (asked.nodes()?, asked.topology());
        let [from, to] =
            [topology.senders(), topology.receivers()].map(|x| Part::gathered(nodes.clone(), x));
        let dots = head_dots(&from, &to, 1);
        Ok(asked.with_edges(Part::concat(&[dots.clone().neg().into(), dots.into()]))?)
    }
}

/// A model that remembers how it was built, so that a file can rebuild it.
pub trait Configured: Module {
    /// The plain data that describes the model.
    type Config: Serialize + DeserializeOwned;

    /// The name of this type in a saved file.
    const KIND: &'static str;

    /// What the model was built from: its config, and the widths of its input.
    fn recipe(&self) -> (Self::Config, Widths);

    /// Builds the model from such a recipe, with new weights.
    fn from_recipe(
        config: &Self::Config,
        input: Widths,
        init: &mut Init,
    ) -> Result<Self, ModelError>;
}
