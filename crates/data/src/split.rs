//! Dividing the labelled rows into training, validation and test.

use std::collections::BTreeMap;

use graphnets_graph::Level;
use rand::SeedableRng;
use rand::seq::SliceRandom;

use crate::{DataError, Generator, GraphTables, Labels};

/// With this many graphs or more, node and edge targets are split graph by graph.
const MANY_GRAPHS: usize = 20;
/// One item in this many is held out, for validation and for a test.
const HELD_OUT: usize = 10;

/// One part of a [`Split`].
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Subset {
    /// The rows that the weights are fitted to.
    Train,
    /// The rows that choose among epochs.
    Validation,
    /// The rows that are only scored.
    Test,
}

impl Subset {
    pub(crate) fn from_cell(cell: &str) -> Option<Self> {
        match cell.to_lowercase().as_str() {
            "train" | "training" => Some(Self::Train),
            "val" | "valid" | "validation" | "dev" => Some(Self::Validation),
            "test" | "testing" | "holdout" => Some(Self::Test),
            _ => None,
        }
    }
}

/// For each row of the [`Labels`], its subset. A row without an answer is in none.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Split {
    pub(crate) subsets: Vec<Option<Subset>>,
    /// The full name of the column that it follows.
    pub(crate) column: Option<String>,
}

impl Split {
    /// Holds out a tenth of the training rows for validation, unless some rows are for that.
    pub(crate) fn with_validation(
        mut self,
        tables: &GraphTables,
        labels: &Labels,
        seed: u64,
    ) -> Result<Self, DataError> {
        if self.rows(Subset::Validation).is_empty() {
            let items = shuffled_items(tables, labels, &self.rows(Subset::Train), seed);
            require_items("training with validation", 2, &items)?;
            self.hold_out(&items.iter().collect::<Vec<_>>());
        }
        Ok(self)
    }

    /// A tenth for the test, a tenth of the rest for validation, and the rest for training.
    /// Each part gets its share of each class.
    pub fn random(tables: &GraphTables, labels: &Labels, seed: u64) -> Result<Self, DataError> {
        let items = shuffled_items(tables, labels, &labelled_rows(labels), seed);
        require_items("a random split", 3, &items)?;
        Ok(Self::fold(labels, &items, 0, HELD_OUT))
    }

    /// Cross-validation: each row is tested in one of `count` splits, and in each a tenth of the
    /// rest is for validation. Each part gets its share of each class.
    pub fn folds(
        tables: &GraphTables,
        labels: &Labels,
        count: usize,
        seed: u64,
    ) -> Result<Vec<Self>, DataError> {
        if count < 2 {
            return Err(DataError::TooFewFolds(count));
        }
        let items = shuffled_items(tables, labels, &labelled_rows(labels), seed);
        require_items(&format!("cross-validation in {count} folds"), count.max(4), &items)?;
        Ok((0..count).map(|fold| Self::fold(labels, &items, fold, count)).collect())
    }

    fn fold(labels: &Labels, items: &[Vec<usize>], fold: usize, count: usize) -> Self {
        let (mut split, mut rest) =
            (Self { subsets: vec![None; labels.rows()], column: None }, Vec::new());
        for (place, item) in items.iter().enumerate() {
            if place % count == fold { split.assign(item, Subset::Test) } else { rest.push(item) }
        }
        split.hold_out(&rest);
        split
    }

    /// Divides two or more items between training and validation.
    fn hold_out(&mut self, items: &[&Vec<usize>]) {
        let chosen = HELD_OUT.min(items.len()) / 2;
        for (place, item) in items.iter().enumerate() {
            self.assign(
                item,
                if place % HELD_OUT == chosen { Subset::Validation } else { Subset::Train },
            );
        }
    }

    fn assign(&mut self, rows: &[usize], subset: Subset) {
        rows.iter().for_each(|&row| self.subsets[row] = Some(subset));
    }

    /// The subset of one row, if it has one.
    pub fn subset(&self, row: usize) -> Option<Subset> {
        self.subsets.get(row).copied().flatten()
    }

    /// The column that it follows, such as `nodes.split`.
    pub fn column(&self) -> Option<&str> {
        self.column.as_deref()
    }

    /// The number of edges, of nodes and of graphs, in the graphs that have training rows.
    pub fn training_size(&self, tables: &GraphTables, labels: &Labels) -> [usize; 3] {
        let trained = self.trained_graphs(tables, labels);
        let size =
            |level| tables.graphs(level).sizes().zip(&trained).filter(|x| *x.1).map(|x| x.0).sum();
        Level::ALL.map(size)
    }

    /// For each graph, whether it has training rows.
    pub(crate) fn trained_graphs(&self, tables: &GraphTables, labels: &Labels) -> Vec<bool> {
        let mut trained = vec![false; tables.count(Level::Globals)];
        for row in self.rows(Subset::Train) {
            trained[tables.graphs(labels.level).ids()[row] as usize] = true;
        }
        trained
    }

    /// The rows of one subset.
    pub fn rows(&self, subset: Subset) -> Vec<usize> {
        (0..self.subsets.len()).filter(|&row| self.subsets[row] == Some(subset)).collect()
    }
}

fn labelled_rows(labels: &Labels) -> Vec<usize> {
    (0..labels.rows()).filter(|&row| labels.has_answer(row)).collect()
}

/// Groups of rows that must stay together, in random order within each class. Taking every nth
/// of them therefore takes a share of each class.
fn shuffled_items(
    tables: &GraphTables,
    labels: &Labels,
    rows: &[usize],
    seed: u64,
) -> Vec<Vec<usize>> {
    let by_graph = tables.count(Level::Globals) >= MANY_GRAPHS && !labels.links;
    let mut items = BTreeMap::<_, Vec<usize>>::new();
    for &row in rows {
        let key = match labels.level {
            level if by_graph => (tables.graphs(level).ids()[row] as usize, 0),
            // One direction of an edge would give the other away.
            Level::Edges => {
                let (sender, receiver) = tables.ends_of(row);
                (sender.min(receiver), sender.max(receiver))
            }
            _ => (row, 0),
        };
        items.entry(key).or_default().push(row);
    }
    let mut items: Vec<_> = items.into_values().collect();
    items.shuffle(&mut Generator::seed_from_u64(seed));
    if let Some(column) = labels.columns.iter().find(|column| !column.classes.is_empty()) {
        items.sort_by(|a, b| column.answers[a[0]].total_cmp(&column.answers[b[0]]));
    }
    items
}

fn require_items(purpose: &str, needed: usize, items: &[Vec<usize>]) -> Result<(), DataError> {
    if items.len() >= needed {
        return Ok(());
    }
    Err(DataError::TooFew { purpose: purpose.into(), needed, found: items.len() })
}
