//! Training and testing on graphs in files.

use std::time::Instant;

use burn::module::Module;
use burn::tensor::Device;
use graphnets_blocks::Init;
use graphnets_cores::EncodeProcessDecode;
use graphnets_data::{Encoding, GraphTables, Labels, Meaning, Split, Subset, Task};
use graphnets_graph::Level;
use graphnets_report::{OutputFolder, Report, first_names};
use serde_json::{Map, Value, json};

use crate::{
    Metric, Scores, TableModel, TrainError, Trained, Trainer, default_model, each_run, evaluate,
};

/// How the test rows are chosen.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub enum Protocol {
    /// As [`Split::random`] does.
    #[default]
    Random,
    /// By a column, as [`Split::from_column`] does.
    Column(String),
    /// Each row once, in this many [`Split::folds`].
    Folds(usize),
}

/// Trains the default network on tables, and tests it. This is `graphnets train`.
#[derive(Debug, Clone, Default)]
pub struct Experiment {
    /// The column to predict. A TU data set has a default.
    pub target: Option<String>,
    /// Overrides the kind of task that the column suggests.
    pub task: Option<Task>,
    /// How the test rows are chosen.
    pub protocol: Protocol,
    /// Columns that must not become features.
    pub ignored: Vec<String>,
    /// Overrides the number of epochs.
    pub epochs: Option<usize>,
    /// The seed of the splits, the initial weights and the order of the examples.
    pub seed: u64,
}

/// The outcome of one split.
struct Run {
    trained: Trained<EncodeProcessDecode>,
    validation: Option<Metric>,
    test: Option<Metric>,
}

impl Experiment {
    /// Trains one model for each split, and reports their scores. `folder` is asked for once
    /// the data has proved usable, and gets the models, a learning curve and the report.
    pub fn run(
        &self,
        tables: &GraphTables,
        device: &Device,
        folder: impl FnOnce() -> Result<OutputFolder, graphnets_report::ReportError>,
    ) -> Result<Report, TrainError> {
        let start = Instant::now();
        let labels = Labels::new(tables, self.target.as_deref(), self.task)?;
        let mut ignored = self.ignored.clone();
        let splits = match &self.protocol {
            Protocol::Random => vec![Split::random(tables, &labels, self.seed)?],
            Protocol::Folds(count) => Split::folds(tables, &labels, *count, self.seed)?,
            Protocol::Column(name) => {
                ignored.push(name.clone());
                vec![Split::from_column(tables, &labels, name, self.seed)?]
            }
        };
        let encodings = splits.iter().map(|split| Encoding::fit(tables, &labels, split, &ignored));
        let encodings = encodings.collect::<Result<Vec<_>, _>>()?;
        let folder = folder()?;

        let mut report = describe(tables, &splits[0], &encodings[0]);
        let name = |place: usize| match splits.len() {
            1 => "model.bpk".into(),
            _ => format!("model-fold-{}.bpk", place + 1),
        };
        let trainer =
            Trainer::new().with_batch_size(default_model::BATCH_SIZE).with_seed(self.seed);
        let run_and_save = |place: usize| {
            let (split, encoding) = (&splits[place], &encodings[place]);
            let run = self.run_split(tables, &labels, (split, encoding), &trainer, device)?;
            TableModel { network: run.trained.model.clone(), encoding: encoding.clone() }
                .save(folder.path().join(name(place)))?;
            Ok(run)
        };
        let side_by_side =
            splits.len() > 1 && *device == Device::flex() && is_small(tables, &encodings[0]);
        let runs = each_run::<Run, TrainError>(splits.len(), side_by_side, run_and_save)?;
        for place in 0..splits.len() {
            report.file(folder.path().join(name(place)));
        }
        let parameters = runs[0].trained.model.num_params();
        report.field("parameters", parameters).line("parameters", parameters);
        report_scores(&mut report, "validation", runs.iter().map(|run| run.validation).collect());
        report_scores(&mut report, "test", runs.iter().map(|run| run.test).collect());
        report
            .field("first_losses", Vec::from_iter(runs[0].trained.losses.iter().copied().take(20)));
        report.field("seed", self.seed).field("seconds", start.elapsed().as_secs_f64());
        report.picture("learning-curve", runs[0].trained.learning_curve()?).write(&folder)?;
        Ok(report)
    }

    fn run_split(
        &self,
        tables: &GraphTables,
        labels: &Labels,
        (split, encoding): (&Split, &Encoding),
        trainer: &Trainer,
        device: &Device,
    ) -> Result<Run, TrainError> {
        // Batching is quicker on the CPU, and a batch is one upload.
        let [training, validation, test] =
            encoding.examples(tables, labels, split, &Device::flex())?;
        let config = default_model::network(encoding, &training);
        let model = config.init(encoding.widths(), &mut Init::new(self.seed, device))?;
        let epochs = self.epochs.unwrap_or_else(|| default_model::epochs(&training));
        let trained = trainer.clone().with_epochs(epochs).fit(model, &training, &validation)?;
        let test = (!test.is_empty()).then(|| evaluate(&trained.model, &test)).transpose()?;
        let in_units =
            |scores: Scores| match (scores.metrics[encoding.level()]?, encoding.meaning()) {
                (Metric::Rmse(error), Meaning::Number { deviation, .. }) => {
                    Some(Metric::Rmse(error * deviation))
                }
                (metric, _) => Some(metric),
            };
        let (validation, test) =
            (trained.best().validation.and_then(in_units), test.and_then(in_units));
        Ok(Run { trained, validation, test })
    }
}

/// Whether folds may train side by side: small steps keep few threads busy, but each fold in
/// progress holds its own copy of the data.
fn is_small(tables: &GraphTables, encoding: &Encoding) -> bool {
    const MOST_ROWS: usize = 250_000;
    const MOST_VALUES: usize = 10_000_000;
    let rows = Level::ALL.map(|level| tables.count(level));
    let values = Level::ALL.map(|x| tables.count(x) * encoding.widths()[x].unwrap_or(0));
    rows.iter().sum::<usize>() <= MOST_ROWS && values.iter().sum::<usize>() <= MOST_VALUES
}

/// A report with the sizes of the data and the role of each column.
fn describe(tables: &GraphTables, split: &Split, encoding: &Encoding) -> Report {
    const NAMES_SHOWN: usize = 8;
    let [edges, nodes, graphs] = Level::ALL.map(|level| tables.count(level));
    let plural = if graphs == 1 { "" } else { "s" };
    let mut report = Report::new(format!("{graphs} graph{plural}, {nodes} nodes, {edges} edges"));
    report.field("graphs", graphs).field("nodes", nodes).field("edges", edges);

    let roles = encoding.roles();
    let mut by_role: Vec<(&str, Vec<&str>)> = Vec::new();
    for role in &roles {
        match by_role.iter_mut().find(|(name, _)| *name == role.role) {
            Some((_, columns)) => columns.push(&role.column),
            None => by_role.push((&role.role, vec![&role.column])),
        }
    }
    for (role, columns) in by_role {
        report.line(role, first_names(&columns, NAMES_SHOWN));
    }
    report.field(
        "columns",
        Map::from_iter(roles.into_iter().map(|x| (x.column, Value::from(x.role)))),
    );

    let [train, validation, test] =
        [Subset::Train, Subset::Validation, Subset::Test].map(|x| split.rows(x).len());
    report.field("rows", json!({"train": train, "validation": validation, "test": test}));
    report.line(
        "rows",
        format!("{train} for training, {validation} for validation, {test} for the test"),
    );
    report
}

/// Adds the mean of the splits' scores, and each of them if there are several.
fn report_scores(report: &mut Report, subset: &str, metrics: Option<Vec<Metric>>) {
    let Some(metrics) = metrics else {
        report.field(subset, Value::Null).line(subset, "no rows");
        return;
    };
    let values: Vec<f64> = metrics.iter().map(|metric| metric.value()).collect();
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let mean_metric = match metrics[0] {
        Metric::Accuracy(_) => Metric::Accuracy(mean),
        Metric::Rmse(_) => Metric::Rmse(mean),
    };
    report.field("metric", mean_metric.name()).field(subset, mean);
    match values.len() {
        1 => report.line(subset, mean_metric),
        folds => report
            .line(subset, format!("{mean_metric}, the mean of {folds} folds"))
            .field(&format!("{subset}_folds"), values),
    };
}
