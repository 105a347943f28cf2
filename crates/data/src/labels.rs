//! The column to be predicted.

use graphnets_graph::Level;
use serde::{Deserialize, Serialize};

use crate::column::{Content, FEW};
use crate::feature::{are_codes, moments, sorted_distinct};
use crate::{DataError, GraphTables, Target};

/// What kind of answer is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// One of the values that the column has.
    Classification,
    /// A number.
    Regression,
}

/// The column to be predicted, with an answer for each row that has one.
#[derive(Debug, Clone)]
pub struct Labels {
    pub(crate) level: Level,
    pub(crate) name: String,
    /// Empty for regression.
    pub(crate) classes: Vec<String>,
    /// The number, or the place among the classes.
    pub(crate) answers: Vec<Option<f64>>,
}

impl Labels {
    /// Takes the named column, or a TU data set's graph label.
    ///
    /// Unless `task` says otherwise, text means classes, and so do whole numbers that take up to
    /// 16 values, or whose column has `label`, `class` or `category` in its name.
    pub fn new(
        tables: &GraphTables,
        column: Option<&str>,
        task: Option<Task>,
    ) -> Result<Self, DataError> {
        let name = column
            .or(tables.default_target)
            .ok_or_else(|| DataError::NoTarget(tables.column_names()))?;
        let located = tables.column(name)?;
        let column = located.column;
        let content = match task {
            Some(Task::Regression) => column.numbers().map(Content::Numbers),
            Some(Task::Classification) => column.content().or_else(|_| Ok(column.text())),
            None => column.content().and_then(|content| match &content {
                Content::Text(cells) => column.check_classes(cells).map(|()| content),
                Content::Numbers(_) => Ok(content),
            }),
        };
        let (classes, answers): (Vec<String>, Vec<Option<f64>>) =
            match content.map_err(|x| located.table.fault(x))? {
                Content::Text(cells) => {
                    let mut classes: Vec<_> = cells.iter().flatten().cloned().collect();
                    classes.sort_unstable();
                    let places = cells
                        .iter()
                        .map(|cell| Some(classes.binary_search(cell.as_ref()?).ok()? as f64))
                        .collect();
                    (classes, places)
                }
                Content::Numbers(numbers) => {
                    let distinct = sorted_distinct(numbers.iter().flatten().copied());
                    if task.map_or_else(
                        || are_codes(column, &distinct),
                        |task| task == Task::Classification,
                    ) {
                        let place =
                            |number: f64| distinct.partition_point(|&other| other < number) as f64;
                        (
                            distinct.iter().map(f64::to_string).collect(),
                            numbers.iter().map(|x| x.map(place)).collect(),
                        )
                    } else {
                        (Vec::new(), numbers)
                    }
                }
            };
        let distinct = sorted_distinct(answers.iter().flatten().copied()).len();
        let answers: Vec<_> = (0..column.rows()).map(|row| answers[column.code(row)]).collect();
        let cause = match answers.iter().flatten().count() {
            _ if distinct < 2 => {
                "has fewer than two different values, so there is nothing to learn".into()
            }
            rows if classes.len() > FEW && 2 * classes.len() > rows => {
                format!(
                    "has {distinct} different values in {rows} rows, which is too many for classes"
                )
            }
            _ => {
                return Ok(Self {
                    level: located.level,
                    name: column.name.clone(),
                    classes,
                    answers,
                });
            }
        };
        Err(DataError::UnsuitableColumn { name: column.name.clone(), cause })
    }

    /// Whether edges, nodes or graphs have the answers.
    pub fn level(&self) -> Level {
        self.level
    }

    /// Fits the scale of a regression target to these rows.
    pub(crate) fn meaning(&self, rows: &[usize]) -> Meaning {
        if !self.classes.is_empty() {
            return Meaning::Classes(self.classes.clone());
        }
        let (mean, deviation) = moments(rows.iter().filter_map(|&row| self.answers[row]));
        Meaning::Number { mean, deviation }
    }
}

/// What a model's output stands for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Meaning {
    /// One logit for each of these classes.
    Classes(Vec<String>),
    /// (x − mean) / deviation
    Number {
        /// The mean of the training targets.
        mean: f64,
        /// Their standard deviation.
        deviation: f64,
    },
}

/// An answer in the labels or the units of the data.
#[derive(Debug, Clone, PartialEq)]
pub enum Prediction {
    /// The most likely class.
    Class(String),
    /// The number.
    Number(f64),
}

impl Meaning {
    /// The number of columns that a model must give.
    pub fn width(&self) -> usize {
        match self {
            Self::Classes(names) => names.len(),
            Self::Number { .. } => 1,
        }
    }

    /// Reads one row of a model's output.
    ///
    /// # Panics
    /// If the row does not have this [`width`](Self::width).
    pub fn decode(&self, row: &[f32]) -> Prediction {
        assert_eq!(row.len(), self.width(), "an output row has the wrong width");
        match self {
            Self::Classes(names) => {
                Prediction::Class(names[crate::target::best_class(row)].clone())
            }
            Self::Number { mean, deviation } => {
                Prediction::Number(mean + deviation * f64::from(row[0]))
            }
        }
    }

    /// The rows without an answer are masked.
    pub(crate) fn encode(&self, answers: &[Option<f64>]) -> Target {
        let filled = answers.iter().map(|answer| answer.unwrap_or(0.0));
        let target = match self {
            Self::Classes(names) => {
                Target::classes(filled.map(|place| place as usize), names.len())
            }
            Self::Number { mean, deviation } => {
                Target::values(filled.map(|x| ((x - mean) / deviation) as f32), 1)
            }
        };
        target.with_mask(answers.iter().map(Option::is_some))
    }
}
