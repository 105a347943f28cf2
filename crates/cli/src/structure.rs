//! The arguments of `forms`, `clusters`, `features` and `functions`, and their library calls.

use std::error::Error;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use graphnets::forms::*;
use graphnets::report::Report;

use crate::arguments::Out;

type Outcome = Result<(Report, bool), Box<dyn Error>>;

#[derive(Args)]
pub struct Forms {
    #[command(flatten)]
    table: Table,
    /// What the cells are [default: features, unless the columns are the entities]
    #[arg(long)]
    kind: Option<Kind>,
    /// Rank only these forms
    #[arg(long, value_name = "FORM,...", value_delimiter = ',')]
    forms: Vec<Form>,
    /// Keep each form to graphs that no simpler one has, so that a grid is never a single row
    #[arg(long)]
    distinct: bool,
    /// Also rank the forms as if there were only so many features
    #[arg(long, value_name = "N,...", value_delimiter = ',')]
    evidence: Vec<usize>,
    /// Search this many times as long
    #[arg(long, value_name = "N", default_value_t = FormSearch::default().effort)]
    effort: usize,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, ValueEnum)]
enum Kind {
    /// A row of features for each entity
    Features,
    /// How alike each two entities are
    Similarity,
    /// Whether, or how often, the row acts on the column
    Relation,
}

#[derive(Args)]
pub struct Clusters {
    #[command(flatten)]
    table: Table,
    /// What the cells are [default: features, unless the columns are the entities]
    #[arg(long)]
    kind: Option<ClusterKind>,
    #[command(flatten)]
    sampler: Sampler,
}

#[derive(Clone, Copy, ValueEnum)]
enum ClusterKind {
    /// Numbers or categories, for a Dirichlet-process mixture
    Features,
    /// Whether, or how often, the row acts on the column, for the infinite relational model
    Relation,
}

#[derive(Args)]
pub struct Features {
    #[command(flatten)]
    table: Table,
    #[command(flatten)]
    sampler: Sampler,
}

#[derive(Args)]
pub struct Functions {
    /// A table with a row for each point
    file: PathBuf,
    /// The column of the input: numbers, or dates [default: `x`, or the first of two]
    #[arg(long, value_name = "COLUMN")]
    x: Option<String>,
    /// The column of the output [default: `y`, or the other of two]
    #[arg(long, value_name = "COLUMN")]
    y: Option<String>,
    /// How far to extrapolate, in the units of x [default: a quarter of its span]
    #[arg(long, value_name = "DISTANCE")]
    ahead: Option<f64>,
    /// The most base kernels to combine
    #[arg(long, value_name = "N", default_value_t = KernelSearch::default().depth)]
    depth: usize,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Table {
    /// A table with a row for each entity, and their names in the first column
    file: PathBuf,
    /// Columns to leave out
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    ignore: Vec<String>,
}

#[derive(Args)]
struct Sampler {
    /// The length of each of the four chains
    #[arg(long, value_name = "N", default_value_t = Sampling::default().sweeps)]
    sweeps: usize,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Common {
    /// The seed of everything random
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print one JSON object instead of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    out: Out,
}

impl Forms {
    pub fn run(&self) -> Outcome {
        let table = self.table.read(self.kind.is_some())?;
        let data = match self.kind {
            None | Some(Kind::Features) => Observations::features(&table),
            Some(Kind::Similarity) => Observations::similarities(&table),
            Some(Kind::Relation) => Observations::relation(&table),
        }?;
        let search = FormSearch {
            forms: self.forms.clone(),
            distinct: self.distinct,
            effort: self.effort,
            seed: self.common.seed,
        };
        self.common.write("forms", || search.report(&data, &self.evidence))
    }
}

impl Clusters {
    pub fn run(&self) -> Outcome {
        let table = self.table.read(self.kind.is_some())?;
        let cluster = match self.kind {
            None | Some(ClusterKind::Features) => Clustering::of_features,
            Some(ClusterKind::Relation) => Clustering::of_relation,
        };
        self.sampler
            .common
            .write("clusters", || cluster(&table, &self.sampler.sampling())?.report())
    }
}

impl Features {
    pub fn run(&self) -> Outcome {
        let (table, sampling) = (self.table.read(true)?, self.sampler.sampling());
        self.sampler.common.write("features", || LatentFeatures::find(&table, &sampling)?.report())
    }
}

impl Functions {
    pub fn run(&self) -> Outcome {
        let series = Series::read(&self.file, self.x.as_deref(), self.y.as_deref())?;
        let search = KernelSearch { depth: self.depth, seed: self.common.seed };
        self.common.write("functions", || search.fit(&series)?.report(self.ahead))
    }
}

impl Table {
    fn read(&self, kind_is_known: bool) -> Result<Measurements, Box<dyn Error>> {
        let table = Measurements::read(&self.file, &self.ignore)?;
        if !kind_is_known && table.is_pairwise() {
            return Err(
                "the columns are the entities, so say what the cells are with `--kind`".into()
            );
        }
        Ok(table)
    }
}

impl Sampler {
    fn sampling(&self) -> Sampling {
        Sampling { sweeps: self.sweeps, seed: self.common.seed }
    }
}

impl Common {
    fn write(&self, name: &str, work: impl FnOnce() -> Result<Report, StructureError>) -> Outcome {
        // Files in the way are refused before the work, but a new folder is made only after it.
        let (destination, writes) = (self.out.destination(), [".json", ".svg", ".dot", ".csv"]);
        let open = || destination.open(name, |file| writes.iter().any(|end| file.ends_with(end)));
        destination.path.is_some().then(open).transpose()?;
        let mut report = work()?;
        report.write(&open()?)?;
        Ok((report, self.json))
    }
}
