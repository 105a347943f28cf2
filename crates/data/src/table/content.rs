//! Whether the cells of a column are numbers, text or missing.

use std::borrow::Cow;
use std::collections::HashMap;

use rayon::prelude::*;

use super::column::{Column, Fault};
use crate::text::excerpt;

/// The most distinct whole numbers that are taken for categories.
pub(crate) const FEW: usize = 16;

/// Cells that mean "missing" in any column, and those that mean it among numbers.
const MISSING: [&str; 5] = ["", "n/a", "#n/a", "nan", "null"];
const MISSING_NUMBER: [&str; 5] = ["na", "none", "?", "-", "."];

#[derive(Debug, Clone)]
pub(crate) enum Content {
    /// One for each distinct cell, and NaN for a missing one.
    Numbers(Vec<f64>),
    Text,
}

impl Column {
    /// Numbers if all cells are numbers or missing, and otherwise text. Many numbers with a few
    /// cells of text among them are a fault, since either reading would be wrong.
    pub fn content(&self) -> Result<&Content, Fault> {
        let decide = || {
            let numbers = self.read_numbers();
            let known = || numbers.iter().filter(|number| !number.is_nan());
            let (count, words) = (known().count(), self.words_among(&numbers).count());
            let measured = count > FEW || known().any(|number| number.fract() != 0.0);
            let plain = (words == 0 && count > 0) || (measured && count > words);
            let formatted = || {
                let sample = self.distinct().iter().take(1000);
                let count = sample.clone().filter(|cell| is_formatted_number(cell)).count();
                count > FEW && 2 * count > sample.len()
            };
            if plain || formatted() {
                self.checked(numbers).map(Content::Numbers)
            } else {
                Ok(Content::Text)
            }
        };
        self.content.get_or_init(decide).as_ref().map_err(Clone::clone)
    }

    /// The distinct cells as numbers, with NaN for a missing one. The decimal mark may be a point
    /// or a comma.
    pub fn numbers(&self) -> Result<Vec<f64>, Fault> {
        match self.content.get() {
            Some(Ok(Content::Numbers(numbers))) => Ok(numbers.clone()),
            _ => self.checked(self.read_numbers()),
        }
    }

    /// A distinct cell as text, unless it is missing.
    pub fn word(&self, code: usize) -> Option<&str> {
        Some(self.distinct().get(code)).filter(|cell| !is_among(cell, &MISSING))
    }

    /// Refuses text that would become a class, but is more likely a slip or a missing value.
    pub fn check_classes(&self) -> Result<(), Fault> {
        let codes = 0..self.distinct().len();
        let is_number: Vec<_> =
            codes.clone().map(|code| Some(read_number(self.word(code)?).is_some())).collect();
        let rows = |kind| {
            self.codes().iter().filter(|&&code| is_number[code as usize] == Some(kind)).count()
        };
        let (mostly_numbers, mut spellings) = (rows(true) > 4 * rows(false), HashMap::new());
        for code in codes {
            let Some(cell) = self.word(code) else { continue };
            let doubt = if let Some(other) =
                spellings.insert(with_plain_spaces(cell).to_lowercase(), cell)
            {
                format!(
                    "differs from `{}` only in case or in its spaces; correct it",
                    excerpt(other)
                )
            } else if cell == "NA" || cell == "?" {
                "may mean a missing value; if so, empty the cell".into()
            } else if mostly_numbers && is_number[code] == Some(false) {
                "is text among numbers; correct it".into()
            } else {
                continue;
            };
            let cause = format!("{doubt}, or make it a class with `--task classification`");
            return Err(self.fault(code, &cause));
        }
        Ok(())
    }

    /// Whether its first cells are numbers, of which one can only have a decimal comma.
    pub(super) fn shows_decimal_commas(&self) -> bool {
        let mut sample = self.distinct().iter().take(1000);
        sample.clone().any(|cell| cell.contains(',') && !may_be_thousands(cell, ','))
            && sample.all(|cell| read_number(cell).is_some() || is_missing_number(cell))
    }

    fn read_numbers(&self) -> Vec<f64> {
        let codes = (0..self.distinct().len()).into_par_iter().with_min_len(1 << 14);
        codes.map(|code| read_number(self.distinct().get(code)).unwrap_or(f64::NAN)).collect()
    }

    fn words_among(&self, numbers: &[f64]) -> impl Iterator<Item = usize> {
        let is_word =
            |&x: &usize| numbers[x].is_nan() && !is_missing_number(self.distinct().get(x));
        (0..numbers.len()).filter(is_word)
    }

    fn checked(&self, numbers: Vec<f64>) -> Result<Vec<f64>, Fault> {
        if let Some(code) = self.words_among(&numbers).next() {
            let cause = "is not a plain number; correct it, or pass `--ignore` for this column";
            return Err(self.fault(code, cause));
        }
        if let Some(code) = numbers.iter().position(|&number| (number as f32).is_infinite()) {
            return Err(self.fault(code, "is infinite, or too large for a 32-bit float"));
        }
        let cell = |code: usize| self.distinct().get(code);
        let marked = |mark: char| {
            let codes = if self.distinct().has(mark) { 0..numbers.len() } else { 0..0 };
            let numbers = &numbers;
            codes.filter(move |&code| !numbers[code].is_nan() && cell(code).contains(mark))
        };
        let doubtful = |mark| marked(mark).all(|code| may_be_thousands(cell(code), mark));
        // No program writes `950` beside `1.250` for decimals.
        let looks_grouped = || {
            let is_bare = |code: usize| numbers[code].abs() > 0.0 && !cell(code).contains('.');
            marked('.').any(|code| cell(code).ends_with('0')) && (0..numbers.len()).any(is_bare)
        };
        let (code, cause) = match [',', '.'].map(|mark| marked(mark).next()) {
            [Some(code), Some(_)] => (code, "has a comma, but other cells have a decimal point"),
            [Some(code), None] if !self.among_commas && doubtful(',') => (
                code,
                "may have a decimal comma or a thousands separator; write a point, or no separator",
            ),
            [None, Some(code)] if self.among_commas && doubtful('.') => (
                code,
                "may have a decimal point or a thousands separator, as other columns have decimal commas; write a comma, or no separator",
            ),
            [None, Some(code)] if doubtful('.') && looks_grouped() => (
                code,
                "may have a decimal point or a thousands separator; write no separator, or the same decimals in every cell",
            ),
            _ => return Ok(numbers),
        };
        Err(self.fault(code, cause))
    }
}

/// Text that is pasted from a web page has no-break spaces.
pub(crate) fn with_plain_spaces(cell: &str) -> Cow<'_, str> {
    if cell.contains('\u{a0}') { cell.replace('\u{a0}', " ").into() } else { cell.into() }
}

/// Whether a cell is one of these words, in any case.
pub fn is_among(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// Whether a cell among numbers means "missing".
pub fn is_missing_number(cell: &str) -> bool {
    is_among(cell, &MISSING) || is_among(cell, &MISSING_NUMBER)
}

/// The number in a cell, with a decimal point or comma, and a plain or a typeset minus sign.
pub fn read_number(cell: &str) -> Option<f64> {
    let respelled = || {
        let differs = cell.contains([',', '−']);
        differs.then(|| cell.replacen(',', ".", 1).replace('−', "-").parse().ok())?
    };
    let any = || cell.parse().ok().or_else(respelled).filter(|number: &f64| !number.is_nan());
    short_decimal(cell.as_bytes()).or_else(any)
}

/// Up to 15 digits around a point are exact as a whole number, so one division rounds them rightly.
#[inline]
fn short_decimal(cell: &[u8]) -> Option<f64> {
    let (sign, digits) = cell.strip_prefix(b"-").map_or((1.0, cell), |digits| (-1.0, digits));
    let (mut whole, mut scale) = (0i64, 0i64);
    for &byte in Some(digits).filter(|digits| (2..=15).contains(&digits.len()))? {
        match byte {
            b'0'..=b'9' => (whole, scale) = (10 * whole + i64::from(byte & 15), 10 * scale),
            b'.' if scale == 0 => scale = 1,
            _ => return None,
        }
    }
    Some(sign * whole as f64 / scale.max(1) as f64)
}

/// Whether a cell is a number with separators, a currency or a per cent sign.
fn is_formatted_number(cell: &str) -> bool {
    let digits: String =
        cell.chars().filter(|sign| !" \u{a0}\u{202f},.'’%$€£()".contains(*sign)).collect();
    let is_date_or_address =
        cell.split('.').count() > 2 && cell.split('.').skip(1).any(|part| part.len() < 3);
    read_number(digits.trim_end_matches('-')).is_some() && !is_date_or_address
}

/// Whether a number with one such mark has the form of `12,345`.
fn may_be_thousands(cell: &str, mark: char) -> bool {
    let (head, tail) =
        cell.trim_start_matches(['-', '+', '−']).split_once(mark).unwrap_or_default();
    (1..=3).contains(&head.len()) && !head.starts_with('0') && tail.len() == 3
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn short_decimals_have_the_bits_of_the_standard_parser() {
        let mut rng = crate::Generator::seed_from_u64(0);
        for _ in 0..100_000 {
            let length = rng.random_range(0..18);
            let cell: String = (0..length)
                .map(|_| char::from(b"00123456789.-"[rng.random_range(0..13)]))
                .collect();
            assert_eq!(
                read_number(&cell).map(f64::to_bits),
                cell.parse().ok().map(f64::to_bits),
                "{cell}"
            );
        }
    }
}
