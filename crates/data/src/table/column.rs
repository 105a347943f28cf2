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

    pub fn append(&mut self, more: &Self) {
        match (self, more) {
            (Self::Whole(numbers), Self::Whole(more)) => numbers.extend(more),
            (Self::Text(text), Self::Whole(more)) => more.iter().for_each(|&x| text.push_number(x)),
            (cells, Self::Text(more)) => cells.as_text().append(more),
        }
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
        Self::from_whole(name, numbers.into_iter().collect())
    }

    pub fn from_cells(name: &str, cells: Cells) -> Self {
        match cells {
            Cells::Whole(numbers) => Self::from_whole(name, numbers),
            Cells::Text(cells) if are_measurements(cells.iter()) => {
                let codes = (0..cells.len() as u32).collect();
                Self::new(name, cells, codes)
            }
            Cells::Text(cells) => {
                let mut dictionary = Dictionary::default();
                let codes = dictionary.insert_all(cells.iter());
                Self::new(name, dictionary.into_strings(), codes)
            }
        }
    }

    /// Turns the numbers into codes where they lie.
    fn from_whole(name: &str, mut numbers: Vec<u32>) -> Self {
        let (largest, mut firsts) =
            (numbers.iter().copied().max().unwrap_or(0) as usize, Vec::new());
        if largest <= 2 * numbers.len() {
            // The bits stay in the cache, and the later passes have no branch to wait for.
            let mut seen = vec![0u64; largest / 64 + 1];
            for &number in &numbers {
                let (word, bit) = (&mut seen[number as usize / 64], 1 << (number % 64));
                if *word & bit == 0 {
                    *word |= bit;
                    firsts.push(number);
                }
            }
            let mut codes = vec![0; largest + 1];
            firsts.iter().zip(0..).for_each(|(&number, code)| codes[number as usize] = code);
            numbers.iter_mut().for_each(|number| *number = codes[*number as usize]);
        } else {
            let mut codes = FastMap::default();
            for number in &mut numbers {
                *number = *codes.entry(*number).or_insert_with(|| {
                    firsts.push(*number);
                    firsts.len() as u32 - 1
                });
            }
        }
        let mut distinct = Strings::default();
        firsts.into_iter().for_each(|number| distinct.push_number(number));
        Self::new(name, distinct, numbers)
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
