//! Feature vectors, from a table or from the text that word2vec and GloVe write.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use graphnets_data::{DataError, Table, is_among, is_missing_number};

use super::vectors::{read_vectors, vector_lines};
use super::{CATEGORY, NAME_COLUMNS, column_named, is_number, name_column};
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
                Some((size, lines)) => read_vectors(path, size, lines, &wanted, &mut entities)?,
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
        cell.contains(char::is_alphabetic) && !is_number(cell) && !is_missing_number(cell)
    };
    let heads_names = cells[0].is_empty() || is_among(cells[0], NAME_COLUMNS);
    cells[1..].iter().any(is_word)
        || ((heads_names || cells.len() > 4) && (counts_from(0) || counts_from(1)))
}

/// The entities so far, if they have these features.
pub(super) fn alike<'a>(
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
