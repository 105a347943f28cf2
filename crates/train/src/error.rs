//! Why training or scoring failed.

use std::path::{Path, PathBuf};

use graphnets_blocks::ModelError;
use graphnets_data::DataError;
use graphnets_graph::{GraphError, Level};
use graphnets_report::ReportError;

use crate::FileError;

/// Why training or scoring failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum TrainError {
    /// A graph lacks something.
    #[error(transparent)]
    Graph(#[from] GraphError),
    /// The model could not be built or run.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The data could not be read or used.
    #[error(transparent)]
    Data(#[from] DataError),
    /// A model could not be saved or loaded.
    #[error(transparent)]
    File(#[from] FileError),
    /// A report could not be drawn or written.
    #[error(transparent)]
    Report(#[from] ReportError),
    /// The model's output does not fit the target.
    #[error("the model's {level} output has the shape {output:?}, but the target needs {target:?}")]
    OutputShape { level: Level, output: [usize; 2], target: [usize; 2] },
    /// There are no examples, or every row of theirs is masked.
    #[error("the examples have no target rows")]
    NoTargets,
    /// A loss of the user's asked for numbers that an example lacks.
    #[error("the example has no {0} target that is made of values alone")]
    NoValues(Level),
    /// No weight that can be trained has any effect on the loss.
    #[error("the loss depends on no weight that can be trained")]
    NothingToTrain,
    /// A parameter was cloned into two fields, whose copies would drift apart.
    #[error("the model holds one parameter twice; store a shared module once, and call it again")]
    DuplicateParameter,
    /// The loss or its gradient became NaN or infinite.
    #[error(
        "the loss or its gradient is not finite in epoch {epoch}; look for NaN or huge values in the inputs, or lower the learning rate"
    )]
    Diverged { epoch: usize },
    /// The loss on examples that are only scored is NaN or infinite.
    #[error(
        "the {0} loss on the validation or test data is not finite; look for NaN or huge values there, or lower the learning rate"
    )]
    ScoreNotFinite(Level),
    /// A config, or the record of a run, cannot be used.
    #[error("{}: {cause}", path.display())]
    Config { path: PathBuf, cause: String },
    /// A config's decoder does not give what the targets need.
    #[error("the decoder's {level} output is {found} wide, but the target needs {needed}")]
    DecoderWidth { level: Level, found: usize, needed: usize },
    /// The run that is to be resumed is not the one that was asked for.
    #[error("cannot resume {}, which was started with {difference}", path.display())]
    OtherRun { path: PathBuf, difference: String },
    /// Another process is training in the folder.
    #[error("another run is using {}", .0.display())]
    FolderInUse(PathBuf),
    /// A setting is out of range.
    #[error("{0}")]
    Setting(&'static str),
}

impl TrainError {
    /// Refuses a config or a record of another version than `known`.
    pub(crate) fn check_version(path: &Path, found: Option<u64>, known: u64) -> Result<(), Self> {
        let Some(found) = found.filter(|&found| found != known) else { return Ok(()) };
        let cause = format!("it has version {found}, but this graphnets reads version {known}");
        Err(Self::Config { path: path.into(), cause })
    }

    /// Gives the first rule that does not hold.
    pub(crate) fn check_rules(
        rules: impl IntoIterator<Item = (bool, &'static str)>,
    ) -> Result<(), Self> {
        rules
            .into_iter()
            .find(|(holds, _)| !holds)
            .map_or(Ok(()), |(_, rule)| Err(Self::Setting(rule)))
    }
}
