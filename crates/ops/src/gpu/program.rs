//! What one launch computes. It holds widths but no row counts, so a new batch compiles nothing.

use super::formula::{Buffer, Formula, List, Scalar, View};

/// Threads in a group.
pub(super) const UNITS: usize = 256;
/// The rows and columns of the largest block of a product.
pub(super) const BLOCK: usize = 64;

/// Steps that a group of threads takes over a tile of rows, one after another. Each may read what
/// the earlier ones wrote for the same rows.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Job {
    pub rows: Scalar,
    pub tile_rows: Scalar,
    pub steps: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Step {
    /// The columns that it computes.
    pub width: usize,
    pub work: Work,
    pub stores: Vec<(View, Formula)>,
}

/// What gives each row and column its [`Formula::Outcome`].
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Work {
    Nothing,
    /// The sum of matrix products. A tile must have [`BLOCK`] rows.
    Products(Vec<Product>),
    /// leftᵀ right over the tile's rows, where `left` has this many columns. It is stored flat, in
    /// the row that has the tile's number.
    Gram(View, View, usize),
    Fold(Fold),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Product {
    pub left: View,
    pub right: View,
    pub depth: usize,
}

/// The sum or the maximum of a formula.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Fold {
    pub of: Formula,
    pub over: Over,
    /// The threads that share one result.
    pub lanes: usize,
    /// For a maximum, the scalar that holds −∞, which a shader cannot spell.
    pub lowest: Option<Scalar>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Over {
    /// This many columns of the row, for each column of the result.
    Columns(usize),
    /// The tile's rows. The result is stored in the row that has the tile's number.
    Tile,
    /// The places between two offsets, which an order turns into rows unless it starts at 0.
    Segment { offsets: List, order: List },
    /// This many rows, each of which holds a whole result, flat.
    Copies(Scalar),
}

impl Step {
    pub fn new(width: usize, work: Work, out: View, value: impl Into<Formula>) -> Self {
        Self { width, work, stores: vec![(out, value.into())] }
    }

    pub fn map(width: usize, out: View, value: impl Into<Formula>) -> Self {
        Self::new(width, Work::Nothing, out, value)
    }

    /// The rows that keep a group of threads busy for one round.
    pub fn tile_rows(&self) -> usize {
        let results = match &self.work {
            Work::Nothing => 4 * UNITS,
            Work::Fold(fold) => UNITS / fold.lanes,
            Work::Products(_) | Work::Gram(..) => return BLOCK,
        };
        (results / self.width.max(1)).max(1)
    }

    pub fn visit(&mut self, visitor: &mut impl FnMut(&mut Buffer)) {
        match &mut self.work {
            Work::Nothing => {}
            Work::Products(products) => {
                let views = products.iter_mut().flat_map(|x| [&mut x.left, &mut x.right]);
                views.for_each(|view| view.visit(visitor));
            }
            Work::Gram(left, right, _) => [left, right].into_iter().for_each(|x| x.visit(visitor)),
            Work::Fold(fold) => {
                fold.of.visit(visitor);
                if let Over::Segment { offsets, order } = &mut fold.over {
                    [offsets, order].into_iter().for_each(|list| visitor(&mut list.buffer));
                }
            }
        }
        for (view, value) in &mut self.stores {
            view.visit(visitor);
            value.visit(visitor);
        }
    }
}

impl Work {
    pub fn sum(of: impl Into<Formula>, over: Over, lanes: usize) -> Self {
        Self::Fold(Fold { of: of.into(), over, lanes, lowest: None })
    }

    /// Eight threads read one sector of memory together.
    pub fn sum_of_columns(of: impl Into<Formula>, count: usize) -> Self {
        Self::sum(of, Over::Columns(count), if count >= 16 { 8 } else { 1 })
    }
}
