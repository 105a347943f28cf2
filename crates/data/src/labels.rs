//! The columns to be predicted.

use graphnets_graph::Level;
use serde::{Deserialize, Serialize};

use crate::encoding::{are_codes, moments, sorted_distinct};
use crate::table::{Content, FEW};
use crate::tables::Located;
use crate::{DataError, GraphTables, Meaning};

/// What kind of answer is wanted.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Task {
    /// One of the values that the column has.
    Classification,
    /// A number.
    Regression,
    /// Whether two nodes have an edge. It needs no column.
    Links,
}

/// The columns to be predicted, all of one table.
#[derive(Debug, Clone)]
pub struct Labels {
    pub(crate) level: Level,
    pub(crate) columns: Vec<LabelColumn>,
    pub(crate) links: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct LabelColumn {
    pub name: String,
    /// Empty for regression.
    pub classes: Vec<String>,
    /// For each row, the number, the place among the classes, or NaN.
    pub answers: Vec<f64>,
}

impl Labels {
    /// Takes the named columns, or without any those that a TU or OGB data set has as its labels.
    /// A name that ends in `*` stands for all that start so.
    ///
    /// Unless `task` says otherwise, text means classes, and so do whole numbers that take up to
    /// 16 values, or whose column's name ends in `label`, `class` or `category`.
    pub fn new(
        tables: &GraphTables,
        columns: &[impl AsRef<str>],
        task: Option<Task>,
    ) -> Result<Self, DataError> {
        let unsuitable = |name: &str, cause: &str| {
            Err(DataError::UnsuitableColumn { name: name.into(), cause: cause.into() })
        };
        let chosen = match (task, columns.first()) {
            (Some(Task::Links), None) => return Ok(Self::links(tables)),
            (Some(Task::Links), Some(name)) => {
                return unsuitable(
                    name.as_ref(),
                    "cannot be the target of link prediction, which has none",
                );
            }
            (_, None) => tables.select(&tables.default_targets)?,
            (_, Some(_)) => tables.select(columns)?,
        };
        let level = chosen.first().ok_or_else(|| DataError::NoTarget(tables.column_names()))?.level;
        for (place, located) in chosen.iter().enumerate() {
            if located.level != level {
                return unsuitable(&located.full_name(), "is not in the table of the first target");
            } else if chosen[..place].iter().any(|other| other.is(located)) {
                return unsuitable(&located.full_name(), "is named twice as a target");
            }
        }
        let columns = chosen.iter().map(|&located| LabelColumn::new(located, task));
        Ok(Self { level, columns: columns.collect::<Result<_, _>>()?, links: false })
    }

    /// Every edge but a loop is an example of a link.
    fn links(tables: &GraphTables) -> Self {
        let answers = tables.edges().map(|(from, to)| if from == to { f64::NAN } else { 1.0 });
        let classes = vec!["0".into(), "1".into()];
        let column = LabelColumn { name: "link".into(), classes, answers: answers.collect() };
        Self { level: Level::Edges, columns: vec![column], links: true }
    }

    /// Whether edges, nodes or graphs have the answers.
    pub fn level(&self) -> Level {
        self.level
    }

    /// The share of the commonest class among these rows, if there is one target, of classes.
    pub fn majority(&self, rows: &[usize]) -> Option<f64> {
        let [column] = &self.columns[..] else { return None };
        let mut counts = vec![0u32; if self.links { 0 } else { column.classes.len() }];
        for answer in rows.iter().map(|&row| column.answers[row]).filter(|x| !x.is_nan()) {
            *counts.get_mut(answer as usize)? += 1;
        }
        let total: u32 = counts.iter().sum();
        counts
            .into_iter()
            .max()
            .filter(|_| total > 0)
            .map(|most| f64::from(most) / f64::from(total))
    }

    pub(crate) fn rows(&self) -> usize {
        self.columns[0].answers.len()
    }

    pub(crate) fn has_answer(&self, row: usize) -> bool {
        self.columns.iter().any(|column| !column.answers[row].is_nan())
    }
}

impl LabelColumn {
    fn new(Located { table, column, .. }: Located, task: Option<Task>) -> Result<Self, DataError> {
        let content = match task {
            Some(Task::Regression) => column.numbers().map(Content::Numbers),
            Some(_) => Ok(column.content().cloned().unwrap_or(Content::Text)),
            None => column.content().cloned().and_then(|content| match content {
                Content::Text => column.check_classes().map(|()| content),
                Content::Numbers(_) => Ok(content),
            }),
        };
        let (classes, answers): (Vec<&str>, Vec<f64>) = match content.map_err(|x| table.fault(x))? {
            Content::Text => {
                let words = (0..column.distinct().len()).map(|code| column.word(code));
                let mut classes: Vec<_> = words.clone().flatten().collect();
                classes.sort_unstable();
                classes.dedup();
                let place = |word: Option<&str>| Some(classes.binary_search(&word?).ok()? as f64);
                let places = words.map(|word| place(word).unwrap_or(f64::NAN)).collect();
                (classes, places)
            }
            Content::Numbers(mut numbers) => {
                let distinct = sorted_distinct(numbers.iter().copied());
                let mut classes = Vec::new();
                if task.map_or_else(|| are_codes(column, &distinct), |x| x == Task::Classification)
                {
                    // Each class is spelled as it first is in the file.
                    classes.resize(distinct.len(), "");
                    let cells = numbers.iter_mut().enumerate().rev().filter(|(_, x)| !x.is_nan());
                    for (code, number) in cells {
                        let place = distinct.partition_point(|other| other < number);
                        (classes[place], *number) = (column.distinct().get(code), place as f64);
                    }
                }
                (classes, numbers)
            }
        };
        let distinct = sorted_distinct(answers.iter().copied()).len();
        let answers: Vec<_> = column.codes().iter().map(|&code| answers[code as usize]).collect();
        let (name, rows) = (column.name.clone(), answers.iter().filter(|x| !x.is_nan()).count());
        let cause = if distinct < 2 {
            "has fewer than two different values, so there is nothing to learn".into()
        } else if classes.len() > FEW && 2 * classes.len() > rows {
            let hint = if matches!(column.content(), Ok(Content::Numbers(_))) {
                "; try `--task regression`"
            } else {
                ""
            };
            format!(
                "has {distinct} different values in {rows} rows, which is too many for classes{hint}"
            )
        } else {
            return Ok(Self {
                name,
                classes: classes.into_iter().map(String::from).collect(),
                answers,
            });
        };
        Err(DataError::UnsuitableColumn { name, cause })
    }

    /// Fits the scale of a regression target to these rows.
    pub fn meaning(&self, rows: &[usize]) -> Meaning {
        if !self.classes.is_empty() {
            return Meaning::Classes(self.classes.clone());
        }
        let (mean, deviation) = moments(rows.iter().map(|&row| self.answers[row]));
        Meaning::Number { mean, deviation }
    }
}
