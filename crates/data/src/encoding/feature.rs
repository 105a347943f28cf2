//! How one column becomes numbers that a model can read.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::roles::words;
use crate::table::{Column, Content, FEW, FastMap, Fault, with_plain_spaces};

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
    /// One column of a bag of words, whose rows are scaled to a sum of 1. A missing cell is 0.
    Word,
}

/// What a distinct cell becomes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoded {
    /// The one place that it sets, and the value there.
    Value(usize, f32),
    Missing,
    Unseen,
}

/// The rows of a table that an encoding may learn from.
pub(super) struct Rows {
    /// Those of the graphs that training sees. They decide the kind of a feature.
    pub seen: Vec<usize>,
    /// Those of the training part. They decide its scale.
    pub training: Vec<usize>,
}

/// The mean and the standard deviation, or 1 for that if it is 0. NaN is left out.
pub(crate) fn moments(values: impl Iterator<Item = f64> + Clone) -> (f64, f64) {
    let values = values.filter(|value| !value.is_nan());
    let count = values.clone().count().max(1) as f64;
    let mean = values.clone().sum::<f64>() / count;
    let deviation = (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt();
    (mean, if deviation > 1e-12 * mean.abs() { deviation } else { 1.0 })
}

/// Without NaN.
pub(crate) fn sorted_distinct(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.filter(|x| !x.is_nan()).map(|value| value + 0.0).collect();
    values.sort_unstable_by(f64::total_cmp);
    values.dedup();
    values
}

/// Whether distinct numbers are more likely to name things than to measure them.
pub(crate) fn are_codes(column: &Column, distinct: &[f64]) -> bool {
    let says_little = |word: &String| {
        ["id", "code", "index", "idx"].contains(&&**word) || word.parse::<u32>().is_ok()
    };
    let last_word = || words(column).into_iter().rfind(|word| !says_little(word));
    let named =
        || last_word().is_some_and(|x| ["label", "labels", "class", "category"].contains(&&*x));
    distinct.iter().all(|value| value.fract() == 0.0)
        && (distinct.len() <= FEW || column.coded || named())
}

/// The share of these rows that are not 0, if the column can be a word's presence, count or weight,
/// and whether it is only 0 and 1.
pub(super) fn word_density(column: &Column, rows: &[usize]) -> Option<(f64, bool)> {
    let Ok(Content::Numbers(numbers)) = column.content() else { return None };
    let fits =
        |x: f64| (0.0..=1.0).contains(&x) || (x.fract() == 0.0 && (0.0..=255.0).contains(&x));
    let (mut filled, mut binary) = (0, true);
    for number in rows.iter().map(|&row| numbers[column.code(row)]).filter(|&x| x != 0.0) {
        fits(number).then_some(())?;
        (filled, binary) = (filled + 1, binary && number == 1.0);
    }
    let density = f64::from(filled) / rows.len() as f64;
    (density < if binary { 0.5 } else { 0.25 }).then_some((density, binary))
}

impl Feature {
    /// Fits an encoding, or says why the column is no feature. Text that is `wanted` is no free text.
    pub(super) fn fit(
        column: &Column,
        rows: &Rows,
        wanted: bool,
    ) -> Result<Result<Self, &'static str>, Fault> {
        let mut counts = vec![0; column.distinct().len()];
        rows.seen.iter().for_each(|&row| counts[column.code(row)] += 1);
        let seen = || (0..counts.len()).filter(|&code| counts[code] > 0);
        Ok(match column.content()? {
            Content::Text => {
                let mut present = FastMap::<Cow<str>, usize>::default();
                for (code, word) in seen().filter_map(|code| Some((code, column.word(code)?))) {
                    *present.entry(with_plain_spaces(word)).or_default() += counts[code];
                }
                let (distinct, filled) = (present.len(), present.values().sum::<usize>());
                let free = (distinct > FEW && 2 * distinct > filled)
                    || (distinct > 4 && distinct == filled);
                if distinct == 0 || (distinct == 1 && filled == rows.seen.len()) {
                    Err(if distinct == 0 { "empty" } else { "constant" })
                } else if free && !wanted {
                    Err("free text")
                } else {
                    let mut names: Vec<_> = present.into_iter().collect();
                    names.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
                    names.truncate(MOST_CATEGORIES);
                    names.sort_unstable();
                    Ok(Self::Categories(names.into_iter().map(|(name, _)| name.into()).collect()))
                }
            }
            Content::Numbers(numbers) => {
                let distinct = sorted_distinct(seen().map(|code| numbers[code]));
                let flagged = seen().any(|code| numbers[code].is_nan());
                let moments =
                    || moments(rows.training.iter().map(|&row| numbers[column.code(row)]));
                if distinct.len() + usize::from(flagged) <= 1 {
                    Err("constant")
                } else if distinct == [0.0, 1.0] {
                    Ok(Self::Number { mean: 0.0, deviation: 1.0, flagged })
                } else if are_codes(column, &distinct) && distinct.len() <= MOST_CATEGORIES {
                    Ok(Self::Codes(distinct))
                } else {
                    let (mean, deviation) = moments();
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
            Self::Word => 1,
        }
    }

    /// What each distinct cell of the column becomes.
    pub(super) fn encode(&self, column: &Column) -> Result<Vec<Encoded>, Fault> {
        let one_hot =
            |place: Option<usize>| place.map_or(Encoded::Unseen, |x| Encoded::Value(x, 1.0));
        let of_numbers = |missing: Encoded, encode: &dyn Fn(f64) -> Encoded| {
            let encode = |number: f64| if number.is_nan() { missing } else { encode(number) };
            Ok(column.numbers()?.into_iter().map(encode).collect())
        };
        match *self {
            Self::Categories(ref names) => {
                // A spreadsheet saves `true` as `TRUE`.
                let lower = names.iter().map(|name| name.to_lowercase()).zip(0..);
                let lower: FastMap<_, _> = lower.collect();
                let exact: FastMap<_, _> = names.iter().map(String::as_str).zip(0..).collect();
                let place = |word: &str| {
                    exact.get(word).or_else(|| lower.get(&word.to_lowercase())).copied()
                };
                let words = (0..column.distinct().len()).map(|code| column.word(code));
                Ok(words
                    .map(|word| {
                        word.map_or(Encoded::Missing, |x| one_hot(place(&with_plain_spaces(x))))
                    })
                    .collect())
            }
            Self::Codes(ref codes) => {
                of_numbers(Encoded::Missing, &|x| one_hot(codes.iter().position(|&code| code == x)))
            }
            Self::Number { mean, deviation, flagged } => {
                let missing = if flagged { Encoded::Value(1, 1.0) } else { Encoded::Missing };
                of_numbers(missing, &|x| Encoded::Value(0, ((x - mean) / deviation) as f32))
            }
            Self::Word => of_numbers(Encoded::Missing, &|x| Encoded::Value(0, x as f32)),
        }
    }
}

impl fmt::Display for Feature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number { mean: 0.0, deviation: 1.0, flagged: false } => f.write_str("0 or 1"),
            Self::Number { flagged: false, .. } => f.write_str("number"),
            Self::Number { flagged: true, .. } => {
                f.write_str("number, imputed and flagged if missing")
            }
            Self::Word => f.write_str("bag of words"),
            _ => write!(f, "{} categories", self.width()),
        }
    }
}
