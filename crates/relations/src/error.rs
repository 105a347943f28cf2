//! Why a relation could not be learned or judged.

use graphnets_blocks::ModelError;
use graphnets_data::DataError;
use graphnets_graph::GraphError;
use graphnets_ops::DeviceError;
use graphnets_report::{ReportError, first_names};
use graphnets_train::{FileError, TrainError};

/// Why a relation could not be learned or judged.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum RelationError {
    /// A file could not be read.
    #[error(transparent)]
    Data(#[from] DataError),
    /// A graph could not be built.
    #[error(transparent)]
    Graph(#[from] GraphError),
    /// A network could not be built or run.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// A device could not hold or compute a tensor.
    #[error(transparent)]
    Device(#[from] DeviceError),
    /// A network could not be trained.
    #[error(transparent)]
    Train(#[from] TrainError),
    /// A model could not be saved or loaded.
    #[error(transparent)]
    File(#[from] FileError),
    /// A report could not be drawn or written.
    #[error(transparent)]
    Report(#[from] ReportError),
    /// An entity's name or features cannot be used.
    #[error("the entity `{name}` {cause}")]
    BadEntity { name: String, cause: String },
    /// Entities that are needed have no features.
    #[error("there are no features for {}", listed(.0))]
    NoFeatures(Vec<String>),
    /// A model without features is asked about an entity that it was not trained on.
    #[error("the model has not learned anything about `{0}`")]
    UnknownEntity(String),
    /// A question names a relation that was not learned, or none where there are several.
    #[error("name one of the model's relations, which are {}", listed(.0))]
    UnknownRelation(Vec<String>),
    /// The model was trained on other features.
    #[error("these are not the features that the model learned from: {0}")]
    OtherFeatures(String),
    /// An entity has no category, or one that training did not have.
    #[error(
        "this needs a column named `category`, in the features or the ratings, but `{0}` has no category that training knows"
    )]
    NoCategory(String),
    /// There are too few pairs to train on and to test.
    #[error("{needed} {kind} are needed, but there are {found}")]
    TooFewPairs { kind: String, needed: usize, found: usize },
    /// Pairs without labels are taken for comparisons, but these cannot be.
    #[error(
        "{both} of the {all} pairs are listed in both orders, so the relation is no comparison; \
         add a column `holds`, with false examples too, or give the pairs as triples"
    )]
    NotComparative { both: usize, all: usize },
    /// Labelled pairs could be comparisons or examples of any relation.
    #[error(
        "only {few} of the {all} pairs are false; say `--comparison yes` if a false pair means that \
         its reverse holds, or else `--comparison no`"
    )]
    UnclearKind { few: usize, all: usize },
    /// A setting is out of range, or does not suit the model or the data.
    #[error("{0}")]
    Setting(String),
    /// An optimiser or a matrix factorisation failed.
    #[error("the fit failed ({0}); look for huge values among the features")]
    Numerical(String),
}

pub(crate) fn require(holds: bool, rule: &str) -> Result<(), RelationError> {
    if holds { Ok(()) } else { Err(RelationError::Setting(rule.to_owned())) }
}

pub(crate) fn listed(names: &[String]) -> String {
    first_names(names, 50)
}
