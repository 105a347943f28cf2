//! Clusters, however many there are: a Dirichlet-process mixture, and the infinite relational model.

mod blocks;
mod columns;
mod consensus;
mod gaussian;
mod mixture;
mod report;
mod restaurant;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::ops::Range;

use blocks::{Blocks, Cells};
use columns::Columns;
pub(crate) use gaussian::ROOM;
use mixture::Mixture;
pub(crate) use restaurant::LN_STRENGTHS;
use restaurant::{Collapsed, Restaurant};

use crate::sampling::shares;
use crate::{Measurements, Sampling, StructureError};

/// Samples from the posterior over the partitions of a table's entities, and one that sums them up.
#[derive(Debug, Clone)]
pub struct Clustering {
    table: Measurements,
    is_relation: bool,
    samples: Vec<Vec<usize>>,
    labels: Vec<usize>,
    certainty: Vec<f64>,
    of_columns: Option<Box<Self>>,
    warnings: Vec<String>,
}

impl Clustering {
    /// A Dirichlet-process mixture of 2 to 100,000 entities. Columns may be numbers in any units,
    /// or categories, and any cell may be missing.
    pub fn of_features(table: &Measurements, sampling: &Sampling) -> Result<Self, StructureError> {
        let entities = table.entities().len();
        StructureError::check_size("the mixture", "entities", [2, 100_000], entities)?;
        table.check_rows()?;
        let columns = Columns::new(table);
        if columns.is_empty() {
            return Err(StructureError::nothing_differs());
        }
        Self::of_mixture(table, &columns, sampling)
    }

    /// For complete numbers that are on the scale of the prior already.
    pub(crate) fn of_draws(
        table: &Measurements,
        sampling: &Sampling,
    ) -> Result<Self, StructureError> {
        Self::of_mixture(table, &Columns::as_they_are(table), sampling)
    }

    fn of_mixture(
        table: &Measurements,
        columns: &Columns,
        sampling: &Sampling,
    ) -> Result<Self, StructureError> {
        let entities = table.entities().len();
        let samples =
            sample(&Mixture::new(columns), std::slice::from_ref(&(0..entities)), sampling)?;
        Ok(Self {
            warnings: columns.warnings.clone(),
            ..Self::new(table.clone(), false, &samples, 0..entities)
        })
    }

    /// The infinite relational model, for 0 and 1 or for counts, in 2 to 2,000 rows and columns. If
    /// the columns are the same entities as the rows they share one partition, and the diagonal is
    /// not read. Otherwise they get [their own](Self::of_columns).
    pub fn of_relation(table: &Measurements, sampling: &Sampling) -> Result<Self, StructureError> {
        let (rows, columns) = table.cells().shape();
        StructureError::check_size("the relational model", "rows", [2, 2000], rows)?;
        StructureError::check_size("the relational model", "columns", [2, 2000], columns)?;
        let square = table.is_pairwise();
        let table = if square { table.squared()? } else { table.clone() };
        table.check_counts()?;
        let cells = Cells::new(table.cells(), square);
        if !cells.varies() {
            return Err(StructureError::nothing_differs());
        }
        let sides = [0..rows, rows..rows + columns];
        let samples =
            sample(&Blocks::new(&cells, 1.0), &sides[..if square { 1 } else { 2 }], sampling)?;
        let of_columns = (!square)
            .then(|| Self::new(table.transposed(), true, &samples, rows..rows + columns).into());
        Ok(Self { of_columns, ..Self::new(table, true, &samples, 0..rows) })
    }

    fn new(
        table: Measurements,
        is_relation: bool,
        samples: &[Vec<usize>],
        side: Range<usize>,
    ) -> Self {
        let samples: Vec<_> =
            samples.iter().map(|all| renumbered(all[side.clone()].iter().copied())).collect();
        let (labels, certainty) =
            consensus::consensus(&samples.iter().map(Vec::as_slice).collect::<Vec<_>>());
        Self {
            table,
            is_relation,
            samples,
            labels,
            certainty,
            of_columns: None,
            warnings: Vec::new(),
        }
    }

    /// Each entity's cluster. The largest is 0.
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// Each entity's mean chance of being with each other member of its cluster, or of being alone.
    pub fn certainty(&self) -> &[f64] {
        &self.certainty
    }

    /// The chance that two entities share a cluster.
    pub fn together(&self, first: usize, second: usize) -> f64 {
        let shared = self.samples.iter().filter(|labels| labels[first] == labels[second]);
        shared.count() as f64 / self.samples.len() as f64
    }

    /// Each number of clusters that the samples have, with its chance.
    pub fn counts(&self) -> Vec<(usize, f64)> {
        shares(self.samples.iter().map(|labels| consensus::count(labels)))
    }

    /// The clusters of a relation's columns, unless those are its rows.
    pub fn of_columns(&self) -> Option<&Self> {
        self.of_columns.as_deref()
    }
}

fn sample(
    model: &(impl Collapsed + Sync),
    sides: &[Range<usize>],
    sampling: &Sampling,
) -> Result<Vec<Vec<usize>>, StructureError> {
    let chains = sampling.run(
        |generator| Restaurant::new(model, sides, generator),
        |restaurant, _, generator| restaurant.sweep(generator),
        Restaurant::partition,
    );
    Ok(chains?.concat())
}

/// From 0, in the order of first appearance.
fn renumbered(labels: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let mut numbers = HashMap::new();
    let number = |label| {
        let next = numbers.len();
        *numbers.entry(label).or_insert(next)
    };
    labels.into_iter().map(number).collect()
}
