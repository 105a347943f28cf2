//! Columns that may still have to be gathered.

use std::sync::Arc;

use burn::Tensor;

use crate::{Index, gather, portable};

/// Some columns of an operation's input: rows as they are, or a table with an index.
///
/// Keeping a table unexpanded lets an operation multiply it before it gathers.
#[derive(Debug, Clone)]
pub struct Part {
    /// Parts are cloned often, and a tensor is large and allocates when it is.
    table: Arc<Tensor<2>>,
    dims: [usize; 2],
    index: Option<Index>,
}

impl Part {
    /// Row `k` is row `index.ids()[k]` of `table`.
    ///
    /// # Panics
    /// If the table does not have one row for each segment of the index.
    #[track_caller]
    pub fn gathered(table: Tensor<2>, index: &Index) -> Self {
        Self::from(table).picked_by(index)
    }

    /// Row `k` becomes row `index.ids()[k]` of these rows.
    ///
    /// # Panics
    /// If there is not one row for each segment of the index.
    #[track_caller]
    pub fn picked_by(&self, index: &Index) -> Self {
        assert_eq!(
            self.rows(),
            index.segments(),
            "a table needs one row for each segment of its index"
        );
        let table = if self.index.is_some() { self.expand().into() } else { self.clone() };
        Self { index: Some(index.clone()), ..table }
    }

    /// The stored tensor, before any gathering.
    pub fn table(&self) -> &Tensor<2> {
        &self.table
    }

    /// The index that picks rows from the table, if there is one.
    pub fn index(&self) -> Option<&Index> {
        self.index.as_ref()
    }

    /// The number of rows after gathering.
    pub fn rows(&self) -> usize {
        self.index.as_ref().map_or(self.dims[0], Index::rows)
    }

    /// The number of columns.
    pub fn width(&self) -> usize {
        self.dims[1]
    }

    /// Applies a row-wise function to the table, so before any gathering.
    ///
    /// # Panics
    /// If the function changes the number of rows.
    #[track_caller]
    pub fn map(&self, function: impl FnOnce(Tensor<2>) -> Tensor<2>) -> Self {
        let mapped = Self::from(function(self.table().clone()));
        assert_eq!(mapped.dims[0], self.dims[0], "the function must keep the rows");
        Self { index: self.index.clone(), ..mapped }
    }

    /// `len` columns from `start` on.
    ///
    /// # Panics
    /// If they are not all there.
    #[track_caller]
    pub fn columns(&self, start: usize, len: usize) -> Self {
        self.map(|table| match table.dims() {
            [0, _] => without_rows(table, len),
            [_, width] if (start, len) == (0, width) => table,
            _ => table.narrow(1, start, len),
        })
    }

    /// The `[rows, width]` tensor that this part stands for.
    pub fn expand(&self) -> Tensor<2> {
        match &self.index {
            Some(index) => gather(self.table().clone(), index),
            None => self.table().clone(),
        }
    }

    /// Expands the parts, and puts them side by side.
    ///
    /// # Panics
    /// If there are none, or their row counts differ.
    pub fn concat(parts: &[Self]) -> Tensor<2> {
        assert!(
            parts.iter().all(|part| part.rows() == parts[0].rows()),
            "parts need equal row counts"
        );
        match parts {
            [part] => part.expand(),
            _ => on_path!(parts[0].table(), concat(parts), portable_concat(parts)),
        }
    }
}

fn portable_concat(parts: &[Part]) -> Tensor<2> {
    if parts[0].rows() > 0 {
        return Tensor::cat(parts.iter().map(Part::expand).collect(), 1);
    }
    let width = parts.iter().map(Part::width).sum();
    let stand_ins = parts.iter().map(|part| without_rows(part.expand(), width));
    stand_ins.reduce(|sum, part| sum + part).expect("there are parts")
}

/// Gives a tensor without rows another width, and keeps it on the tape. flex panics on a slice
/// of such a tensor, and the gradient of `cat` is one.
fn without_rows(empty: Tensor<2>, width: usize) -> Tensor<2> {
    let zeros = Tensor::zeros([empty.dims()[1], width], (&empty.device(), empty.dtype()));
    portable::matmul(empty, zeros)
}

impl From<Tensor<2>> for Part {
    fn from(table: Tensor<2>) -> Self {
        Self { dims: table.dims(), table: Arc::new(table), index: None }
    }
}
