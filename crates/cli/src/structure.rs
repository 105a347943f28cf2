//! The arguments of `forms`, `clusters`, `features` and `functions`, and their library calls.

use std::error::Error;
use std::path::{Path, PathBuf};

use clap::builder::BoolishValueParser;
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
    /// A table with a row for each entity
    file: PathBuf,
    /// The column that names the entities [default: `name`, or text that hardly repeats]
    #[arg(long, value_name = "COLUMN")]
    names: Option<String>,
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
    /// Whether the first row names the columns [default: as it looks]
    #[arg(long, value_name = "yes|no", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    header: Option<bool>,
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
        let table = self.table.read(&self.common, self.kind.is_some())?;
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
        self.common.write("forms", &self.table.file, || search.report(&data, &self.evidence))
    }
}

impl Clusters {
    pub fn run(&self) -> Outcome {
        let table = self.table.read(&self.sampler.common, self.kind.is_some())?;
        let cluster = match self.kind {
            None | Some(ClusterKind::Features) => Clustering::of_features,
            Some(ClusterKind::Relation) => Clustering::of_relation,
        };
        self.sampler.common.write("clusters", &self.table.file, || {
            cluster(&table, &self.sampler.sampling())?.report()
        })
    }
}

impl Features {
    pub fn run(&self) -> Outcome {
        let (table, sampling) =
            (self.table.read(&self.sampler.common, true)?, self.sampler.sampling());
        self.sampler.common.write("features", &self.table.file, || {
            LatentFeatures::find(&table, &sampling)?.report()
        })
    }
}

impl Functions {
    pub fn run(&self) -> Outcome {
        let series =
            Series::read(&self.file, self.x.as_deref(), self.y.as_deref(), self.common.header)?;
        let search = KernelSearch { depth: self.depth, seed: self.common.seed };
        self.common.write("functions", &self.file, || search.fit(&series)?.report(self.ahead))
    }
}

impl Table {
    fn read(&self, common: &Common, kind_is_known: bool) -> Result<Measurements, Box<dyn Error>> {
        let layout = TableLayout {
            header: common.header,
            names: self.names.clone(),
            ignored: self.ignore.clone(),
        };
        let table = Measurements::read(&self.file, &layout)?;
        if !kind_is_known && table.is_pairwise() {
            return Err(
                "the columns seem to be the entities, so say what the cells are with `--kind`"
                    .into(),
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
    fn write(
        &self,
        name: &str,
        input: &Path,
        work: impl FnOnce() -> Result<Report, StructureError>,
    ) -> Outcome {
        Ok((
            self.out.destination().fill(name, input, |file| is_output(name, file), work)?,
            self.json,
        ))
    }
}

/// Whether a command writes a file of this name.
fn is_output(command: &str, file: &str) -> bool {
    let own: &[&str] = match command {
        "forms" => &["best.svg", "best.dot", "evidence.svg"],
        "clusters" => &["clusters.csv", "column-clusters.csv", "clusters.svg", "together.svg"],
        "features" => &["features.csv", "weights.csv", "features.svg", "weights.svg"],
        _ => &["forecast.csv", "function.svg", "parts.svg"],
    };
    let is_graph = |stem: &str| Hypothesis::all().any(|x| x.to_string().replace(' ', "-") == stem);
    let stem = file.strip_suffix(".svg").or(file.strip_suffix(".dot"));
    file == "report.json"
        || own.contains(&file)
        || (command == "forms" && stem.is_some_and(is_graph))
}
