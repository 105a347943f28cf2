//! Training and testing on graphs in files.

mod architecture;
mod config;
mod fold;
mod parts;
mod recipe;
mod run_folder;
mod summary;

use std::fmt::Debug;
use std::time::Instant;

use burn::tensor::Device;
use graphnets_data::{ColumnChoice, GraphTables, Labels, Split, Task};
use graphnets_report::{Destination, Report};
use serde::{Deserialize, Serialize};

use crate::{TableModel, TrainError, Trainer, each_run};
pub use config::{Config, Kind, ModelConfig, TrainingConfig};
use fold::{Fold, Setting};
use run_folder::{ARCHITECTURE, NAME, Record, RunFolder};
pub(crate) use run_folder::{RECORD, remove};

/// How the test rows are chosen.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Protocol {
    /// By the [`Split::only_column`] if there is one, and else as [`Split::random`] does.
    #[default]
    Automatic,
    /// By a column, as [`Split::from_column`] does.
    Column(String),
    /// Each row once, in this many [`Split::folds`].
    Folds(usize),
}

/// Trains a model that suits some tables, and tests it beside a baseline that ignores the edges.
/// This is `graphnets train`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Experiment {
    /// The columns to predict. A TU or OGB data set has its own.
    pub targets: Vec<String>,
    /// Overrides the kind of task that the columns suggest.
    pub task: Option<Task>,
    /// How the test rows are chosen.
    pub protocol: Protocol,
    /// Overrides which columns are features.
    pub columns: ColumnChoice,
    /// Overrides the architecture and the training settings.
    pub config: Option<Config>,
    /// The epoch after which training stops, as in [`Trainer::with_last_epoch`].
    pub epochs: Option<usize>,
    /// The seed of the splits, the initial weights and the order of the examples. The default is 0.
    pub seed: Option<u64>,
}

impl Experiment {
    /// Trains on each split, and reports the scores. The folder is made once the data has proved
    /// usable, and gets the models, their checkpoints, a learning curve and the report.
    pub fn run(
        &self,
        tables: &GraphTables,
        device: &Device,
        destination: &Destination,
    ) -> Result<Report, TrainError> {
        self.train(tables, device, destination, false)
    }

    /// Goes on with the run in a folder, and ends with the weights that it would have had without a
    /// break. Fields that have their default are taken from that run, and of the others only
    /// `epochs` may differ. If no run has started there, this starts one.
    pub fn resume(
        &self,
        tables: &GraphTables,
        device: &Device,
        destination: &Destination,
    ) -> Result<Report, TrainError> {
        let earlier = destination.earlier(NAME);
        let record = earlier.as_deref().map(Record::read).transpose()?.flatten();
        let Some((path, Record { data, experiment: saved, .. })) = earlier.zip(record) else {
            return self.run(tables, device, destination);
        };
        let lower = |names: &[String]| names.join(",").to_lowercase();
        let differences = [
            (data != tables.checksum()).then(|| "other data, or another `--directed`".into()),
            difference("targets", lower(&self.targets), lower(&saved.targets)),
            difference("task", self.task, saved.task),
            difference("split", self.protocol.clone(), saved.protocol.clone()),
            difference(
                "ignored columns",
                lower(&self.columns.ignored),
                lower(&saved.columns.ignored),
            ),
            difference("features", lower(&self.columns.features), lower(&saved.columns.features)),
            (self.config.is_some() && self.config != saved.config).then(|| "another config".into()),
            self.seed
                .filter(|&seed| seed != saved.seed())
                .map(|_| format!("the seed {}", saved.seed())),
        ];
        if let Some(difference) = differences.into_iter().flatten().next() {
            return Err(TrainError::OtherRun { path, difference });
        }
        Self { epochs: self.epochs.or(saved.epochs), ..saved }.train(
            tables,
            device,
            &Destination { path: Some(path), overwrite: destination.overwrite },
            true,
        )
    }

    fn seed(&self) -> u64 {
        self.seed.unwrap_or_default()
    }

    fn splits(&self, tables: &GraphTables, labels: &Labels) -> Result<Vec<Split>, TrainError> {
        let column = match &self.protocol {
            Protocol::Folds(count) => {
                return Ok(Split::folds(tables, labels, *count, self.seed())?);
            }
            Protocol::Column(name) => Some(name.clone()),
            Protocol::Automatic => Split::only_column(tables, labels, &self.columns.ignored)?,
        };
        Ok(vec![match column {
            Some(name) => Split::from_column(tables, labels, &name, self.seed())?,
            None => Split::random(tables, labels, self.seed())?,
        }])
    }

    fn train(
        &self,
        tables: &GraphTables,
        device: &Device,
        destination: &Destination,
        resumes: bool,
    ) -> Result<Report, TrainError> {
        let (start, labels) = (Instant::now(), Labels::new(tables, &self.targets, self.task)?);
        let trainer = self
            .epochs
            .into_iter()
            .fold(Trainer::new().with_seed(self.seed()), Trainer::with_last_epoch);
        let setting = Setting { experiment: self, tables, labels: &labels, device, trainer };
        let folds =
            self.splits(tables, &labels)?.into_iter().map(|split| Fold::new(&setting, split));
        let folds = folds.collect::<Result<Vec<_>, _>>()?;
        folds[0].check(&setting)?;

        let run = RunFolder::open(destination, &Record::new(tables.checksum(), self), resumes)?;
        let run_fold =
            |place: usize| folds[place].run(&setting, |name| run.checkpoint(place, name));
        let outcomes = each_run(folds.len(), folds[0].is_small(&setting), run_fold)?;

        let (mut report, first) =
            (summary::summarise(tables, &labels, &folds[0].split, &outcomes), &outcomes[0].model);
        let models = outcomes.iter().map(|x| TableModel {
            network: x.model.trained.model.clone(),
            encoding: x.model.encoding.clone(),
        });
        for path in run.save(&models.collect::<Vec<_>>())? {
            report.file(path);
        }
        let edited =
            std::fs::read(run.folder.path().join(ARCHITECTURE)).is_ok_and(|x| !folds[0].wrote(&x));
        if destination.overwrite || !edited {
            report.file(run.folder.write(ARCHITECTURE, &first.recipe.config().to_toml())?);
        }
        if !matches!(self.protocol, Protocol::Folds(_)) {
            folds[0]
                .split
                .doubts(tables, &labels, &self.columns.ignored)?
                .iter()
                .for_each(|x| _ = report.warning(x));
        }
        report.field("seed", self.seed()).field("seconds", start.elapsed().as_secs_f64());
        report.picture("learning-curve", first.trained.learning_curve()?).write(&run.folder)?;
        Ok(report)
    }
}

fn difference<T: Default + PartialEq + Debug>(name: &str, given: T, saved: T) -> Option<String> {
    (given != T::default() && given != saved).then(|| format!("the {name} {saved:?}"))
}
