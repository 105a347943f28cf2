//! Choosing the features among the columns.

use std::collections::HashSet;

use graphnets_graph::Level;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Encoding;
use super::feature::{Feature, Rows, word_density};
use super::measured::Degrees;
use super::roles::{is_id, is_split};
use crate::tables::Located;
use crate::{DataError, GraphTables, Labels, Split, Subset};

/// So many sparse columns in one table, and so sparse on average, are a bag of words.
const FEWEST_WORDS: usize = 32;
const MOST_WORD_DENSITY: f64 = 0.15;

/// Overrides which columns are features. A name that ends in `*` stands for all that start so.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ColumnChoice {
    /// Columns that are no features.
    pub ignored: Vec<String>,
    /// If there are any, the only features, even if they look like ids or free text.
    pub features: Vec<String>,
}

/// Which of a table's sparse columns are a bag of words.
enum Bag {
    None,
    /// Those of 0 and 1, since the few others are likely to be something else.
    Presences,
    All,
}

impl Bag {
    /// From each sparse column's density, and whether it is only 0 and 1.
    fn among(columns: &[(f64, bool)]) -> Self {
        let (count, filled) = (columns.len(), columns.iter().map(|x| x.0).sum::<f64>());
        match columns.iter().filter(|(_, binary)| !binary).count() {
            _ if count < FEWEST_WORDS || filled >= MOST_WORD_DENSITY * count as f64 => Self::None,
            others if 10 * others < count => Self::Presences,
            _ => Self::All,
        }
    }

    fn takes(&self, binary: bool) -> bool {
        matches!((self, binary), (Self::All, _) | (Self::Presences, true))
    }
}

impl Encoding {
    /// Chooses the features, and fits them to the training part.
    ///
    /// Text and whole numbers of up to 16 values become categories, 0 and 1 stay, a bag of words is
    /// normalised by row, and other numbers are standardised. The targets, ids, splits, constants
    /// and free text are left out.
    pub fn fit(
        tables: &GraphTables,
        labels: &Labels,
        split: &Split,
        choice: &ColumnChoice,
    ) -> Result<Self, DataError> {
        let training = split.rows(Subset::Train);
        if let Some(column) =
            labels.columns.iter().find(|x| training.iter().all(|&row| x.answers[row].is_nan()))
        {
            let (name, cause) = (column.name.clone(), "has no value in any training row".into());
            return Err(DataError::UnsuitableColumn { name, cause });
        }
        let trained = split.trained_graphs(tables, labels);
        let rows = Level::ALL.map(|level| {
            let graphs = tables.graphs(level).ids();
            let seen: Vec<_> =
                (0..graphs.len()).filter(|&row| trained[graphs[row] as usize]).collect();
            Rows { training: if level == labels.level { &training } else { &seen }.clone(), seen }
        });
        let names = |entries: &[String]| -> Result<HashSet<_>, DataError> {
            Ok(tables.select(entries)?.iter().map(Located::full_name).collect())
        };
        let [ignored, wanted, other_labels] =
            [names(&choice.ignored)?, names(&choice.features)?, names(&tables.default_targets)?];
        let targets = labels.columns.iter().filter(|_| !labels.links);
        let target_names: HashSet<_> = targets.map(|x| x.name.to_lowercase()).collect();
        let named_like_target = |x: &Located| target_names.contains(&x.column.name.to_lowercase());
        let is_target = |x: &Located| x.level == labels.level && named_like_target(x);
        for name in &choice.features {
            if tables.column(name).is_ok_and(|x| is_target(&x)) {
                let cause = "is a target, so it cannot be a feature".into();
                return Err(DataError::UnsuitableColumn { name: name.clone(), cause });
            }
        }

        let degrees = labels.links.then(|| Degrees::new(tables));
        let is_measured = |x: &Located| {
            x.level == Level::Nodes
                && degrees.as_ref().is_some_and(|degrees| degrees.explain(x.column))
        };
        let fit = |located: &Located| {
            let (name, column) = (located.full_name(), located.column);
            let reason = match () {
                () if ignored.contains(&name) => "ignored",
                () if labels.links && located.level == Level::Globals => "not read for links",
                () if split.column.as_ref() == Some(&name) => "a split",
                () if wanted.contains(&name) => "",
                () if !wanted.is_empty() => "not among the features",
                () if named_like_target(located) => "named like the target",
                () if other_labels.contains(&name) => "another label",
                () if column.name.is_empty() => "no name",
                () if is_split(column) => "a split",
                () if is_id(column) => "an id",
                () if is_measured(located) => "measured on the edges",
                () => "",
            };
            if !reason.is_empty() {
                return Ok((Err(reason), None));
            }
            let rows = &rows[located.level as usize];
            let feature = Feature::fit(column, rows, !wanted.is_empty());
            Ok((
                feature.map_err(|fault| located.table.fault(fault))?,
                word_density(column, &rows.seen),
            ))
        };
        let columns: Vec<_> = tables.columns().filter(|x| !is_target(x)).collect();
        let fitted: Vec<Result<_, DataError>> = columns.par_iter().map(fit).collect();
        let fitted = fitted.into_iter().collect::<Result<Vec<_>, _>>()?;
        let bags = Level::ALL.map(|level| {
            let here = columns.iter().zip(&fitted).filter(|(x, _)| x.level == level);
            Bag::among(&Vec::from_iter(here.filter_map(|(_, (_, density))| *density)))
        });

        let (mut features, mut unused) = (Vec::new(), Vec::new());
        for (Located { level, column, .. }, (feature, density)) in columns.into_iter().zip(fitted) {
            let name = column.name.clone();
            match feature {
                Ok(_) if density.is_some_and(|(_, binary)| bags[level as usize].takes(binary)) => {
                    features.push((level, name, Feature::Word))
                }
                Ok(feature) => features.push((level, name, feature)),
                Err(reason) => unused.push((level, name, reason.to_owned())),
            }
        }
        // The order of the columns in a file must not change the model.
        features.sort_by_cached_key(|(level, name, _)| (*level as usize, name.to_lowercase()));
        let targets =
            labels.columns.iter().map(|x| (x.name.clone(), x.meaning(&training))).collect();
        let (directed, level, links) = (tables.is_directed(), labels.level, labels.links);
        Ok(Self { features, unused, directed, positions: None, level, targets, links })
    }
}
