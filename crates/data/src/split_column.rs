//! Following the user's own split: one column that names the parts, or a mask for each.

use std::collections::{BTreeMap, HashSet};

use graphnets_graph::Level;
use graphnets_report::first_names;

use crate::encoding::{is_split, masked_subset, names_subsets};
use crate::table::{is_among, is_missing_number, read_number};
use crate::tables::Located;
use crate::text::excerpt;
use crate::{DataError, GraphTables, Labels, Split, Subset};

impl Split {
    /// The column that says `train` and `test` for these labels, or that is their `train_mask`, if
    /// there is exactly one that is not among the `ignored`.
    pub fn only_column(
        tables: &GraphTables,
        labels: &Labels,
        ignored: &[String],
    ) -> Result<Option<String>, DataError> {
        let splits =
            |x: &Located| names_subsets(x.column) || masked_subset(x.column) == Some(Subset::Train);
        let found: Vec<_> = candidates(tables, labels, ignored)?.filter(splits).collect();
        Ok((found.len() == 1).then(|| found[0].full_name()))
    }

    /// Follows a column that says `train`, `val` or `valid`, and `test`, or else a mask such as
    /// `train_mask` or `is_train` and those beside it. Other rows are in no subset. If none is for
    /// validation, the seed picks a tenth of the training rows for that.
    pub fn from_column(
        tables: &GraphTables,
        labels: &Labels,
        name: &str,
        seed: u64,
    ) -> Result<Self, DataError> {
        let located =
            tables.column(name).or_else(|x| tables.column(&format!("split_{name}")).or(Err(x)))?;
        let unsuitable = |cause: String| DataError::UnsuitableColumn { name: name.into(), cause };
        if located.level != labels.level && located.level != Level::Globals {
            let target = &labels.columns[0].name;
            return Err(unsuitable(format!(
                "is not in the table of `{target}`, so it cannot split it"
            )));
        }
        let beside = tables
            .columns()
            .filter(|x| x.level == located.level && masked_subset(located.column).is_some());
        let masks: Vec<_> = beside.filter_map(|x| Some((x, masked_subset(x.column)?))).collect();
        let subset = |row: usize| {
            let mut set = masks.iter().filter(|(mask, _)| is_set(cell(tables, labels, mask, row)));
            match (set.next(), set.next()) {
                _ if !labels.has_answer(row) => Ok(None),
                (Some((first, _)), Some((second, _))) => {
                    let cause = format!(
                        "both `{}` and `{}` are set",
                        first.column.name, second.column.name
                    );
                    Err(second.table.error_in(place(tables, labels, second, row), cause))
                }
                (Some(&(_, subset)), None) => Ok(Some(subset)),
                (None, _) => Ok(Subset::from_cell(cell(tables, labels, &located, row))),
            }
        };
        let subsets = (0..labels.rows()).map(subset).collect::<Result<_, DataError>>()?;
        let split = Self { subsets, column: Some(located.full_name()) };
        if split.rows(Subset::Train).is_empty() {
            return Err(unsuitable("says `train` in no row that has a target".into()));
        }
        split.with_validation(tables, labels, seed)
    }

    /// What the user may not expect of this split: a column that it does not follow, rows that it
    /// leaves out, and edges whose reverse gives them away.
    pub fn doubts(
        &self,
        tables: &GraphTables,
        labels: &Labels,
        ignored: &[String],
    ) -> Result<Vec<String>, DataError> {
        let Some(name) = &self.column else {
            let unused = candidates(tables, labels, ignored)?.filter(|x| is_split(x.column));
            let unused: Vec<_> = unused.map(|x| format!("`{}`", x.full_name())).collect();
            let note = || {
                format!(
                    "the split is random, and does not follow {}; name a column that says train, val and test with `--split`",
                    first_names(&unused, 4)
                )
            };
            return Ok(Vec::from_iter((!unused.is_empty()).then(note)));
        };
        let (located, mut unknown, mut notes) =
            (tables.column(name)?, BTreeMap::<_, usize>::new(), Vec::new());
        for row in
            (0..labels.rows()).filter(|&row| labels.has_answer(row) && self.subset(row).is_none())
        {
            *unknown.entry(cell(tables, labels, &located, row)).or_default() += 1;
        }
        unknown.retain(|cell, _| !is_missing_number(cell) && !is_among(cell, &["unused"]));
        if !unknown.is_empty() && masked_subset(located.column).is_none() {
            let counts: Vec<_> =
                unknown.iter().map(|(x, count)| format!("`{}` ({count})", excerpt(x))).collect();
            notes.push(format!(
                "rows with a target are in no part, since `{name}` says {}",
                first_names(&counts, 5)
            ));
        }
        if labels.level == Level::Edges && !labels.links && !tables.is_directed() {
            let trained: HashSet<_> =
                self.rows(Subset::Train).into_iter().map(|row| tables.ends_of(row)).collect();
            let tested = self.rows(Subset::Test).into_iter().map(|row| tables.ends_of(row));
            if let count @ 1.. = tested.filter(|&(from, to)| trained.contains(&(to, from))).count()
            {
                notes.push(format!("{count} test edges are training edges the other way round, which may flatter the score"));
            }
        }
        Ok(notes)
    }
}

/// The columns that could split these labels.
fn candidates<'a>(
    tables: &'a GraphTables,
    labels: &Labels,
    ignored: &[String],
) -> Result<impl Iterator<Item = Located<'a>>, DataError> {
    let ignored = tables.select(ignored)?;
    Ok(tables.columns().filter(move |x| {
        (x.level == labels.level || (x.level == Level::Globals && !labels.links))
            && !labels.columns.iter().any(|label| x.column.is_named(&label.name))
            && !ignored.iter().any(|other| other.is(x))
    }))
}

/// The row of a column that speaks for a row of the labels: the same, or that of its graph.
fn place(tables: &GraphTables, labels: &Labels, located: &Located, row: usize) -> usize {
    if located.level == labels.level {
        row
    } else {
        tables.graphs(labels.level).ids()[row] as usize
    }
}

fn cell<'a>(tables: &GraphTables, labels: &Labels, located: &Located<'a>, row: usize) -> &'a str {
    located.column.cell(place(tables, labels, located, row))
}

fn is_set(cell: &str) -> bool {
    is_among(cell, &["true", "yes"]) || read_number(cell) == Some(1.0)
}
