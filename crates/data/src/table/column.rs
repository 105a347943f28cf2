//! One column of a table, with each distinct cell stored once.

use std::sync::OnceLock;

use super::content::Content;
use super::dictionary::Dictionary;
use super::strings::{Strings, whole_number};
use crate::text::excerpt;

pub(crate) type FastMap<K, V> = hashbrown::HashMap<K, V, foldhash::fast::RandomState>;

/// A row that keeps a column from being read, and why.
pub(crate) type Fault = (usize, String);

#[derive(Debug, Clone, Default)]
pub(crate) struct Column {
    pub name: String,
    /// Whether its format says that whole numbers in it name categories.
    pub coded: bool,
    /// Whether some column of its table is certain to have decimal commas.
    pub(super) among_commas: bool,
    pub(super) content: OnceLock<Result<Content, Fault>>,
    distinct: Strings,
    codes: Vec<u32>,
}

/// Some rows of a column, as they are read.
pub(crate) enum Cells {
    /// Whole numbers in their shortest spelling. They need neither their text nor a hash.
    Whole(Vec<u32>),
    Text(Strings),
}

impl Cells {
    #[inline]
    pub fn push(&mut self, cell: &str) {
        if let Self::Whole(numbers) = self
            && let Some(number) = whole_number(cell)
        {
            return numbers.push(number);
        }
        self.as_text().push(cell);
    }

    #[inline]
    fn as_text(&mut self) -> &mut Strings {
        if let Self::Whole(numbers) = self {
            let mut text = Strings::default();
            numbers.iter().for_each(|&number| text.push_number(number));
            *self = Self::Text(text);
        }
        let Self::Text(text) = self else { unreachable!("it was just made text") };
        text
    }
}

impl Column {
    pub fn new(name: &str, distinct: Strings, codes: Vec<u32>) -> Self {
        Self { name: name.to_owned(), distinct, codes, ..Self::default() }
    }

    pub fn of_numbers(name: &str, numbers: impl IntoIterator<Item = u32>) -> Self {
        Self::from_whole(name, vec![numbers.into_iter().collect()])
    }

    /// Joins the parts of a column.
    pub fn from_parts(name: &str, mut parts: Vec<Cells>) -> Self {
        if parts.iter().all(|part| matches!(part, Cells::Whole(_))) {
            let numbers = parts.into_iter().filter_map(|part| match part {
                Cells::Whole(numbers) => Some(numbers),
                Cells::Text(_) => None,
            });
            return Self::from_whole(name, numbers.collect());
        }
        let parts: Vec<&Strings> = parts.iter_mut().map(|part| &*part.as_text()).collect();
        let cells = parts.iter().flat_map(|part| part.iter());
        let rows = parts.iter().map(|part| part.len()).sum();
        if are_measurements(cells.clone()) {
            return Self::new(name, Strings::joined(&parts), (0..rows as u32).collect());
        }
        let (mut dictionary, mut codes) = (Dictionary::default(), Vec::with_capacity(rows));
        parts.iter().for_each(|part| codes.extend(dictionary.insert_all(part.iter())));
        Self::new(name, dictionary.into_strings(), codes)
    }

    fn from_whole(name: &str, parts: Vec<Vec<u32>>) -> Self {
        let rows: usize = parts.iter().map(Vec::len).sum();
        let largest = parts.iter().map(|part| part.iter().fold(0, |a, &b| b.max(a))).max();
        let largest = largest.unwrap_or(0) as usize;
        let (mut distinct, mut codes) = (Strings::default(), Vec::with_capacity(rows));
        if largest <= 2 * rows {
            // The bits stay in the cache, and the later passes have no branch to wait for.
            let (mut seen, mut firsts) = (vec![0u64; largest / 64 + 1], Vec::new());
            for &number in parts.iter().flatten() {
                let (word, bit) = (&mut seen[number as usize / 64], 1 << (number % 64));
                if *word & bit == 0 {
                    *word |= bit;
                    firsts.push(number);
                }
            }
            let mut slots = vec![0; largest + 1];
            firsts.iter().zip(0..).for_each(|(&number, code)| slots[number as usize] = code);
            firsts.into_iter().for_each(|number| distinct.push_number(number));
            parts
                .into_iter()
                .for_each(|part| codes.extend(part.iter().map(|&x| slots[x as usize])));
        } else {
            let mut slots = FastMap::default();
            let mut new_code = |number| {
                distinct.push_number(number);
                distinct.len() as u32 - 1
            };
            for part in parts {
                codes.extend(part.iter().map(|&x| *slots.entry(x).or_insert_with(|| new_code(x))));
            }
        }
        Self::new(name, distinct, codes)
    }

    /// A column of these rows.
    pub fn picked(&self, name: &str, rows: impl Iterator<Item = usize>) -> Self {
        Self::new(name, self.distinct.clone(), rows.map(|row| self.codes[row]).collect())
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name.to_lowercase() == name.to_lowercase()
    }

    pub fn rows(&self) -> usize {
        self.codes.len()
    }

    pub fn cell(&self, row: usize) -> &str {
        self.distinct.get(self.code(row))
    }

    /// The place of a row's cell among the distinct ones.
    pub fn code(&self, row: usize) -> usize {
        self.codes[row] as usize
    }

    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    pub fn into_codes(self) -> Vec<u32> {
        self.codes
    }

    /// The distinct cells, in the order of their first rows. Measurements may come twice, since
    /// looking one up takes longer than reading it.
    pub fn distinct(&self) -> &Strings {
        &self.distinct
    }

    /// The distinct cells as ids. `7.0` is `7`, since whole numbers are often saved as floats.
    pub fn ids(&self) -> impl Iterator<Item = &str> {
        let is_float =
            |cell: &str| cell.strip_suffix(".0").is_some_and(|x| x.parse::<i64>().is_ok());
        let cut = if self.distinct.iter().all(is_float) { 2 } else { 0 };
        self.distinct.iter().map(move |cell| &cell[..cell.len() - cut])
    }

    pub fn first_row(&self, code: usize) -> usize {
        self.codes.iter().position(|&other| other as usize == code).unwrap_or(0)
    }

    /// What is wrong with one of the distinct cells.
    pub fn fault(&self, code: usize, cause: &str) -> Fault {
        let (cell, name) = (excerpt(self.distinct.get(code)), excerpt(&self.name));
        (self.first_row(code), format!("`{cell}` in the column `{name}` {cause}"))
    }
}

/// Whether the first cells are mostly different numbers with fractions.
fn are_measurements<'a>(cells: impl Iterator<Item = &'a str>) -> bool {
    const SAMPLE: usize = 256;
    let mut fractions = Dictionary::default();
    for cell in cells.take(SAMPLE).filter(|x| x.parse::<f64>().is_ok_and(|x| x.fract() != 0.0)) {
        fractions.insert(cell);
    }
    4 * fractions.strings().len() > 3 * SAMPLE
}
