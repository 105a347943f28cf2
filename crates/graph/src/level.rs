//! The three kinds of attribute, and values that come once for each.

use std::fmt;
use std::ops::{Index, IndexMut};

use serde::{Deserialize, Serialize};

/// What an attribute or a target belongs to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Level {
    /// One row for each edge.
    Edges,
    /// One row for each node.
    Nodes,
    /// One row for each graph.
    Globals,
}

impl Level {
    /// The levels in the order in which a block updates them.
    pub const ALL: [Self; 3] = [Self::Edges, Self::Nodes, Self::Globals];
}

/// Prints `edge`, `node` or `global`.
impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Edges => "edge",
            Self::Nodes => "node",
            Self::Globals => "global",
        })
    }
}

/// An optional value for each [`Level`], by which it can be indexed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ByLevel<T> {
    /// The value for the edges.
    pub edges: Option<T>,
    /// The value for the nodes.
    pub nodes: Option<T>,
    /// The value for the globals.
    pub globals: Option<T>,
}

/// The number of columns of each attribute that a graph has.
pub type Widths = ByLevel<usize>;

impl<T> ByLevel<T> {
    /// Asks `value` for each level.
    pub fn from_fn(value: impl FnMut(Level) -> Option<T>) -> Self {
        let [edges, nodes, globals] = Level::ALL.map(value);
        Self { edges, nodes, globals }
    }

    /// Asks `value` for each level, until it fails.
    pub fn try_from_fn<E>(mut value: impl FnMut(Level) -> Result<Option<T>, E>) -> Result<Self, E> {
        let (edges, nodes) = (value(Level::Edges)?, value(Level::Nodes)?);
        Ok(Self { edges, nodes, globals: value(Level::Globals)? })
    }

    /// Sets the value of one level.
    pub fn with(mut self, level: Level, value: T) -> Self {
        self[level] = Some(value);
        self
    }

    /// Applies `function` to the values that are present.
    pub fn map<U>(&self, mut function: impl FnMut(&T) -> U) -> ByLevel<U> {
        ByLevel::from_fn(|level| self[level].as_ref().map(&mut function))
    }

    /// The values that are present.
    pub fn iter(&self) -> impl Iterator<Item = (Level, &T)> {
        Level::ALL.into_iter().filter_map(|level| Some((level, self[level].as_ref()?)))
    }
}

impl<T> Default for ByLevel<T> {
    fn default() -> Self {
        Self::from_fn(|_| None)
    }
}

impl<T> Index<Level> for ByLevel<T> {
    type Output = Option<T>;

    fn index(&self, level: Level) -> &Option<T> {
        match level {
            Level::Edges => &self.edges,
            Level::Nodes => &self.nodes,
            Level::Globals => &self.globals,
        }
    }
}

impl<T> IndexMut<Level> for ByLevel<T> {
    fn index_mut(&mut self, level: Level) -> &mut Option<T> {
        match level {
            Level::Edges => &mut self.edges,
            Level::Nodes => &mut self.nodes,
            Level::Globals => &mut self.globals,
        }
    }
}

/// Prints `(edges 3, nodes 8, no globals)`.
impl fmt::Display for Widths {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [edges, nodes, globals] = Level::ALL.map(|level| match self[level] {
            Some(width) => format!("{level}s {width}"),
            None => format!("no {level}s"),
        });
        write!(f, "({edges}, {nodes}, {globals})")
    }
}
