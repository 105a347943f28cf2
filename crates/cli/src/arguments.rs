//! The arguments of the command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser};
use clap::{Args, Parser, Subcommand};
use graphnets::ops::DeviceChoice;
use graphnets::report::{Destination, OutputFolder, ReportError};

use crate::demos::DEMOS;
use crate::graphs::{Export, Import, Inspect, Predict, Train};
use crate::relations::Relations;
use crate::structure::{Clusters, Features, Forms, Functions};

/// Graph networks from the command line.
#[derive(Parser)]
#[command(name = "graphnets", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a built-in experiment, print its figures and draw a picture
    Demo(Demo),
    /// Say what was understood of graphs in files, or draw one
    Inspect(Inspect),
    /// Train and test a graph network on graphs in files
    Train(Train),
    /// Write a trained model's predictions to standard output, as CSV
    Predict(Predict),
    /// Write a trained model's weights as safetensors
    Export(Export),
    /// Make a copy of a trained model with the weights in a safetensors file
    Import(Import),
    /// Learn a relation between entities, such as "larger", and judge new pairs
    Relations(Box<Relations>),
    /// Find the form of a table's entities: a partition, a chain, a ring, a tree, a grid...
    Forms(Forms),
    /// Find clusters, however many there are
    Clusters(Clusters),
    /// Find latent features that entities share
    Features(Features),
    /// Find the trends and periods of a series, and extrapolate it
    Functions(Functions),
    /// List the devices that this build can use
    Devices {
        /// Print one JSON object instead of text
        #[arg(long)]
        json: bool,
    },
}

#[derive(Args)]
pub struct Demo {
    /// The experiment
    #[arg(default_value = DEMOS[0].name, value_parser = PossibleValuesParser::new(DEMOS.iter().map(|demo| demo.name)))]
    pub name: String,
    /// Name the experiments, and run none
    #[arg(long)]
    pub list: bool,
    #[command(flatten)]
    pub run: Run,
    #[command(flatten)]
    pub out: Out,
    #[command(flatten, next_help_heading = "Options of the demo `relations`")]
    pub relations: RelationsDemo,
}

#[derive(Args, Default, PartialEq)]
pub struct RelationsDemo {
    /// Feature vectors, in place of the synthetic ones
    #[arg(long, value_name = "FILE", requires = "ratings")]
    pub features: Vec<PathBuf>,
    /// A table of entities, with their ratings and a column `category`
    #[arg(long, value_name = "FILE", requires = "features")]
    pub ratings: Option<PathBuf>,
    /// The column of the ratings [default: size]
    #[arg(long, value_name = "COLUMN", requires = "ratings")]
    pub scale: Option<String>,
    /// Columns that are no features
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',', requires = "features")]
    pub ignore: Vec<String>,
    /// The least difference of two ratings that makes a pair [default: 0.5, and 0 with files]
    #[arg(long, value_name = "G")]
    pub min_gap: Option<f64>,
    /// The number of runs [default: 10]
    #[arg(long, value_name = "N")]
    pub runs: Option<usize>,
}

/// What every command that writes a folder takes.
#[derive(Args)]
pub struct Out {
    /// Write the files here [default: a new folder in graphnets-out]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace the files of an earlier run there
    #[arg(long)]
    overwrite: bool,
}

impl Out {
    pub fn destination(&self) -> Destination {
        Destination { path: self.out.clone(), overwrite: self.overwrite }
    }

    /// The folder of a demo, which writes a report, models and pictures.
    pub fn folder(&self, name: &str) -> Result<OutputFolder, ReportError> {
        self.destination().open(name, |file| {
            ["report.json", ".bpk", ".svg"].iter().any(|end| file.ends_with(end))
        })
    }
}

/// What every command that computes takes.
#[derive(Args)]
pub struct Run {
    /// Where the model runs: cpu, gpu or ndarray
    #[arg(long, default_value_t)]
    pub device: DeviceChoice,
    /// Stop training after this many epochs
    #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::new().range(1..))]
    pub epochs: Option<usize>,
    /// The seed of everything random [default: 0]
    #[arg(long)]
    pub seed: Option<u64>,
    /// Print one JSON object instead of text
    #[arg(long)]
    pub json: bool,
}
