//! Well-known models, as configurations of the block.

use graphnets_ops::Activation;

use crate::Input::{Edges, Globals, Nodes, Received, Receivers, Senders};
use crate::{
    Aggregation, BlockConfig, EdgeBlockConfig, GlobalBlockConfig, Input, MlpConfig,
    NodeBlockConfig, Output, UpdateConfig,
};

impl BlockConfig {
    /// The full block of Battaglia et al. (2018), with sums. Each of the three φ gets its own
    /// weights, and reads all of its inputs that are present.
    pub fn full(update: impl Into<UpdateConfig>) -> Self {
        let update = update.into();
        Self::new()
            .with_edges(EdgeBlockConfig::new(&update))
            .with_nodes(NodeBlockConfig::new(&update))
            .with_globals(GlobalBlockConfig::new(update))
    }

    /// Updates each attribute that is present from itself alone, as encoders and decoders do.
    pub fn independent(update: impl Into<UpdateConfig>) -> Self {
        let update = update.into();
        Self::new()
            .with_edges(EdgeBlockConfig::independent(&update))
            .with_nodes(NodeBlockConfig::independent(&update))
            .with_globals(GlobalBlockConfig::independent(update))
    }

    /// One row for each graph: u′ = φ(pooling(nodes), u), with u only if it is present.
    pub fn readout(update: impl Into<UpdateConfig>, pooling: Aggregation) -> Self {
        let globals = GlobalBlockConfig::new(update).reading([Nodes]).reading_if_present([Globals]);
        globals.with_nodes(pooling).into()
    }

    /// The interaction network of Battaglia et al. (2016):
    /// e′ = φᵉ(e, receiver, sender), v′ = φᵛ(Σ e′, v). Edge attributes are optional.
    pub fn interaction_network(
        edge: impl Into<UpdateConfig>,
        node: impl Into<UpdateConfig>,
    ) -> Self {
        let edges =
            EdgeBlockConfig::new(edge).reading([Receivers, Senders]).reading_if_present([Edges]);
        Self::from(edges).with_nodes(NodeBlockConfig::new(node).reading([Received, Nodes]))
    }

    /// The relation network of Santoro et al. (2017): u′ = φᵘ(Σ φᵉ(receiver, sender)), over the
    /// edges. Give it a complete graph to relate all pairs.
    pub fn relation_network(
        pair: impl Into<UpdateConfig>,
        global: impl Into<UpdateConfig>,
    ) -> Self {
        Self::from(messages(pair, [Receivers, Senders]))
            .with_globals(GlobalBlockConfig::new(global).reading([Edges]))
    }

    /// The deep sets of Zaheer et al. (2017): v′ = φᵛ(v, u), u′ = φᵘ(Σ v′). The global is optional.
    pub fn deep_sets(node: impl Into<UpdateConfig>, global: impl Into<UpdateConfig>) -> Self {
        Self::from(NodeBlockConfig::new(node).reading([Nodes]).reading_if_present([Globals]))
            .with_globals(GlobalBlockConfig::new(global).reading([Nodes]))
    }

    /// The CommNet of Sukhbaatar et al. (2016): v′ = φᵛ(mean φᵉ(sender), v).
    pub fn comm_net(message: impl Into<UpdateConfig>, node: impl Into<UpdateConfig>) -> Self {
        let nodes = NodeBlockConfig::new(node).reading([Received, Nodes]);
        Self::from(messages(message, [Senders])).with_nodes(nodes.with_received(Aggregation::Mean))
    }

    /// One step of the MPNN of Gilmer et al. (2017): v′ = GRU(Σ φᵉ(e, receiver, sender), v).
    /// Nodes must have the width `width`, and edge attributes are optional.
    pub fn mpnn(message: impl Into<UpdateConfig>, width: usize) -> Self {
        Self::from(messages(message, [Receivers, Senders]).reading_if_present([Edges]))
            .with_nodes(NodeBlockConfig::new(UpdateConfig::Gru { width }).reading([Received]))
    }

    /// The multi-head self-attention of Vaswani et al. (2017), with its output projection, of
    /// width `heads × head_width`. A node attends to its senders; a complete graph with loops
    /// gives a Transformer's layer.
    pub fn self_attention(heads: usize, head_width: usize) -> Self {
        let nodes = NodeBlockConfig::new(MlpConfig::new([heads * head_width])).reading([Received]);
        Self::from(messages(UpdateConfig::DotAttention { heads, head_width }, [Receivers, Senders]))
            .with_nodes(nodes.with_received(Aggregation::Softmax { heads }))
    }

    /// The graph attention layer of Veličković et al. (2018), with self-loops, the heads side by
    /// side, and a bias.
    pub fn gat(heads: usize, head_width: usize, activation: Option<Activation>) -> Self {
        let message = UpdateConfig::AdditiveAttention { heads, head_width };
        convolution(message, Aggregation::Softmax { heads }, activation)
    }

    /// The graph convolution of Kipf and Welling (2017): V′ = D^-½ Â D^-½ V W + b, where Â has
    /// self-loops. It ignores edge attributes.
    pub fn gcn(width: usize, activation: Option<Activation>) -> Self {
        convolution(
            UpdateConfig::DegreeScaled { width },
            Aggregation::Weighted { heads: 1 },
            activation,
        )
    }

    /// The graph isomorphism layer of Xu et al. (2019): v′ = MLP((1 + ε) v + Σ senders).
    pub fn gin(mlp: MlpConfig) -> Self {
        Self::from(messages(UpdateConfig::Copy, [Senders]))
            .with_nodes(NodeBlockConfig::new(UpdateConfig::Gin(mlp)).reading([Received, Nodes]))
    }

    /// GraphSAGE, of Hamilton et al. (2017): v′ = φᵛ(mean of senders, v). Unlike the paper, it
    /// neither samples neighbours nor scales its output to unit length.
    pub fn graph_sage(node: impl Into<UpdateConfig>) -> Self {
        Self::comm_net(UpdateConfig::Copy, node)
    }
}

/// An edge block that leaves the edge attribute alone.
fn messages<const N: usize>(update: impl Into<UpdateConfig>, reads: [Input; N]) -> EdgeBlockConfig {
    EdgeBlockConfig::new(update).reading(reads).with_output(Output::Discard)
}

fn convolution(
    message: UpdateConfig,
    sum: Aggregation,
    activation: Option<Activation>,
) -> BlockConfig {
    let nodes = NodeBlockConfig::new(UpdateConfig::Bias { activation }).reading([Received]);
    let block =
        BlockConfig::from(messages(message, [Senders])).with_nodes(nodes.with_received(sum));
    block.with_self_loops(true)
}
