//! Feature vectors, from a table or from the text that word2vec and GloVe write.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use graphnets_data::{DataError, Table};

use super::{CATEGORY, NAME_COLUMNS, column_named, is_among, is_number, name_column};
use crate::{Entities, Judge, NamedPair, RelationError};

/// Files with a vector for each entity.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct FeatureFiles {
    /// They need the same features.
    pub paths: Vec<PathBuf>,
    /// Columns that are no features.
    pub ignored: Vec<String>,
}

impl FeatureFiles {
    /// One file.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self { paths: vec![path.into()], ignored: Vec::new() }
    }

    /// The entities of these names that the files have, in the files' order. The rest of a large
    /// vocabulary is skipped.
    pub fn read<'a>(
        &self,
        wanted: impl IntoIterator<Item = &'a str>,
    ) -> Result<Entities, RelationError> {
        self.read_without(&|_| false, wanted)
    }

    /// What a model needs for some questions. Named columns that it did not learn from are left out.
    pub fn read_for(
        &self,
        judge: &Judge,
        questions: &[NamedPair],
    ) -> Result<Entities, RelationError> {
        if judge.features().is_empty() {
            return Ok(Entities::default());
        }
        let used: HashSet<&str> = judge.features().iter().map(String::as_str).collect();
        self.read_without(
            &|name| !used.contains(name) && !is_number(name),
            questions.iter().flat_map(NamedPair::names),
        )
    }

    /// Also leaves out the columns whose names are `unwanted`.
    pub(super) fn read_without<'a>(
        &self,
        unwanted: &dyn Fn(&str) -> bool,
        wanted: impl IntoIterator<Item = &'a str>,
    ) -> Result<Entities, RelationError> {
        let (wanted, mut entities) = (wanted.into_iter().collect(), None);
        for path in &self.paths {
            match vector_lines(path)? {
                Some(_) if !self.ignored.is_empty() => {
                    let cause = format!(
                        "has no feature `{}` to ignore, since vectors have no names",
                        self.ignored[0]
                    );
                    return Err(DataError::File { path: path.clone(), cause }.into());
                }
                Some((width, lines)) => read_vectors(path, width, lines, &wanted, &mut entities)?,
                None => self.read_table(path, unwanted, &wanted, &mut entities)?,
            }
        }
        entities.ok_or_else(|| {
            RelationError::Setting("name a file of features with `--features`".into())
        })
    }

    fn read_table(
        &self,
        path: &Path,
        unwanted: &dyn Fn(&str) -> bool,
        wanted: &HashSet<&str>,
        all: &mut Option<Entities>,
    ) -> Result<(), RelationError> {
        let table = Table::read(path, is_header)?;
        let (names, category) = (name_column(&table), table.find(&[CATEGORY]));
        let mut ignored = self
            .ignored
            .iter()
            .map(|name| column_named(&table, name))
            .collect::<Result<Vec<_>, _>>()?;
        // Ids often follow the order of the ratings, and would give them away.
        ignored.extend(
            (0..table.width())
                .filter(|&x| is_among(table.name(x), NAME_COLUMNS) || unwanted(table.name(x))),
        );
        let columns = (0..table.width())
            .filter(|&x| x != names && Some(x) != category && !ignored.contains(&x));
        // A column without a name is a row number or a margin.
        let columns: Vec<_> = columns.filter(|&x| !table.name(x).is_empty()).collect();
        if columns.is_empty() {
            return Err(table.error("has no column of features").into());
        }
        let entities = alike(all, path, columns.iter().map(|&x| table.name(x).into()).collect())?;
        let values = columns.iter().map(|&x| table.numbers(x)).collect::<Result<Vec<_>, _>>()?;
        for row in (0..table.rows()).filter(|&row| wanted.contains(table.cell(row, names))) {
            if values.iter().all(|column| column[row].is_none()) {
                continue;
            }
            let missing = |column| {
                table.error_in(
                    row,
                    format!(
                        "`{}` has no value of `{}`",
                        table.cell(row, names),
                        table.name(column)
                    ),
                )
            };
            let vector = values
                .iter()
                .zip(&columns)
                .map(|(values, &column)| values[row].ok_or_else(|| missing(column)));
            let added = entities.add(table.cell(row, names), vector.collect::<Result<_, _>>()?);
            let place = added.map_err(|cause| table.error_in(row, cause.to_string()))?;
            if let Some(category) =
                category.map(|column| table.cell(row, column)).filter(|x| !x.is_empty())
            {
                entities.set_category(place, category);
            }
        }
        Ok(())
    }
}

/// A header has a word after its first cell, or numbers its columns as pandas does.
fn is_header(cells: &[&str]) -> bool {
    let counts_from = |start: usize| {
        cells[1..].iter().zip(start..).all(|(cell, number)| *cell == number.to_string())
    };
    let is_word = |cell: &&str| {
        cell.contains(char::is_alphabetic)
            && !is_number(cell)
            && !is_among(cell, &["na", "n/a", "#n/a", "null", "none"])
    };
    let heads_names = cells[0].is_empty() || is_among(cells[0], NAME_COLUMNS);
    cells[1..].iter().any(is_word)
        || ((heads_names || cells.len() > 4) && (counts_from(0) || counts_from(1)))
}

/// The entities so far, if they have these features.
fn alike<'a>(
    all: &'a mut Option<Entities>,
    path: &Path,
    features: Vec<String>,
) -> Result<&'a mut Entities, DataError> {
    let entities = all.get_or_insert_with(|| Entities::new(&features));
    let cause = "has other features than the file before it".into();
    if entities.features() == features {
        Ok(entities)
    } else {
        Err(DataError::File { path: path.into(), cause })
    }
}

/// The width of the vectors and the file, if its first line is a word and numbers between spaces.
fn vector_lines(path: &Path) -> Result<Option<(Size, BufReader<File>)>, DataError> {
    if path
        .extension()
        .is_some_and(|x| x.eq_ignore_ascii_case("csv") || x.eq_ignore_ascii_case("tsv"))
    {
        return Ok(None);
    }
    let open = || File::open(path).map(|file| BufReader::with_capacity(1 << 20, file));
    let mut lines = open().map_err(unreadable(path))?.lines();
    let first = lines.find(|line| !line.as_ref().is_ok_and(|x| trimmed(x).is_empty())).transpose();
    let first = first.map_err(unreadable(path))?.unwrap_or_default();
    let words: Vec<_> = trimmed(&first).split_ascii_whitespace().collect();
    if words.len() < 2
        || first.contains('\t') && !first.contains(' ')
        || words[1..].iter().any(|x| x.parse::<f64>().is_err())
    {
        return Ok(None);
    }
    let size = match words.iter().map(|word| word.parse()).collect::<Vec<_>>()[..] {
        [Ok(count), Ok(width)] => Size { width, count: Some(count) },
        _ => Size { width: words.len() - 1, count: None },
    };
    Ok(Some((size, open().map_err(unreadable(path))?)))
}

#[derive(Clone, Copy)]
struct Size {
    width: usize,
    /// word2vec states it in a line of its own.
    count: Option<usize>,
}

fn read_vectors(
    path: &Path,
    Size { width, count }: Size,
    file: BufReader<File>,
    wanted: &HashSet<&str>,
    all: &mut Option<Entities>,
) -> Result<(), DataError> {
    const WIDEST: usize = 1 << 20;
    let whole_file = |cause| DataError::File { path: path.into(), cause };
    if !(1..=WIDEST).contains(&width) {
        return Err(whole_file(format!("says that its vectors have {width} numbers")));
    }
    let entities = alike(all, path, (1..=width).map(|number| number.to_string()).collect())?;
    let first_words: HashSet<_> =
        wanted.iter().filter_map(|name| name.split_ascii_whitespace().next()).collect();
    let mut found = 0;
    for (line, text) in (1..).zip(file.split(b'\n')) {
        // word2vec cuts long words in the middle of a character.
        let bytes = text.map_err(unreadable(path))?;
        let text = String::from_utf8_lossy(&bytes);
        let Some(first_word) = trimmed(&text).split_ascii_whitespace().next() else { continue };
        found += 1;
        if !first_words.contains(first_word) || (found == 1 && count.is_some()) {
            continue;
        }
        let fault = |cause| DataError::Line { path: path.into(), line, cause };
        let words: Vec<_> = trimmed(&text).split_ascii_whitespace().collect();
        // A name may hold spaces, but then does not end in a fraction.
        let (name, numbers) = words.split_at(words.len().saturating_sub(width).max(1));
        if numbers.len() < width
            || name[1..].iter().any(|x| x.contains('.') && x.parse::<f64>().is_ok())
        {
            return Err(fault(format!(
                "`{first_word}` has {} numbers instead of {width}",
                words.len() - 1
            )));
        }
        if let Some(&name) = wanted.get(name.join(" ").as_str()) {
            let number = |x: &&str| x.parse().map_err(|_| fault(format!("`{x}` is not a number")));
            let vector = numbers.iter().map(number).collect::<Result<_, _>>()?;
            entities.add(name, vector).map_err(|cause| fault(cause.to_string()))?;
        }
    }
    match count {
        Some(count) if count != found - 1 => {
            Err(whole_file(format!("says that it has {count} vectors, but has {}", found - 1)))
        }
        _ => Ok(()),
    }
}

fn trimmed(line: &str) -> &str {
    line.trim_start_matches('\u{feff}').trim_ascii()
}

fn unreadable(path: &Path) -> impl Fn(std::io::Error) -> DataError {
    |cause| DataError::Read { path: path.into(), cause }
}
