//! The folder of a run: what it records at the start, its checkpoints and its models.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use graphnets_report::{Destination, OutputFolder, ReportError};
use serde::{Deserialize, Serialize};

use super::Experiment;
use crate::ensemble::{is_model_name, model_name};
use crate::model_file::read_file;
use crate::{TableModel, TrainError};

pub(super) const NAME: &str = "train";
pub(super) const ARCHITECTURE: &str = "architecture.toml";
pub(crate) const RECORD: &str = "run.json";
const CHECKPOINTS: &str = "checkpoints";
const EXTENSION: &str = ".checkpoint";
const VERSION: u64 = 1;

/// What a run was asked to do.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Record {
    version: u64,
    /// The checksum of the tables.
    pub data: u32,
    pub experiment: Experiment,
}

impl Record {
    pub fn new(data: u32, experiment: &Experiment) -> Self {
        Self { version: VERSION, data, experiment: experiment.clone() }
    }

    /// The record in this folder, if a run has started there.
    pub fn read(folder: &Path) -> Result<Option<Self>, TrainError> {
        let path = folder.join(RECORD);
        if !path.exists() {
            return Ok(None);
        }
        let refuse = |cause: String| TrainError::Config { path: path.clone(), cause };
        let json: serde_json::Value =
            serde_json::from_slice(&read_file(&path)?).map_err(|x| refuse(x.to_string()))?;
        TrainError::check_version(&path, json["version"].as_u64(), VERSION)?;
        serde_json::from_value(json).map_err(|x| refuse(x.to_string()))
    }
}

/// A folder that no other run can use while this exists.
pub(super) struct RunFolder {
    pub folder: OutputFolder,
    checkpoints: OutputFolder,
    _lock: Option<File>,
}

impl RunFolder {
    /// The models of an earlier run stay until this one has its own.
    pub fn open(
        destination: &Destination,
        record: &Record,
        resumes: bool,
    ) -> Result<Self, TrainError> {
        let others = [RECORD, CHECKPOINTS, ARCHITECTURE, "report.json", "learning-curve.svg"];
        // Without its checkpoints, a run that goes on would replace its models by others.
        let goes_on =
            resumes && destination.path.as_ref().is_some_and(|x| x.join(CHECKPOINTS).exists());
        let is_in_the_way =
            |name: &str| (!goes_on && is_model_name(name)) || (!resumes && others.contains(&name));
        let folder = destination.open(NAME, is_in_the_way)?;
        // Not every system can lock a folder.
        let lock = File::open(folder.path()).ok();
        if let Some(Err(TryLockError::WouldBlock)) = lock.as_ref().map(File::try_lock) {
            return Err(TrainError::FolderInUse(folder.path().into()));
        }
        let checkpoints = folder.path().join(CHECKPOINTS);
        if checkpoints.exists() {
            let is_torn = |name: &str| name.contains(EXTENSION) && name.ends_with(".tmp");
            remove(
                OutputFolder::at(&checkpoints)?
                    .find(|name| is_torn(name) || (!resumes && name.ends_with(EXTENSION)))?,
            )?;
        }
        folder.write(
            RECORD,
            &serde_json::to_string_pretty(record).expect("a record is plain data"),
        )?;
        Ok(Self { checkpoints: OutputFolder::at(checkpoints)?, folder, _lock: lock })
    }

    pub fn checkpoint(&self, fold: usize, name: &str) -> PathBuf {
        self.checkpoints.path().join(format!("{name}-{}{EXTENSION}", fold + 1))
    }

    /// Replaces all models in the folder, and gives the paths of the new ones.
    pub fn save(&self, models: &[TableModel]) -> Result<Vec<PathBuf>, TrainError> {
        let name = |fold| model_name((models.len() > 1).then_some(fold));
        let paths: Vec<_> =
            (0..models.len()).map(|fold| self.folder.path().join(name(fold))).collect();
        models.iter().zip(&paths).try_for_each(|(model, path)| model.save(path))?;
        remove(self.folder.find(is_model_name)?.into_iter().filter(|path| !paths.contains(path)))?;
        Ok(paths)
    }
}

pub(crate) fn remove(files: impl IntoIterator<Item = PathBuf>) -> Result<(), ReportError> {
    files.into_iter().try_for_each(|path| {
        std::fs::remove_file(&path).map_err(|cause| ReportError::Write { path, cause })
    })
}
