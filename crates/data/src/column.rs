//! One column of a table, and whether it holds numbers.

use std::collections::HashMap;

/// The most distinct whole numbers that are taken for categories.
pub(crate) const FEW: usize = 16;

/// Cells that mean "missing" in any column, and those that mean it among numbers.
const MISSING: [&str; 5] = ["", "n/a", "#n/a", "nan", "null"];
const MISSING_NUMBER: [&str; 5] = ["na", "none", "?", "-", "."];

/// Text cells, with each distinct one stored once.
#[derive(Debug, Clone, Default)]
pub(crate) struct Column {
    pub name: String,
    distinct: Vec<String>,
    lookup: HashMap<String, u32>,
    codes: Vec<u32>,
    /// Whether a cell may be stored again. Looking it up takes longer than reading a number.
    repeats: bool,
}

/// A row that keeps a column from being read, and why.
pub(crate) type Fault = (usize, String);

/// What the distinct cells of a column are, with `None` for a missing one.
pub(crate) enum Content {
    Numbers(Vec<Option<f64>>),
    Text(Vec<Option<String>>),
}

impl Column {
    pub fn new(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// A column that is only read row by row, and so need not find its distinct cells.
    pub fn with_repeats(name: &str) -> Self {
        Self { repeats: true, ..Self::new(name) }
    }

    pub fn push(&mut self, cell: &str) {
        let repeated = self.codes.last().filter(|&&code| self.distinct[code as usize] == cell);
        let code = repeated.or_else(|| self.lookup.get(cell)).copied().unwrap_or_else(|| {
            self.distinct.push(cell.to_owned());
            if !self.repeats {
                self.lookup.insert(cell.to_owned(), self.distinct.len() as u32 - 1);
            }
            self.distinct.len() as u32 - 1
        });
        self.codes.push(code);
    }

    /// Reads `7.0` as `7`, since a column of whole numbers is often saved as floats.
    pub fn into_ids(self) -> Self {
        let whole = |cell: &str| {
            cell.strip_suffix(".0").is_some_and(|digits| digits.parse::<i64>().is_ok())
        };
        if !self.distinct.iter().all(|cell| whole(cell)) {
            return self;
        }
        let distinct: Vec<String> =
            self.distinct.iter().map(|cell| cell[..cell.len() - 2].into()).collect();
        Self { lookup: distinct.iter().cloned().zip(0..).collect(), distinct, ..self }
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }

    pub fn cell(&self, row: usize) -> &str {
        &self.distinct[self.code(row)]
    }

    /// The place of a row's cell among the distinct ones.
    pub fn code(&self, row: usize) -> usize {
        self.codes[row] as usize
    }

    pub fn code_of(&self, cell: &str) -> Option<usize> {
        self.lookup.get(cell).map(|&code| code as usize)
    }

    pub fn rows(&self) -> usize {
        self.codes.len()
    }

    /// The distinct cells, in the order of their first rows.
    pub fn distinct(&self) -> &[String] {
        &self.distinct
    }

    /// Numbers if all cells are numbers or missing, and otherwise text. Many numbers with a few
    /// cells of text among them are a fault, since either reading would be wrong.
    pub fn content(&self) -> Result<Content, Fault> {
        let cells = || self.distinct.iter();
        let numbers: Vec<f64> = cells().filter_map(|cell| read_number(cell)).collect();
        let words =
            cells().filter(|cell| read_number(cell).is_none() && !is_missing_number(cell)).count();
        let measured = numbers.len() > FEW || numbers.iter().any(|number| number.fract() != 0.0);
        let plain = (words == 0 && !numbers.is_empty()) || (measured && numbers.len() > words);
        let formatted = || {
            let count = cells().filter(|cell| is_formatted_number(cell)).count();
            count > FEW && 2 * count > self.distinct.len()
        };
        if plain || formatted() { self.numbers().map(Content::Numbers) } else { Ok(self.text()) }
    }

    /// The distinct cells as text.
    pub fn text(&self) -> Content {
        let text = |cell: &String| (!is_among(cell, &MISSING)).then(|| cell.clone());
        Content::Text(self.distinct.iter().map(text).collect())
    }

    /// Refuses text that would become a class, but is more likely a slip or a missing value.
    pub fn check_classes(&self, cells: &[Option<String>]) -> Result<(), Fault> {
        let is_number: Vec<_> = cells
            .iter()
            .map(|cell| cell.as_deref().map(|cell| read_number(cell).is_some()))
            .collect();
        let rows = |kind| {
            self.codes.iter().filter(|&&code| is_number[code as usize] == Some(kind)).count()
        };
        let (mostly_numbers, mut spellings) = (rows(true) > 4 * rows(false), HashMap::new());
        for (code, cell) in cells.iter().enumerate() {
            let Some(cell) = cell else { continue };
            let doubt = if let Some(other) = spellings.insert(cell.to_lowercase(), cell) {
                format!("differs from `{other}` only in case; correct it")
            } else if cell == "NA" || cell == "?" {
                "may mean a missing value; if so, empty the cell".into()
            } else if mostly_numbers && is_number[code] == Some(false) {
                "is text among numbers; correct it".into()
            } else {
                continue;
            };
            return Err(self.fault(
                code,
                &format!("{doubt}, or make it a class with `--task classification`"),
            ));
        }
        Ok(())
    }

    fn fault(&self, code: usize, cause: &str) -> Fault {
        let row = self.codes.iter().position(|&other| other as usize == code).unwrap_or(0);
        (row, format!("`{}` in the column `{}` {cause}", self.distinct[code], self.name))
    }

    /// The distinct cells as numbers. The decimal mark may be a point or a comma.
    pub fn numbers(&self) -> Result<Vec<Option<f64>>, Fault> {
        let fault = |code, cause| self.fault(code, cause);
        let numbers =
            self.distinct.iter().enumerate().map(|(code, cell)| match read_number(cell) {
                Some(number) if (number as f32).is_finite() => Ok(Some(number)),
                Some(_) => Err(fault(code, "is infinite, or too large for a 32-bit float")),
                None if is_missing_number(cell) => Ok(None),
                None => {
                    Err(fault(code, "is not a plain number; correct it, or `--ignore` the column if it is no target"))
                }
            });
        let numbers = numbers.collect::<Result<Vec<_>, _>>()?;
        let marked = |mark| {
            (0..numbers.len())
                .filter(|&code| numbers[code].is_some() && self.distinct[code].contains(mark))
                .collect::<Vec<_>>()
        };
        let (commas, points) = (marked(','), marked('.'));
        match commas.first() {
            Some(&code) if !points.is_empty() => {
                Err(fault(code, "has a comma, but other cells have a decimal point"))
            }
            Some(&code) if commas.iter().all(|&code| may_be_thousands(&self.distinct[code])) => {
                Err(fault(
                    code,
                    "may have a decimal comma or a thousands separator; write a point, or no separator",
                ))
            }
            _ => Ok(numbers),
        }
    }
}

fn is_among(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

fn is_missing_number(cell: &str) -> bool {
    is_among(cell, &MISSING) || is_among(cell, &MISSING_NUMBER)
}

/// Typeset minus signs come from text that was pasted.
fn read_number(cell: &str) -> Option<f64> {
    let number = cell.parse().or_else(|_| cell.replacen(',', ".", 1).replace('−', "-").parse());
    number.ok().filter(|number: &f64| !number.is_nan())
}

/// Whether a cell is a number with separators, a currency or a per cent sign.
fn is_formatted_number(cell: &str) -> bool {
    let digits: String =
        cell.chars().filter(|sign| !" \u{a0}\u{202f},.'’%$€£()".contains(*sign)).collect();
    let is_date =
        matches!(cell.split('.').collect::<Vec<_>>()[..], [_, month, _] if month.len() < 3);
    read_number(digits.trim_end_matches('-')).is_some() && !is_date
}

/// Whether a number with one comma has the form of `12,345`.
fn may_be_thousands(cell: &str) -> bool {
    let (head, tail) = cell.trim_start_matches(['-', '+']).split_once(',').unwrap_or_default();
    (1..=3).contains(&head.len()) && !head.starts_with('0') && tail.len() == 3
}
