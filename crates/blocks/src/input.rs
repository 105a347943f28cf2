//! What an update function reads.

use std::ops::Range;

use burn::Tensor;
use graphnets_graph::{Level, Topology};
use serde::{Deserialize, Serialize};

use crate::Columns;

/// One input of an update function. Inputs always come in the order of these variants, which
/// is the paper's.
///
/// | Block | Can read |
/// |---|---|
/// | edge | `Edges`, `Receivers`, `Senders`, `Globals` |
/// | node | `Received`, `Sent`, `Nodes`, `Globals` |
/// | global | `Edges`, `Nodes`, `Globals` |
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    /// For an edge, its own attribute. For a graph, the aggregate of its updated edges.
    Edges,
    /// The attribute of the node that an edge enters.
    Receivers,
    /// The attribute of the node that an edge leaves.
    Senders,
    /// The aggregate of the updated edges that enter a node.
    Received,
    /// The aggregate of the updated edges that leave a node. It is read only on request.
    Sent,
    /// For a node, its own attribute. For a graph, the aggregate of its updated nodes.
    Nodes,
    /// The attribute of the graph.
    Globals,
}

impl Input {
    /// The attribute that this input comes from.
    pub fn source(self) -> Level {
        match self {
            Self::Edges | Self::Received | Self::Sent => Level::Edges,
            Self::Receivers | Self::Senders | Self::Nodes => Level::Nodes,
            Self::Globals => Level::Globals,
        }
    }

    /// The input that is a level's own attribute.
    pub(crate) fn own(level: Level) -> Self {
        match level {
            Level::Edges => Self::Edges,
            Level::Nodes => Self::Nodes,
            Level::Globals => Self::Globals,
        }
    }
}

/// The widths of what an update function will read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct InputWidths {
    pub(crate) level: Level,
    pub(crate) widths: Vec<(Input, usize)>,
    pub(crate) state: Option<usize>,
}

impl InputWidths {
    /// The level that the function updates.
    pub fn level(&self) -> Level {
        self.level
    }

    /// The width of [`Inputs::concat`].
    pub fn total(&self) -> usize {
        self.widths.iter().map(|(_, width)| width).sum()
    }

    /// The width of one input, if it is read.
    pub fn get(&self, input: Input) -> Option<usize> {
        self.widths.iter().find(|(read, _)| *read == input).map(|&(_, width)| width)
    }

    /// The width of [`Inputs::state`].
    pub fn state(&self) -> Option<usize> {
        self.state
    }

    pub(crate) fn names(&self) -> Vec<Input> {
        self.widths.iter().map(|&(input, _)| input).collect()
    }
}

/// What an update function reads, with one row for each edge, node or graph that it updates.
///
/// Most functions call [`concat`](Self::concat). Node and global attributes arrive as tables
/// with an index, so a function can also multiply them before it gathers.
#[derive(Debug, Clone)]
pub struct Inputs<'a> {
    columns: Columns,
    /// Which parts belong to each input.
    spans: Vec<(Input, Range<usize>)>,
    state: Option<Tensor<2>>,
    topology: &'a Topology,
}

impl<'a> Inputs<'a> {
    pub(crate) fn new(
        read: impl Iterator<Item = (Input, Columns)>,
        state: Option<Tensor<2>>,
        topology: &'a Topology,
    ) -> Self {
        let (mut spans, mut end) = (Vec::new(), 0);
        let columns = read.map(|(input, columns)| {
            let start = end;
            end += columns.parts().len();
            spans.push((input, start..end));
            columns
        });
        let columns = columns.reduce(Columns::and).expect("a block reads something");
        Self { columns, spans, state, topology }
    }

    /// All inputs side by side, in the order of [`Input`].
    ///
    /// # Shapes
    /// `[rows, total width]`
    pub fn concat(&self) -> Tensor<2> {
        self.columns.concat()
    }

    /// All inputs, unexpanded.
    pub fn columns(&self) -> &Columns {
        &self.columns
    }

    /// One input, if it is read.
    ///
    /// # Shapes
    /// `[rows, its width]`
    pub fn get(&self, input: Input) -> Option<Tensor<2>> {
        self.select(|read| read == input).map(|columns| columns.concat())
    }

    /// Some inputs, unexpanded, if any of them is read.
    pub fn select(&self, wanted: impl Fn(Input) -> bool) -> Option<Columns> {
        let spans = self.spans.iter().filter(|(input, _)| wanted(*input));
        Columns::new(spans.flat_map(|(_, span)| self.columns.parts()[span.clone()].to_vec()))
    }

    /// The attribute that is being updated, as it was before, whether it is read or not.
    pub fn state(&self) -> Option<&Tensor<2>> {
        self.state.as_ref()
    }

    /// The structure of the graph.
    pub fn topology(&self) -> &'a Topology {
        self.topology
    }
}
