//! Why data could not be read or used.

use std::path::{Path, PathBuf};

use graphnets_graph::{GraphError, Level};
use graphnets_report::ReportError;

/// Why data could not be read or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum DataError {
    /// A graph could not be built.
    #[error(transparent)]
    Graph(#[from] GraphError),
    /// A picture could not be drawn.
    #[error(transparent)]
    Report(#[from] ReportError),
    /// A file or folder could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: std::io::Error },
    /// A folder holds no data set that we know.
    #[error("{} has neither `edges.csv`, a TU or OGB data set, nor a file of a graph; name the file to read", .0.display())]
    UnknownLayout(PathBuf),
    /// A file is wrong as a whole.
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: String },
    /// One line of a file is wrong.
    #[error("{}, line {line}: {cause}", path.display())]
    Line { path: PathBuf, line: u64, cause: String },
    /// No table has a column that was asked for.
    #[error("there is no column `{name}`; the columns are {known}")]
    NoSuchColumn { name: String, known: String },
    /// The tables lack columns that a model reads.
    #[error("the model needs {names}, which the data lacks; its columns are {known}")]
    MissingFeatures { names: String, known: String },
    /// No graph has an id that was asked for.
    #[error("there is no graph `{0}`")]
    NoSuchGraph(String),
    /// A model that knows the places of one graph's nodes was given another graph.
    #[error(
        "this model learned where nodes lie in one graph, since they had no features, and this is another graph"
    )]
    AnotherGraph,
    /// Link prediction found no pair of nodes without an edge.
    #[error("link prediction needs pairs of nodes without an edge, but nearly all have one")]
    NoUnlinkedPairs,
    /// A model's output is NaN or infinite.
    #[error("the prediction for `{0}` is not finite; look for huge values near it")]
    NotFinite(String),
    /// Several tables have a column that was asked for.
    #[error("several tables have a column `{name}`; write {}", choices.join(" or "))]
    AmbiguousColumn { name: String, choices: Vec<String> },
    /// No target was named, and the data has no default.
    #[error(
        "name the column to predict with `--target`, or pass `--task link`; the columns are {0}"
    )]
    NoTarget(String),
    /// A column cannot serve as it was asked to.
    #[error("the column `{name}` {cause}")]
    UnsuitableColumn { name: String, cause: String },
    /// There is too little data for the split.
    #[error("{purpose} needs {needed} or more labelled items, but there are {found}")]
    TooFew { purpose: String, needed: usize, found: usize },
    /// Cross-validation was asked for with fewer than two folds.
    #[error("cross-validation needs 2 folds or more, not {0}")]
    TooFewFolds(usize),
    /// A target or its mask has the wrong number of rows.
    #[error("the {level} target or its mask has {rows} rows, but needs {expected}")]
    TargetRows { level: Level, rows: usize, expected: usize },
    /// A target has an impossible answer.
    #[error("row {row} of the {level} target {cause}")]
    BadAnswer { level: Level, row: usize, cause: String },
    /// The examples of a batch have different kinds of target.
    #[error("example {example} has another kind or width of {level} target than example 0")]
    UnlikeTargets { example: usize, level: Level },
}

impl DataError {
    pub(crate) fn in_file(path: &Path, cause: impl Into<String>) -> Self {
        Self::File { path: path.into(), cause: cause.into() }
    }

    pub(crate) fn in_line(path: &Path, line: u64, cause: impl Into<String>) -> Self {
        Self::Line { path: path.into(), line, cause: cause.into() }
    }
}
