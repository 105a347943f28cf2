//! Turning tables into graphs and examples, in the same way for training and for later use.

use burn::Tensor;
use burn::tensor::{Device, TensorData};
use graphnets_graph::{ByLevel, Graph, Level, Widths};
use serde::{Deserialize, Serialize};

use crate::column::Column;
use crate::feature::Feature;
use crate::tables::full_name;
use crate::{DataError, Example, GraphTables, Labels, Meaning, Split, Subset};

/// Which columns a model reads and how, and what its output means.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Encoding {
    features: Vec<(Level, String, Feature)>,
    unused: Vec<(Level, String, String)>,
    level: Level,
    target: String,
    meaning: Meaning,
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
    /// Chooses the features, and fits them to the graphs that have training rows.
    ///
    /// Text and whole numbers of up to 16 values become categories, 0 and 1 stay, and other
    /// numbers are standardised. The target, the `ignored` columns, ids, splits, constants and
    /// free text are left out.
    pub fn fit(
        tables: &GraphTables,
        labels: &Labels,
        split: &Split,
        ignored: &[String],
    ) -> Result<Self, DataError> {
        let training = split.rows(Subset::Train);
        let mut trained = vec![false; tables.count(Level::Globals)];
        training
            .iter()
            .for_each(|&row| trained[tables.graphs(labels.level).ids()[row] as usize] = true);
        let rows = Level::ALL.map(|level| {
            let graphs = tables.graphs(level).ids();
            (0..graphs.len()).filter(|&row| trained[graphs[row] as usize]).collect::<Vec<_>>()
        });
        let ignored = ignored.iter().map(|name| Ok(tables.column(name)?.full_name()));
        let ignored: Vec<_> = ignored.collect::<Result<_, DataError>>()?;

        let (mut features, mut unused) = (Vec::new(), Vec::new());
        for located in tables.columns() {
            let (level, name) = (located.level, located.column.name.clone());
            let feature = if (level, &name) == (labels.level, &labels.name) {
                continue;
            } else if ignored.contains(&located.full_name()) {
                Err("ignored")
            } else if located.column.is_named(&labels.name) {
                Err("named like the target")
            } else if name.is_empty() {
                Err("no name")
            } else {
                Feature::fit(located.column, &rows[level as usize])
                    .map_err(|x| located.table.fault(x))?
            };
            match feature {
                Ok(feature) => features.push((level, name, feature)),
                Err(reason) => unused.push((level, name, reason.to_owned())),
            }
        }
        // The order of the columns in a file must not change the model.
        features.sort_by_cached_key(|(level, name, _)| (*level as usize, name.to_lowercase()));
        let (level, target, meaning) =
            (labels.level, labels.name.clone(), labels.meaning(&training));
        Ok(Self { features, unused, level, target, meaning })
    }

    /// The widths of the graphs that it makes. Nodes without features get the constant 1.
    pub fn widths(&self) -> Widths {
        Widths::from_fn(|level| {
            let widths = self.features.iter().filter(|x| x.0 == level).map(|x| x.2.width());
            widths.reduce(|sum, width| sum + width).or((level == Level::Nodes).then_some(1))
        })
    }

    /// The level of the target.
    pub fn level(&self) -> Level {
        self.level
    }

    /// What a model's output stands for.
    pub fn meaning(&self) -> &Meaning {
        &self.meaning
    }

    /// The role of the target, of each feature, and of each column that is left out.
    pub fn roles(&self) -> Vec<ColumnRole> {
        let role = |level, name: &str, role| ColumnRole { column: full_name(level, name), role };
        let target = match &self.meaning {
            Meaning::Classes(names) if names.len() <= 4 => {
                format!("target: {}", names.join(" or "))
            }
            Meaning::Classes(names) => format!("target: {} classes", names.len()),
            Meaning::Number { .. } => "target: number".into(),
        };
        let features = self
            .features
            .iter()
            .map(|(level, name, x)| role(*level, name, format!("feature: {x}")));
        let unused =
            self.unused.iter().map(|(level, name, x)| role(*level, name, format!("unused: {x}")));
        [role(self.level, &self.target, target)].into_iter().chain(features).chain(unused).collect()
    }

    /// Each graph of the tables, with the row of the target's table behind each of its edges,
    /// its nodes or itself. Reverse edges that were added come last, and have no row.
    pub fn graphs(
        &self,
        tables: &GraphTables,
        device: &Device,
    ) -> Result<Vec<(Graph, Vec<usize>)>, DataError> {
        let encoders = ByLevel::try_from_fn(|level| {
            self.widths()[level].map(|width| Encoder::new(self, tables, level, width)).transpose()
        })?;
        let graph = |number: usize| {
            let (topology, rows) = tables.structure(number)?;
            let mut graph = Graph::new(topology);
            for (level, encoder) in encoders.iter() {
                graph = graph.with(
                    level,
                    Tensor::from_data(encoder.encode(&rows[level as usize]), device),
                )?;
            }
            Ok((graph, tables.graphs(self.level).members(number).collect()))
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
                let answer = |&row: &usize| {
                    labels.answers[row].filter(|_| split.subset(row) == Some(subset))
                };
                let mut answers: Vec<_> = rows.iter().map(answer).collect();
                if answers.iter().any(Option::is_some) {
                    answers.resize(graph.topology().count(self.level), None);
                    let example =
                        Example::new(graph.clone(), self.level, self.meaning.encode(&answers))?;
                    examples[subset as usize].push(example);
                }
            }
        }
        Ok(examples)
    }
}

/// The features of one level, ready for the columns at hand.
struct Encoder<'a> {
    columns: Vec<(&'a Column, Vec<(usize, f32)>)>,
    width: usize,
}

impl<'a> Encoder<'a> {
    fn new(
        encoding: &Encoding,
        tables: &'a GraphTables,
        level: Level,
        width: usize,
    ) -> Result<Self, DataError> {
        let present: std::collections::HashMap<_, _> = tables
            .columns()
            .filter(|x| x.level == level)
            .map(|x| (x.column.name.to_lowercase(), x))
            .collect();
        let (mut columns, mut start) = (Vec::new(), 0);
        for (_, name, feature) in encoding.features.iter().filter(|x| x.0 == level) {
            let missing = || DataError::NoSuchColumn {
                name: full_name(level, name),
                known: tables.column_names(),
            };
            let located = present.get(&name.to_lowercase()).ok_or_else(missing)?;
            let cells =
                feature.encode(located.column).map_err(|fault| located.table.fault(fault))?;
            columns.push((
                located.column,
                cells.into_iter().map(|(place, x)| (start + place, x)).collect(),
            ));
            start += feature.width();
        }
        Ok(Self { columns, width })
    }

    fn encode(&self, rows: &[usize]) -> TensorData {
        let mut values = vec![f32::from(self.columns.is_empty()); rows.len() * self.width];
        for (&row, out) in rows.iter().zip(values.chunks_exact_mut(self.width)) {
            for (column, cells) in &self.columns {
                let (place, value) = cells[column.code(row)];
                out[place] = value;
            }
        }
        TensorData::new(values, [rows.len(), self.width])
    }
}
