//! Evidence from files. `docs/relations.md` describes them.

mod authors;
mod features;
mod pairs;
mod vectors;

use std::path::{Path, PathBuf};

use graphnets_data::{DataError, Table, read_number};

use crate::{Evidence, NamedPair, RelationError, Scale};
pub use features::FeatureFiles;
pub use pairs::read_pairs;

const NAME_COLUMNS: &[&str] = &["entity", "name", "word", "item", "id"];
const CATEGORY: &str = "category";

/// The file that says when a relation holds.
#[derive(Debug, Clone, PartialEq)]
pub enum Source {
    /// A table of entities, and the columns that hold their ratings.
    Ratings(PathBuf, Vec<String>),
    /// A table for [`read_pairs`], and whether its relations are comparisons. Without that,
    /// [`Evidence::from_pairs`] decides.
    Pairs(PathBuf, Option<bool>),
}

/// The files of some [`Evidence`].
#[derive(Debug, Clone, PartialEq)]
pub struct EvidenceFiles {
    /// The features. A column that is named like a scale is left out.
    pub features: FeatureFiles,
    /// The ratings or the pairs.
    pub source: Source,
    /// A table of `continuum`, `pole` and `entity`, for BART's one-place predicates.
    pub predicates: Option<PathBuf>,
    /// Which of its rows to use, by their `input`.
    pub predicate_input: Option<String>,
}

impl EvidenceFiles {
    /// Features, and ratings or pairs.
    pub fn new(features: FeatureFiles, source: Source) -> Self {
        Self { features, source, predicates: None, predicate_input: None }
    }

    /// Reads the files. The entities of the questions get their features too.
    pub fn read(&self, questions: &[NamedPair]) -> Result<Evidence, RelationError> {
        let predicates = self
            .predicates
            .as_ref()
            .map(|path| authors::read_predicates(path, self.predicate_input.as_deref()));
        let predicates = predicates.transpose()?;
        let listed = predicates.iter().flatten().flatten().flatten().map(String::as_str);
        let others: Vec<_> = listed.chain(questions.iter().flat_map(NamedPair::names)).collect();
        let evidence = match &self.source {
            Source::Pairs(path, comparative) => {
                let pairs = read_pairs(path)?;
                let entities =
                    self.features.read(pairs.iter().flat_map(NamedPair::names).chain(others))?;
                match comparative {
                    None => Evidence::from_pairs(entities, &pairs)?,
                    Some(true) => Evidence::from_comparisons(entities, &pairs)?,
                    Some(false) => Evidence::from_labelled(entities, &pairs)?,
                }
            }
            Source::Ratings(path, scales) => self.read_ratings(path, scales, others)?,
        };
        Ok(predicates.iter().fold(evidence, |evidence, lists| evidence.with_predicates(lists)))
    }

    fn read_ratings(
        &self,
        path: &Path,
        scales: &[String],
        others: Vec<&str>,
    ) -> Result<Evidence, RelationError> {
        let table = Table::read(path, |_| true)?;
        let column = name_column(&table);
        let names = (0..table.rows())
            .map(|row| text_in(&table, row, column))
            .collect::<Result<Vec<_>, _>>()?;
        let scale = |name: &String| {
            let ratings = table.numbers(column_named(&table, name)?)?;
            Ok(Scale::new(
                name,
                names.iter().zip(ratings).filter_map(|(&entity, rating)| Some((entity, rating?))),
            ))
        };
        let read = scales.iter().map(scale).collect::<Result<Vec<_>, DataError>>()?;
        let is_scale =
            |name: &str| scales.iter().any(|scale| scale.to_lowercase() == name.to_lowercase());
        let mut entities =
            self.features.read_without(&is_scale, names.iter().copied().chain(others))?;
        if let Some(column) = table.find(&[CATEGORY]) {
            for (row, name) in
                names.iter().enumerate().filter(|&(row, _)| !table.cell(row, column).is_empty())
            {
                entities
                    .find(name)
                    .inspect(|&place| entities.set_category(place, table.cell(row, column)));
            }
        }
        Evidence::from_ratings(entities, &read)
    }
}

/// The column of the entities' names: one that is called so, or else the first, unless that only
/// numbers the rows as pandas and R do.
fn name_column(table: &Table) -> usize {
    let numbered = table.name(0).is_empty()
        && table.rows() > 0
        && is_number(table.cell(0, 0))
        && !is_number(table.cell(0, 1));
    table.find(NAME_COLUMNS).unwrap_or(numbered.into())
}

fn is_number(cell: &str) -> bool {
    read_number(cell).is_some()
}

fn column_named(table: &Table, name: &str) -> Result<usize, DataError> {
    let known =
        || (0..table.width()).map(|column| table.name(column)).collect::<Vec<_>>().join(", ");
    table.find(&[name]).ok_or_else(|| {
        table.error(format!("there is no column `{name}`; the columns are {}", known()))
    })
}

fn text_in(table: &Table, row: usize, column: usize) -> Result<&str, DataError> {
    let empty = || table.error_in(row, format!("column {} is empty", column + 1));
    Some(table.cell(row, column)).filter(|cell| !cell.is_empty()).ok_or_else(empty)
}
