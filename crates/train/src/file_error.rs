//! Why a model could not be saved or loaded.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use graphnets_blocks::ModelError;
use graphnets_report::ReportError;

use crate::model_file::VERSION;

/// Why a model could not be saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum FileError {
    /// The file could not be written. One that was there is unchanged.
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: String },
    /// The file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: std::io::Error },
    /// The file is damaged, or is something else.
    #[error("{} is not a whole graphnets model: {cause}", path.display())]
    Damaged { path: PathBuf, cause: String },
    /// A file that is no model could not be written.
    #[error(transparent)]
    Report(#[from] ReportError),
    /// The file is not in the safetensors format.
    #[error("{} is not a whole safetensors file: {cause}", path.display())]
    NotSafetensors { path: PathBuf, cause: String },
    /// The file holds a model that reads no tables.
    #[error("{} is not a model of `graphnets train`: it knows no columns", .0.display())]
    NoEncoding(PathBuf),
    /// The file is from a later graphnets.
    #[error("{} has format version {found}, but this graphnets reads version {VERSION}", path.display())]
    Version { path: PathBuf, found: String },
    /// The file holds another type of model.
    #[error("{} holds a model of the kind `{found}`, not `{expected}`", path.display())]
    Kind { path: PathBuf, found: String, expected: &'static str },
    /// The config in the file does not build a model.
    #[error("cannot rebuild the model in {}: {cause}", path.display())]
    Config { path: PathBuf, cause: Box<ModelError> },
    /// The weights in the file are not those of this model.
    #[error("the weights in {} do not fit the model: {cause}", path.display())]
    Weights { path: PathBuf, cause: String },
}

impl FileError {
    pub(crate) fn weights(path: &Path, cause: impl Display) -> Self {
        Self::Weights { path: path.into(), cause: cause.to_string() }
    }
}
