//! How one column becomes numbers that a model can read.

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Subset;
use crate::column::{Column, Content, FEW, Fault};

/// The most categories of one column. Rarer ones count as unseen.
const MOST_CATEGORIES: usize = 256;

/// The encoding of one column.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Feature {
    /// One-hot. An unseen or missing cell is all zeros.
    Categories(Vec<String>),
    /// The same for numbers, however they are spelled.
    Codes(Vec<f64>),
    /// (x − mean) / deviation. A missing cell is 0, and sets a second column if that is `flagged`.
    Number { mean: f64, deviation: f64, flagged: bool },
}

/// The mean and the standard deviation, or 1 for that if it is 0.
pub(crate) fn moments(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.clone().count().max(1) as f64;
    let mean = values.clone().sum::<f64>() / count;
    let deviation = (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
    (mean, if deviation > 0.0 { deviation } else { 1.0 })
}

pub(crate) fn sorted_distinct(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.map(|value| value + 0.0).collect();
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

/// Whether distinct numbers are more likely to name things than to measure them.
pub(crate) fn are_codes(column: &Column, distinct: &[f64]) -> bool {
    let name = column.name.to_lowercase();
    let named = ["label", "class", "category"]
        .into_iter()
        .any(|word| name.split(['_', ' ']).any(|x| x == word));
    distinct.iter().all(|value| value.fract() == 0.0) && (named || distinct.len() <= FEW)
}

impl Feature {
    /// Fits an encoding to some rows, or says why the column is no feature.
    pub fn fit(column: &Column, rows: &[usize]) -> Result<Result<Self, &'static str>, Fault> {
        if is_split(column) {
            return Ok(Err("a split"));
        }
        if is_id(column) {
            return Ok(Err("an id"));
        }
        let mut counts = vec![0; column.distinct().len()];
        rows.iter().for_each(|&row| counts[column.code(row)] += 1);
        let seen = || (0..counts.len()).filter(|&code| counts[code] > 0);
        Ok(match column.content()? {
            Content::Text(cells) => {
                let mut present: Vec<_> =
                    seen().filter_map(|code| Some((counts[code], cells[code].clone()?))).collect();
                let filled: usize = present.iter().map(|(count, _)| count).sum();
                if present.is_empty() || (present.len() == 1 && filled == rows.len()) {
                    Err("constant")
                } else if present.len() > FEW && 2 * present.len() > filled {
                    Err("free text")
                } else {
                    present.sort_by(|(a, left), (b, right)| b.cmp(a).then(left.cmp(right)));
                    let mut names: Vec<_> =
                        present.into_iter().take(MOST_CATEGORIES).map(|(_, name)| name).collect();
                    names.sort_unstable();
                    Ok(Self::Categories(names))
                }
            }
            Content::Numbers(numbers) => {
                let distinct = sorted_distinct(seen().filter_map(|code| numbers[code]));
                let flagged = seen().any(|code| numbers[code].is_none());
                if distinct.len() + usize::from(flagged) <= 1 {
                    Err("constant")
                } else if distinct == [0.0, 1.0] {
                    Ok(Self::Number { mean: 0.0, deviation: 1.0, flagged })
                } else if are_codes(column, &distinct) && distinct.len() <= MOST_CATEGORIES {
                    Ok(Self::Codes(distinct))
                } else {
                    let (mean, deviation) =
                        moments(rows.iter().filter_map(|&row| numbers[column.code(row)]));
                    Ok(Self::Number { mean, deviation, flagged })
                }
            }
        })
    }

    pub fn width(&self) -> usize {
        match self {
            Self::Categories(names) => names.len(),
            Self::Codes(codes) => codes.len(),
            Self::Number { flagged, .. } => 1 + usize::from(*flagged),
        }
    }

    /// For each distinct cell of the column: the one place that it sets, and the value there.
    pub fn encode(&self, column: &Column) -> Result<Vec<(usize, f32)>, Fault> {
        let one_hot = |place: Option<usize>| place.map_or((0, 0.0), |place| (place, 1.0));
        Ok(match *self {
            Self::Categories(ref names) => {
                let places: HashMap<_, _> = names.iter().zip(0..).collect();
                column.distinct().iter().map(|cell| one_hot(places.get(cell).copied())).collect()
            }
            Self::Codes(ref codes) => {
                let place = |number| codes.iter().position(|&code| Some(code) == number);
                column.numbers()?.into_iter().map(place).map(one_hot).collect()
            }
            Self::Number { mean, deviation, flagged } => {
                let encode = |number: Option<f64>| match number {
                    Some(number) => (0, ((number - mean) / deviation) as f32),
                    None => one_hot(flagged.then_some(1)),
                };
                column.numbers()?.into_iter().map(encode).collect()
            }
        })
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number { mean: 0.0, deviation: 1.0, flagged: false } => f.write_str("0 or 1"),
            Self::Number { flagged: false, .. } => f.write_str("number"),
            Self::Number { flagged: true, .. } => f.write_str("number, some missing"),
            _ => write!(f, "{} categories", self.width()),
        }
    }
}

fn is_split(column: &Column) -> bool {
    let name = column.name.to_lowercase();
    let words: Vec<_> = name.split(['_', ' ']).collect();
    let named = match words[..] {
        ["fold"] | ["cv", "fold"] => {
            column.distinct().iter().all(|cell| cell.parse::<u32>().is_ok())
        }
        ["is", subset] | [subset, "mask"] => Subset::from_cell(subset).is_some(),
        _ => words == ["split"],
    };
    let names =
        |subset| column.distinct().iter().any(|cell| Subset::from_cell(cell) == Some(subset));
    named || (names(Subset::Train) && (names(Subset::Test) || names(Subset::Validation)))
}

/// Ids and row numbers would leak the target of a file that is sorted by it.
fn is_id(column: &Column) -> bool {
    if column.distinct().len() < column.rows() {
        return false;
    }
    let name = column.name.to_lowercase();
    let last_word = name.rsplit(['_', ' ']).next();
    let numbers =
        column.distinct().iter().map(|cell| cell.parse::<f64>().ok().filter(|x| x.fract() == 0.0));
    let Some(numbers) = numbers.collect::<Option<Vec<_>>>() else { return last_word == Some("id") };
    let in_order = numbers.is_sorted() || numbers.iter().rev().is_sorted();
    matches!(last_word, Some("id" | "index" | "idx"))
        || name.starts_with("unnamed")
        || (in_order && numbers.len() > FEW)
}
