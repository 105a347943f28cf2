//! Where a run puts its files.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use crate::Report;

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
    /// A file is in the way.
    #[error("{} is there already; choose another place, or pass `--overwrite`", .0.display())]
    Exists(PathBuf),
    /// The run would write over its own input.
    #[error("the input {} has the name of an output; choose another folder", .0.display())]
    ReplacesInput(PathBuf),
    /// A picture could not be drawn.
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

    /// The files and folders in it whose names are `wanted`, in order.
    pub fn find(&self, wanted: impl Fn(&str) -> bool) -> Result<Vec<PathBuf>, ReportError> {
        let entries = std::fs::read_dir(&self.0).and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries =
            entries.map_err(|cause| ReportError::Write { path: self.0.clone(), cause })?;
        let found = entries.iter().filter(|entry| entry.file_name().to_str().is_some_and(&wanted));
        let mut paths: Vec<_> = found.map(|entry| entry.path()).collect();
        paths.sort();
        Ok(paths)
    }

    /// The files that the report in it lists, if there is one.
    fn reported(&self) -> Vec<PathBuf> {
        let text = std::fs::read(self.0.join("report.json")).unwrap_or_default();
        let mut report: serde_json::Value = serde_json::from_slice(&text).unwrap_or_default();
        report
            .get_mut("files")
            .and_then(|x| serde_json::from_value(x.take()).ok())
            .unwrap_or_default()
    }

    /// Writes a file of this name, whole or not at all, and gives its path.
    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf, ReportError> {
        let path = self.0.join(name);
        write_whole(&path, text.as_bytes()).map(|()| path)
    }
}

/// Where the user wants the files of a run.
#[derive(Debug, Clone, Default)]
pub struct Destination {
    /// The folder. Without one, each run gets a new folder in `graphnets-out`.
    pub path: Option<PathBuf>,
    /// Whether files that are there may be replaced.
    pub overwrite: bool,
}

impl Destination {
    const PARENT: &str = "graphnets-out";

    /// This folder, in which nothing is replaced.
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), overwrite: false }
    }

    /// Makes the folder for a run of this name. Unless it may overwrite, it refuses one that has a
    /// file of a name that the run `writes`.
    pub fn open(
        &self,
        name: &str,
        writes: impl Fn(&str) -> bool,
    ) -> Result<OutputFolder, ReportError> {
        let Some(path) = &self.path else { return OutputFolder::fresh(Self::PARENT, name) };
        let folder = OutputFolder::at(path)?;
        match folder.find(writes)?.into_iter().next() {
            Some(file) if !self.overwrite => Err(ReportError::Exists(file)),
            _ => Ok(folder),
        }
    }

    /// Does the work, and writes its report. Files that the run `writes` are refused before the work
    /// begins, unless it may overwrite. Then those that an earlier report lists are removed, but never
    /// the `input`.
    pub fn fill<Failure: From<ReportError>>(
        &self,
        name: &str,
        input: &Path,
        writes: impl Fn(&str) -> bool,
        work: impl FnOnce() -> Result<Report, Failure>,
    ) -> Result<Report, Failure> {
        let existing = self.path.clone().filter(|path| path.is_dir()).map(OutputFolder);
        // Some file systems ignore case.
        let clashes = |file: &str| writes(&file.to_lowercase());
        let earlier = existing.as_ref().map_or(Ok(Vec::new()), |folder| folder.find(clashes))?;
        let reported = existing.map(|folder| folder.reported()).unwrap_or_default();
        let real_input = input.canonicalize().ok();
        if earlier.iter().any(|file| file.canonicalize().ok() == real_input) {
            return Err(ReportError::ReplacesInput(input.into()).into());
        } else if let Some(file) = earlier.first().filter(|_| !self.overwrite) {
            return Err(ReportError::Exists(file.clone()).into());
        }
        let mut report = work()?;
        report.write(&self.open(name, writes)?)?;
        let is_stale = |file: &PathBuf| {
            !report.lists(file) && reported.iter().any(|x| x.file_name() == file.file_name())
        };
        for path in earlier.into_iter().filter(is_stale) {
            std::fs::remove_file(&path).map_err(|cause| ReportError::Write { path, cause })?;
        }
        Ok(report)
    }

    /// The folder that was named, or else the last that a run of this name has got.
    pub fn earlier(&self, name: &str) -> Option<PathBuf> {
        self.path.clone().or_else(|| {
            let number =
                |file: &str| file.strip_prefix(name)?.strip_prefix('-')?.parse::<u64>().ok();
            let runs =
                OutputFolder(Self::PARENT.into()).find(|file| number(file).is_some()).ok()?;
            runs.into_iter().max_by_key(|path| number(path.file_name()?.to_str()?))
        })
    }
}

/// Gives [`ReportError::Exists`] if something is at this path.
pub fn refuse_existing(path: &Path) -> Result<(), ReportError> {
    path.symlink_metadata().map_or(Ok(()), |_| Err(ReportError::Exists(path.into())))
}

/// Writes a file beside its place and renames it, so that it appears whole or not at all.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<(), ReportError> {
    let name = path.file_name().unwrap_or_default().display();
    let partial = path.with_file_name(format!(".{name}.{}.tmp", std::process::id()));
    let write = || {
        // Renaming would replace a device or a pipe.
        if path.metadata().is_ok_and(|found| !found.is_file()) {
            return std::fs::write(path, bytes);
        }
        let mut file = File::create(&partial)?;
        file.write_all(bytes)?;
        file.sync_all()?;
        std::fs::rename(&partial, path)
    };
    write().map_err(|cause| {
        _ = std::fs::remove_file(&partial);
        ReportError::Write { path: path.into(), cause }
    })
}
