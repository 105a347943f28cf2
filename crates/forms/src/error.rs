//! Why structure could not be looked for.

use graphnets_blocks::ModelError;
use graphnets_data::DataError;
use graphnets_graph::GraphError;
use graphnets_report::ReportError;
use graphnets_train::TrainError;

/// Why structure could not be looked for.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum StructureError {
    /// A file could not be read.
    #[error(transparent)]
    Data(#[from] DataError),
    /// A picture could not be drawn, or a file written.
    #[error(transparent)]
    Report(#[from] ReportError),
    /// The demo's network could not be trained.
    #[error(transparent)]
    Train(#[from] TrainError),
    /// The data does not suit the model.
    #[error("{0}")]
    Unsuitable(String),
    /// There is too little or too much of something.
    #[error("{model} takes {least} to {most} {what}, but there are {found}")]
    Size { model: &'static str, what: &'static str, least: usize, most: usize, found: usize },
    /// A setting is out of its range.
    #[error("{0}")]
    Setting(String),
    /// No form has this name.
    #[error(
        "there is no form `{0}`; the forms are partition, chain, order, ring, hierarchy, tree, grid, cylinder and connected"
    )]
    UnknownForm(String),
    /// A graph cannot be scored.
    #[error("the graph {0}")]
    Graph(String),
}

impl From<GraphError> for StructureError {
    fn from(error: GraphError) -> Self {
        Self::Train(error.into())
    }
}

impl From<ModelError> for StructureError {
    fn from(error: ModelError) -> Self {
        Self::Train(error.into())
    }
}

impl StructureError {
    pub(crate) fn nothing_differs() -> Self {
        Self::Unsuitable("no two entities differ, so there is no structure to find; an empty cell is unknown, not 0".into())
    }

    pub(crate) fn check_size(
        model: &'static str,
        what: &'static str,
        [least, most]: [usize; 2],
        found: usize,
    ) -> Result<(), Self> {
        let fits = (least..=most).contains(&found);
        if fits { Ok(()) } else { Err(Self::Size { model, what, least, most, found }) }
    }
}
