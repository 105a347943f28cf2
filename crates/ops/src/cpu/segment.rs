//! Gathers, reductions and attention products as operations of their own.

use std::borrow::Cow;
use std::ops::Range;

use burn::Tensor;

use super::Call;
use super::buffer::with_scratch;
use super::chunks::{Chunks, ROW_GROUP, tile_after, tiles};
use super::lookahead::{BEYOND_CACHE, Upcoming};
use super::matrix::Matrix;
use super::pool::{Pool, Pooled};
use super::rows::{Rows, RowsMut};
use super::rowwise::{add_rows, add_to_winners, dot_heads, scale_heads};
use crate::tape::Slot;
use crate::{Index, Part, Reduction};

/// A [`Part`] as the kernels see it.
#[derive(Clone)]
pub(super) struct Source {
    pub table: Matrix,
    pub index: Option<Index>,
    /// The columns of the table that are read.
    columns: Range<usize>,
}

impl Source {
    fn of(part: &Part, call: &mut Call) -> (Slot, Self) {
        let slot = call.add(part.table().clone());
        (slot, Self { index: part.index().cloned(), ..Self::whole(call.values[slot].clone()) })
    }

    pub fn whole(table: Matrix) -> Self {
        Self { columns: 0..table.width(), table, index: None }
    }

    pub fn gathered(table: Matrix, index: &Index) -> Self {
        Self { index: Some(index.clone()), ..Self::whole(table) }
    }

    fn shape(&self) -> [usize; 2] {
        [self.index.as_ref().map_or(self.table.height(), Index::rows), self.columns.len()]
    }

    /// The rows at these places of the walk in the given order.
    pub fn open<'a>(&'a self, order: Option<&'a [u32]>, places: Range<usize>) -> Reader<'a> {
        let ids = self.index.as_ref().map(Index::ids);
        let ids = match (ids, order) {
            (Some(ids), Some(order)) => {
                Some(order[places.clone()].iter().map(|&row| ids[row as usize]).collect())
            }
            (Some(ids), None) | (None, Some(ids)) => Some(Cow::Borrowed(&ids[places.clone()])),
            (None, None) => None,
        };
        let large = self.table.values().len() > BEYOND_CACHE;
        let distant = large && ids.as_deref().is_none_or(|ids: &[u32]| !ids.is_sorted());
        Reader { table: self.table.rows().narrow(&self.columns), ids, places, distant }
    }

    pub fn expand(&self) -> Matrix {
        Matrix::from_ranges(self.shape(), |range, out| {
            add_rows(out, false, &[self.open(None, range.clone()).tile(&range)]);
        })
    }
}

/// The rows of a [`Source`] for one chunk.
pub(super) struct Reader<'a> {
    table: Rows<'a>,
    ids: Option<Cow<'a, [u32]>>,
    places: Range<usize>,
    distant: bool,
}

impl Reader<'_> {
    pub fn tile(&self, places: &Range<usize>) -> Rows<'_> {
        let start = self.places.start;
        match &self.ids {
            Some(ids) => self.table.pick(&ids[places.start - start..places.end - start]),
            None => self.table.slice(places.clone()),
        }
    }

    /// The tile after this one, unless it is in cache or its rows repeat.
    pub fn upcoming(&self, places: &Range<usize>) -> Option<Upcoming<'_>> {
        self.distant.then(|| self.tile(&tile_after(places, places.len(), self.places.end)).into())
    }

    fn fetch_after(&self, places: &Range<usize>) {
        self.upcoming(places).iter().for_each(|next| next.fetch(0..places.len()));
    }
}

/// Reduces the rows, after scaling their heads if there are weights.
pub(super) fn pool(
    source: &Source,
    weights: Option<&Matrix>,
    index: &Index,
    reduction: Reduction,
) -> Pooled {
    let [rows, width] = source.shape();
    let (chunks, order) = (Chunks::streaming(rows, width), index.permutation());
    let (size, weights) = (ROW_GROUP, weights.cloned().map(Source::whole));
    let mut pool = Pool::new(index, reduction, width, chunks);
    let shared = pool.shared();
    chunks.share(|chunk, places| {
        // SAFETY: each chunk runs once.
        let mut inlet = unsafe { shared.inlet(chunk) };
        let reader = source.open(order, places.clone());
        let weights = weights.as_ref().map(|weights| weights.open(order, places.clone()));
        with_scratch(size * width, |scratch| {
            for tile in tiles(places, size) {
                weights.iter().chain([&reader]).for_each(|rows| rows.fetch_after(&tile));
                let Some(weights) = &weights else {
                    inlet.add(reader.tile(&tile));
                    continue;
                };
                let mut scaled = RowsMut::new(scratch, tile.len(), width, width);
                scale_heads(scaled.reborrow(), reader.tile(&tile), weights.tile(&tile));
                inlet.add(scaled.rows());
            }
        });
    });
    pool.finish()
}

/// The gradient of a table from that of the rows gathered from it, each scaled by its weights.
fn scatter(gradient: Source, weights: Option<&Matrix>, index: Option<&Index>) -> Matrix {
    match (index, weights) {
        (Some(index), _) => pool(&gradient, weights, index, Reduction::Sum).values,
        (None, None)
            if gradient.index.is_none() && gradient.columns.len() == gradient.table.width() =>
        {
            gradient.table
        }
        (None, None) => gradient.expand(),
        (None, Some(weights)) => Matrix::from_ranges(gradient.shape(), |range, out| {
            let reader = gradient.open(None, range.clone());
            scale_heads(out, reader.tile(&range), weights.rows().slice(range));
        }),
    }
}

fn dots(left: &Source, right: &Source, heads: usize) -> Matrix {
    Matrix::from_ranges([left.shape()[0], heads], |range, mut out| {
        let [left, right] = [left, right].map(|source| source.open(None, range.clone()));
        for tile in tiles(range.clone(), ROW_GROUP) {
            [&left, &right].iter().for_each(|rows| rows.fetch_after(&tile));
            let out = out.slice(tile.start - range.start..tile.end - range.start);
            dot_heads(out, left.tile(&tile), right.tile(&tile));
        }
    })
}

/// Gathers each part straight into its columns.
pub(crate) fn concat(parts: &[Part]) -> Tensor<2> {
    let (mut call, mut width) = (Call::default(), 0);
    let sources = parts.iter().map(|part| {
        width += part.width();
        (Source::of(part, &mut call), width - part.width()..width)
    });
    let sources: Vec<_> = sources.collect();
    let rows = Matrix::from_ranges([parts[0].rows(), width], |range, mut out| {
        for ((_, source), columns) in &sources {
            add_rows(out.narrow(columns), false, &[source.open(None, range.clone()).tile(&range)]);
        }
    });
    let routes: Vec<_> =
        sources.into_iter().map(|((slot, x), columns)| (slot, x.index, columns)).collect();
    call.finish(rows, move |gradient, gradients| {
        for (slot, index, columns) in routes {
            let rows = Source { columns, ..Source::whole(gradient.clone()) };
            gradients.add(slot, || scatter(rows, None, index.as_ref()));
        }
    })
}

pub(crate) fn reduce(values: &Part, index: &Index, reduction: Reduction) -> Tensor<2> {
    let mut call = Call::default();
    let (slot, source) = Source::of(values, &mut call);
    let pooled = pool(&source, None, index, reduction);
    let adjoint = pooled.adjoint(index, reduction);
    let gathered_by = source.index.clone();
    let contenders = adjoint.extremes().map(|_| source);
    call.finish(pooled.values, move |gradient, gradients| {
        let mut rows = Source::gathered(adjoint.shares(gradient), &adjoint.index);
        if let Some((values, extremes)) = contenders.zip(adjoint.extremes()) {
            rows = Source::whole(Matrix::from_ranges(values.shape(), |range, mut out| {
                let ids = &adjoint.index.ids()[range.clone()];
                let (values, shares) = (values.open(None, range.clone()), rows.table.rows());
                add_rows(out.reborrow(), false, &[]);
                add_to_winners(
                    out,
                    values.tile(&range),
                    extremes.rows().pick(ids),
                    shares.pick(ids),
                );
            }));
        }
        gradients.add(slot, || scatter(rows, None, gathered_by.as_ref()));
    })
}

pub(crate) fn weighted_sum(values: &Part, weights: Tensor<2>, index: &Index) -> Tensor<2> {
    let (mut call, index) = (Call::default(), index.clone());
    let (value_slot, values) = Source::of(values, &mut call);
    let weight_slot = call.add(weights);
    let weights = call.values[weight_slot].clone();
    let sums = pool(&values, Some(&weights), &index, Reduction::Sum).values;
    call.finish(sums, move |gradient, gradients| {
        let rows = Source::gathered(gradient, &index);
        gradients.add(weight_slot, || dots(&values, &rows, weights.width()));
        gradients.add(value_slot, || scatter(rows, Some(&weights), values.index.as_ref()));
    })
}

pub(crate) fn head_dots(left: &Part, right: &Part, heads: usize) -> Tensor<2> {
    let mut call = Call::default();
    let [(left_slot, left), (right_slot, right)] = [left, right].map(|x| Source::of(x, &mut call));
    call.finish(dots(&left, &right, heads), move |gradient, gradients| {
        gradients.add(left_slot, || scatter(right.clone(), Some(&gradient), left.index.as_ref()));
        gradients.add(right_slot, || scatter(left, Some(&gradient), right.index.as_ref()));
    })
}
