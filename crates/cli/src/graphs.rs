//! The commands for graphs in files.

use std::error::Error;
use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Args, ValueEnum};
use graphnets::data::{self, ColumnChoice, DataError, GraphTables, Predictions};
use graphnets::ops::DeviceChoice;
use graphnets::prelude::Device;
use graphnets::report::{Report, refuse_existing, write_whole};
use graphnets::train::{Config, Ensemble, Experiment, Protocol, export_safetensors};

use crate::arguments::{Out, Run};

type Outcome<T = Report> = Result<T, Box<dyn Error>>;

#[derive(Args)]
pub struct Graphs {
    /// A folder of tables, a TU or OGB data set, or an edge list, GraphML, GML or node-link JSON file
    path: PathBuf,
    /// Take every edge as directed, whatever the files say
    #[arg(long)]
    directed: bool,
}

impl Graphs {
    fn read(&self) -> Result<GraphTables, DataError> {
        let tables = GraphTables::read(&self.path)?;
        Ok(if self.directed { tables.into_directed() } else { tables })
    }
}

#[derive(Args)]
pub struct Inspect {
    #[command(flatten)]
    graphs: Graphs,
    /// Draw a graph of up to 500 nodes into this SVG file
    #[arg(long, value_name = "FILE")]
    draw: Option<PathBuf>,
    /// The id of the graph to draw [default: the first]
    #[arg(long, value_name = "ID", requires = "draw")]
    graph: Option<String>,
    /// Colour the nodes by this column
    #[arg(long, alias = "color", value_name = "COLUMN", requires = "draw")]
    colour: Option<String>,
    /// Replace the drawing if it is there
    #[arg(long, requires = "draw")]
    overwrite: bool,
    /// Print one JSON object instead of text
    #[arg(long)]
    pub json: bool,
}

impl Inspect {
    pub fn report(&self) -> Outcome {
        self.draw.iter().filter(|_| !self.overwrite).try_for_each(|path| refuse_existing(path))?;
        let tables = self.graphs.read()?;
        let mut report = tables.summary();
        if let Some(path) = &self.draw {
            write_whole(
                path,
                tables.draw(self.graph.as_deref(), self.colour.as_deref())?.svg().as_bytes(),
            )?;
            report.file(path.clone());
        }
        Ok(report)
    }
}

#[derive(Args)]
pub struct Train {
    #[command(flatten)]
    graphs: Graphs,
    /// The columns to predict [default for TU and OGB: their labels]
    #[arg(long, value_name = "COLUMN,...")]
    target: Vec<String>,
    /// The kind of target [default: by the column's values]
    #[arg(long)]
    task: Option<Task>,
    /// A column that says train, val or valid, and test [default: the only such column, or else a random split]
    #[arg(long, value_name = "COLUMN", conflicts_with = "folds")]
    split: Option<String>,
    /// Cross-validate in K folds
    #[arg(long, value_name = "K")]
    folds: Option<usize>,
    /// Keep these columns from becoming features; `name*` stands for all that start so
    #[arg(long, value_name = "COLUMN,...")]
    ignore: Vec<String>,
    /// Use only these columns as features
    #[arg(long, value_name = "COLUMN,...")]
    features: Vec<String>,
    /// A TOML file that sets the architecture and the training
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Go on with the run in this folder [default: that of --out, or else the last run]
    #[arg(long, value_name = "DIR")]
    resume: Option<Option<PathBuf>>,
    #[command(flatten)]
    pub run: Run,
    #[command(flatten)]
    out: Out,
}

#[derive(Clone, Copy, ValueEnum)]
enum Task {
    Classification,
    Regression,
    /// Whether two nodes have an edge; it needs no --target
    #[value(aliases = ["links", "link-prediction"])]
    Link,
}

impl Train {
    pub fn report(&self) -> Outcome {
        let split = self.split.clone().map(Protocol::Column);
        let experiment = Experiment {
            targets: self.target.clone(),
            task: self.task.map(|task| match task {
                Task::Classification => data::Task::Classification,
                Task::Regression => data::Task::Regression,
                Task::Link => data::Task::Links,
            }),
            protocol: split.or(self.folds.map(Protocol::Folds)).unwrap_or_default(),
            columns: ColumnChoice { ignored: self.ignore.clone(), features: self.features.clone() },
            config: self.config.as_ref().map(Config::read).transpose()?,
            epochs: self.run.epochs,
            seed: self.run.seed,
        };
        let mut destination = self.out.destination();
        if let Some(Some(folder)) = &self.resume
            && destination.path.get_or_insert(folder.clone()) != folder
        {
            return Err(
                "a run goes on in its own folder, so `--out` cannot name another than `--resume`"
                    .into(),
            );
        }
        let (device, tables) = (self.run.device.open()?, self.graphs.read()?);
        let start = if self.resume.is_some() { Experiment::resume } else { Experiment::run };
        Ok(start(&experiment, &tables, &device, &destination)?)
    }
}

#[derive(Args)]
pub struct Predict {
    /// The folder of a run of `train`, or one of its models
    model: PathBuf,
    #[command(flatten)]
    graphs: Graphs,
    /// For a model of links: a table or an edge list of the pairs to judge
    #[arg(long, value_name = "FILE")]
    pairs: Option<PathBuf>,
    /// For a model of links: how many new links to give for each node [default: 10]
    #[arg(long, value_name = "K", conflicts_with = "pairs", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    top: Option<usize>,
    /// Where the model runs: cpu, gpu or ndarray
    #[arg(long, default_value_t)]
    device: DeviceChoice,
}

impl Predict {
    pub fn predictions(&self) -> Outcome<Predictions> {
        let (models, tables) =
            (Ensemble::load(&self.model, &self.device.open()?)?, self.graphs.read()?);
        models.surprises(&tables)?.iter().for_each(|note| eprintln!("warning: {note}"));
        Ok(match (&self.pairs, self.top) {
            (Some(path), _) => models.predict_pairs(&tables, &tables.read_pairs(path)?)?,
            (None, Some(count)) => models.new_links(&tables, count)?,
            (None, None) => models.predict(&tables)?,
        })
    }
}

#[derive(Args)]
pub struct Export {
    /// The folder of a run of `train`, or one of its models
    model: PathBuf,
    /// The safetensors file to write
    file: PathBuf,
    /// Replace the file if it is there
    #[arg(long)]
    overwrite: bool,
}

impl Export {
    pub fn report(&self) -> Outcome {
        if !self.overwrite {
            refuse_existing(&self.file)?;
        }
        export_safetensors(
            Ensemble::load(&self.model, &Device::flex())?.into_only()?.network(),
            &self.file,
        )?;
        Ok(Report::new("Exported the weights").file(self.file.clone()).clone())
    }
}

#[derive(Args)]
pub struct Import {
    /// The folder of a run of `train`, or one of its models, which gives the architecture and the columns
    model: PathBuf,
    /// The safetensors file to read
    file: PathBuf,
    #[command(flatten)]
    out: Out,
}

impl Import {
    pub fn report(&self) -> Outcome {
        let model = Ensemble::load(&self.model, &Device::flex())?
            .into_only()?
            .with_safetensors(&self.file)?;
        Ok(Report::new("Imported the weights")
            .file(Ensemble::save_only(&model, &self.out.destination())?)
            .clone())
    }
}
