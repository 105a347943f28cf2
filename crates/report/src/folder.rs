//! Where a run puts its files.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

/// Why a report could not be drawn or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReportError {
    /// A file or folder could not be written.
    #[error("cannot write {}: {cause}", path.display())]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The drawing library failed.
    #[error("cannot draw a picture: {0}")]
    Draw(String),
}

/// A folder that exists, for the files of one run.
#[derive(Debug, Clone)]
pub struct OutputFolder(PathBuf);

impl OutputFolder {
    /// Uses this folder, and makes it if need be. A run replaces files of the same names there.
    pub fn at(path: impl Into<PathBuf>) -> Result<Self, ReportError> {
        let path = path.into();
        match std::fs::create_dir_all(&path) {
            Ok(()) => Ok(Self(path)),
            Err(cause) => Err(ReportError::Write { path, cause }),
        }
    }

    /// Makes the first of `parent/name-1`, `parent/name-2` and so on that is not there yet.
    pub fn fresh(parent: impl Into<PathBuf>, name: &str) -> Result<Self, ReportError> {
        let (parent, mut number) = (Self::at(parent)?, 0u64);
        loop {
            number += 1;
            let path = parent.0.join(format!("{name}-{number}"));
            match std::fs::create_dir(&path) {
                Ok(()) => return Ok(Self(path)),
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {}
                Err(cause) => return Err(ReportError::Write { path, cause }),
            }
        }
    }

    /// The folder.
    pub fn path(&self) -> &Path {
        &self.0
    }

    pub(crate) fn write(&self, name: &str, text: &str) -> Result<PathBuf, ReportError> {
        let path = self.0.join(name);
        match std::fs::write(&path, text) {
            Ok(()) => Ok(path),
            Err(cause) => Err(ReportError::Write { path, cause }),
        }
    }
}
