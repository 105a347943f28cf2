//! Turning tables into graphs and examples, in the same way for training and for later use.

mod encoder;
mod feature;
mod fit;
mod measured;
mod positions;
mod roles;

use burn::tensor::Device;
use graphnets_graph::{Graph, Level, Widths};
use serde::{Deserialize, Serialize};

pub(crate) use encoder::Encoder;
pub(crate) use feature::{are_codes, moments, sorted_distinct};
pub use fit::ColumnChoice;
pub(crate) use roles::{is_split, masked_subset, names_subsets};

use crate::tables::full_name;
use crate::{DataError, Example, GraphTables, Labels, Meaning, Split, Subset, Target};
use feature::Feature;
use positions::Positions;

const DIRECTION_WIDTH: usize = 2;

/// Which columns a model reads and how, and what its output means.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Encoding {
    features: Vec<(Level, String, Feature)>,
    unused: Vec<(Level, String, String)>,
    /// Whether the last attributes of an edge say which way it points.
    directed: bool,
    positions: Option<Positions>,
    level: Level,
    targets: Vec<(String, Meaning)>,
    links: bool,
}

/// What became of a column.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ColumnRole {
    /// Its name with its table's, such as `nodes.degree`.
    pub column: String,
    /// Its role, in words.
    pub role: String,
}

impl Encoding {
    /// Also tells each node where it lies in the one graph of these tables, which nothing else does
    /// for nodes without features. Such an encoding refuses any other graph.
    pub fn with_positions(self, tables: &GraphTables) -> Self {
        Self { positions: Some(Positions::new(tables)), ..self }
    }

    /// The widths of the graphs that it makes. Nodes without features get the constant 1.
    pub fn widths(&self) -> Widths {
        Widths::from_fn(|level| {
            let widths = self.features.iter().filter(|x| x.0 == level).map(|x| x.2.width());
            let added = match level {
                Level::Edges => self.directed.then_some(DIRECTION_WIDTH),
                Level::Nodes => self.positions.as_ref().map(|_| Positions::WIDTH),
                Level::Globals => None,
            };
            widths.chain(added).reduce(|sum, x| sum + x).or((level == Level::Nodes).then_some(1))
        })
    }

    /// Whether some column of this level is a feature.
    pub fn has_features(&self, level: Level) -> bool {
        self.features.iter().any(|feature| feature.0 == level)
    }

    /// The level of the targets.
    pub fn level(&self) -> Level {
        self.level
    }

    /// Whether it is for link prediction, whose examples [`LinkExamples`](crate::LinkExamples) makes.
    pub fn is_for_links(&self) -> bool {
        self.links
    }

    /// Whether edges have their direction as an attribute.
    pub fn is_directed(&self) -> bool {
        self.directed
    }

    /// The name of each target, and what its outputs stand for. They lie side by side in a row.
    pub fn targets(&self) -> &[(String, Meaning)] {
        &self.targets
    }

    /// The number of columns that a model must give.
    pub fn output_width(&self) -> usize {
        self.targets.iter().map(|(_, meaning)| meaning.width()).sum()
    }

    /// Whether one that was read from a file can be used.
    pub fn is_sound(&self) -> bool {
        let mut widths = (self.features.iter().map(|x| x.2.width()))
            .chain(self.targets.iter().map(|(_, meaning)| meaning.width()));
        let fits_links = || self.output_width() == 2 && !self.has_features(Level::Globals);
        !self.targets.is_empty() && widths.all(|width| width > 0) && (!self.links || fits_links())
    }

    /// The role of each target, of each feature, and of each column that is left out.
    pub fn roles(&self) -> Vec<ColumnRole> {
        let role = |level, name: &str, role| ColumnRole { column: full_name(level, name), role };
        let targets = self.targets.iter().filter(|_| !self.links).map(|(name, meaning)| {
            let kind = match meaning {
                Meaning::Classes(names) if names.len() <= 4 => names.join(" or "),
                Meaning::Classes(names) => format!("{} classes", names.len()),
                Meaning::Number { .. } => "number".into(),
            };
            role(self.level, name, format!("target: {kind}"))
        });
        let features = self
            .features
            .iter()
            .map(|(level, name, x)| role(*level, name, format!("feature: {x}")));
        let added = [
            self.directed.then(|| role(Level::Edges, "(direction)", "feature: direction".into())),
            self.positions
                .as_ref()
                .map(|_| role(Level::Nodes, "(position)", "feature: place in the graph".into())),
        ];
        let unused =
            self.unused.iter().map(|(level, name, x)| role(*level, name, format!("unused: {x}")));
        targets.chain(features).chain(added.into_iter().flatten()).chain(unused).collect()
    }

    /// Each graph of the tables, with the row of the target's table behind each of its edges,
    /// its nodes or itself. Reverse edges that were added come last, and have no row.
    pub fn graphs(
        &self,
        tables: &GraphTables,
        device: &Device,
    ) -> Result<Vec<(Graph, Vec<usize>)>, DataError> {
        let encoder = Encoder::new(self, tables)?;
        let graph = |number: usize| {
            let rows =
                Level::ALL.map(|level| tables.graphs(level).members(number).collect::<Vec<_>>());
            let answered = rows[self.level as usize].clone();
            Ok((encoder.graph(rows, device)?.0, answered))
        };
        (0..tables.count(Level::Globals)).map(graph).collect()
    }

    /// The examples for training, for validation and for the test. Each has the graphs with rows
    /// in that subset, and masks all other rows.
    pub fn examples(
        &self,
        tables: &GraphTables,
        labels: &Labels,
        split: &Split,
        device: &Device,
    ) -> Result<[Vec<Example>; 3], DataError> {
        let mut examples = [const { Vec::new() }; 3];
        for (graph, rows) in self.graphs(tables, device)? {
            for subset in [Subset::Train, Subset::Validation, Subset::Test] {
                let counts = |row: usize| split.subset(row) == Some(subset);
                if !rows.iter().any(|&row| counts(row)) {
                    continue;
                }
                let targets =
                    self.targets.iter().zip(&labels.columns).map(|((_, meaning), column)| {
                        let answer =
                            |&row: &usize| if counts(row) { column.answers[row] } else { f64::NAN };
                        let mut answers: Vec<_> = rows.iter().map(answer).collect();
                        answers.resize(graph.topology().count(self.level), f64::NAN);
                        meaning.encode(&answers)
                    });
                let example = Example::new(graph.clone(), self.level, Target::several(targets))?;
                examples[subset as usize].push(example);
            }
        }
        Ok(examples)
    }

    /// What these tables have that training did not: unseen categories, missing values, or another
    /// kind of edge. It is an error if they lack a feature.
    pub fn surprises(&self, tables: &GraphTables) -> Result<Vec<String>, DataError> {
        Ok(Encoder::new(self, tables)?.surprises())
    }
}
