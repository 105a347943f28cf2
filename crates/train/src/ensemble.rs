//! The models in the folder of a run. This is `graphnets predict`.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use burn::tensor::Device;
use graphnets_data::{GraphTables, Predictions};
use graphnets_report::{Destination, OutputFolder};

use crate::experiment::{RECORD, remove};
use crate::{FileError, TableModel, TrainError};

/// The one model of a run, or those of its folds, whose answers are averaged.
#[derive(Debug, Clone)]
pub struct Ensemble(Vec<TableModel>);

/// The name of a run's only model, or of that of a fold, counted from 0.
pub(crate) fn model_name(fold: Option<usize>) -> String {
    fold.map_or("model.bpk".into(), |fold| format!("model-fold-{}.bpk", fold + 1))
}

pub(crate) fn is_model_name(name: &str) -> bool {
    let fold = || name.strip_prefix("model-fold-")?.strip_suffix(".bpk")?.parse::<usize>().ok();
    name == model_name(None) || fold().is_some()
}

impl Ensemble {
    /// Reads the folder of a run, or the file of one model.
    pub fn load(path: impl AsRef<Path>, device: &Device) -> Result<Self, FileError> {
        let path = path.as_ref();
        let only = if path.is_dir() { path.join(model_name(None)) } else { path.into() };
        let is_alone = only.exists() || !path.is_dir();
        let files =
            if is_alone { vec![only] } else { OutputFolder::at(path)?.find(is_model_name)? };
        if files.is_empty() {
            let cause =
                "it holds no `model.bpk`; if training was cut short, finish it with `--resume`";
            return Err(FileError::Read {
                path: path.into(),
                cause: std::io::Error::new(ErrorKind::NotFound, cause),
            });
        }
        files.iter().map(|file| TableModel::load(file, device)).collect::<Result<_, _>>().map(Self)
    }

    /// Each model.
    pub fn models(&self) -> &[TableModel] {
        &self.0
    }

    /// The model, unless there are several.
    pub fn into_only(mut self) -> Result<TableModel, TrainError> {
        let several =
            TrainError::Setting("the folder holds a model for each fold; name the file of one");
        self.0.pop().filter(|_| self.0.is_empty()).ok_or(several)
    }

    /// Saves a model as that of a new folder, which [`load`](Self::load) takes. Gives its path.
    pub fn save_only(model: &TableModel, destination: &Destination) -> Result<PathBuf, FileError> {
        let folder = destination.open("import", |name| is_model_name(name) || name == RECORD)?;
        // An earlier run there must not be resumed over this model.
        remove(folder.find(|name| name == RECORD)?)?;
        let path = folder.path().join(model_name(None));
        model.save(&path).map(|()| path)
    }

    /// As [`TableModel::predict`]. Models of links give the [`new_links`](Self::new_links), 10 a node.
    pub fn predict(&self, tables: &GraphTables) -> Result<Predictions, TrainError> {
        match self.0[0].encoding.is_for_links() {
            true => self.new_links(tables, 10),
            false => self.mean(|model| model.predict(tables)),
        }
    }

    /// As [`TableModel::predict_pairs`].
    pub fn predict_pairs(
        &self,
        tables: &GraphTables,
        pairs: &[(usize, usize)],
    ) -> Result<Predictions, TrainError> {
        self.mean(|model| model.predict_pairs(tables, pairs))
    }

    /// For each node, the likeliest `count` of its [`unlinked_pairs`](GraphTables::unlinked_pairs).
    pub fn new_links(&self, tables: &GraphTables, count: usize) -> Result<Predictions, TrainError> {
        Ok(self.predict_pairs(tables, &tables.unlinked_pairs())?.likeliest_links(count))
    }

    /// What these tables have that no model was trained on, such as unseen categories.
    pub fn surprises(&self, tables: &GraphTables) -> Result<Vec<String>, TrainError> {
        let each = self.0.iter().map(|model| model.encoding.surprises(tables));
        let each = each.collect::<Result<Vec<_>, _>>()?;
        // Folds differ in their rare categories, so the shortest list has those that are news to all.
        Ok(each.into_iter().min_by_key(|notes| notes.concat().len()).unwrap_or_default())
    }

    fn mean(
        &self,
        predict: impl Fn(&TableModel) -> Result<Predictions, TrainError>,
    ) -> Result<Predictions, TrainError> {
        let all = self.0.iter().map(predict).collect::<Result<_, _>>()?;
        Predictions::mean(all)
            .ok_or(TrainError::Setting("the models in the folder have different targets"))
    }
}
