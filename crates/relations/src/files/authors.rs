//! The lists and the means that come with the inputs of BART's authors.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use graphnets_data::{DataError, Table};

use super::{column_named, text_in};
use crate::Centring;

impl Centring {
    /// [`Given`](Self::Given), from a table of `feature` and `mean`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, DataError> {
        let table = Table::read(path.as_ref(), |_| true)?;
        let (names, means) =
            (column_named(&table, "feature")?, table.numbers(column_named(&table, "mean")?)?);
        let entry = |(row, mean): (usize, Option<f64>)| {
            Ok((
                text_in(&table, row, names)?.to_owned(),
                mean.ok_or_else(|| table.error_in(row, "`mean` is empty"))?,
            ))
        };
        means.into_iter().enumerate().map(entry).collect::<Result<_, _>>().map(Self::Given)
    }
}

/// The high and the low entities of each continuum, from a table of `continuum`, `pole` and `entity`.
/// A column `input` may hold several sets.
pub(super) fn read_predicates(
    path: &Path,
    input: Option<&str>,
) -> Result<Vec<[Vec<String>; 2]>, DataError> {
    let table = Table::read(path, |_| true)?;
    let mut rows: Vec<_> = (0..table.rows()).collect();
    if let Some(column) = table.find(&["input"]) {
        let sets = Vec::from_iter(
            rows.iter().map(|&row| table.cell(row, column)).collect::<BTreeSet<_>>(),
        );
        let chosen = input
            .or(sets.first().copied().filter(|_| sets.len() == 1))
            .filter(|x| sets.contains(x));
        let chosen = chosen.ok_or_else(|| {
            table.error(format!("choose one of {} with `--predicate-input`", sets.join(", ")))
        })?;
        rows.retain(|&row| table.cell(row, column) == chosen);
    }
    let (continuum, pole, entity) = (
        column_named(&table, "continuum")?,
        column_named(&table, "pole")?,
        column_named(&table, "entity")?,
    );
    let mut continua = BTreeMap::<String, [Vec<String>; 2]>::new();
    for row in rows {
        let end = ["high", "low"]
            .iter()
            .position(|name| name.eq_ignore_ascii_case(table.cell(row, pole)));
        let end = end.ok_or_else(|| table.error_in(row, "`pole` must be high or low"))?;
        continua.entry(text_in(&table, row, continuum)?.to_lowercase()).or_default()[end]
            .push(text_in(&table, row, entity)?.into());
    }
    if let Some((name, _)) = continua.iter().find(|(_, ends)| ends.iter().any(Vec::is_empty)) {
        return Err(
            table.error(format!("the continuum `{name}` needs both a high and a low entity"))
        );
    }
    Ok(continua.into_values().collect())
}
