//! Borrowed rows of floats, consecutive or picked by id.

use std::marker::PhantomData;
use std::ops::Range;

use super::lookahead::Upcoming;

/// Which rows of a matrix.
#[derive(Clone)]
pub(super) enum Selection<'a> {
    Range(Range<usize>),
    Ids(&'a [u32]),
}

impl<'a> Selection<'a> {
    /// The rows at these places of `order`, or the places themselves if there is no order.
    pub fn of(order: Option<&'a [u32]>, places: Range<usize>) -> Self {
        match order {
            Some(order) => Self::Ids(&order[places]),
            None => Self::Range(places),
        }
    }

    #[inline(always)]
    pub fn row(&self, place: usize) -> usize {
        match self {
            Self::Range(range) => range.start + place,
            Self::Ids(ids) => ids[place] as usize,
        }
    }
}

/// Rows to read. Each of the `stored` rows has `width` readable floats, and every pick is one
/// of them.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    first: *const f32,
    stored: usize,
    stride: usize,
    width: usize,
    picks: Option<&'a [u32]>,
}

// SAFETY: `Rows` is a shared borrow of floats.
unsafe impl Sync for Rows<'_> {}

impl<'a> Rows<'a> {
    pub fn new(data: &'a [f32], rows: usize, width: usize, stride: usize) -> Self {
        assert!(rows == 0 || (rows - 1) * stride + width <= data.len());
        Self { first: data.as_ptr(), stored: rows, stride, width, picks: None }
    }

    /// One row, many times.
    pub fn repeated(row: &'a [f32], times: usize) -> Self {
        Self::new(row, times, row.len(), 0)
    }

    #[inline(always)]
    pub fn select(self, selection: &Selection<'a>) -> Self {
        match *selection {
            Selection::Range(ref range) => self.slice(range.clone()),
            Selection::Ids(ids) => self.pick(ids),
        }
    }

    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Self {
        if let Some(picks) = self.picks {
            return Self { picks: Some(&picks[range]), ..self };
        }
        assert!(range.start <= range.end && range.end <= self.stored);
        let first = self.first.wrapping_add(range.start * self.stride);
        Self { first, stored: range.len(), ..self }
    }

    /// Some columns of each row.
    pub fn narrow(self, columns: &Range<usize>) -> Self {
        assert!(columns.start <= columns.end && columns.end <= self.width);
        Self { first: self.first.wrapping_add(columns.start), width: columns.len(), ..self }
    }

    #[inline(always)]
    pub fn pick(self, ids: &'a [u32]) -> Self {
        let stored = u32::try_from(self.stored).unwrap_or(u32::MAX);
        assert!(self.picks.is_none() && ids.iter().fold(true, |all, &id| all & (id < stored)));
        Self { picks: Some(ids), ..self }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        match self.picks {
            Some(picks) => picks.len(),
            None => self.stored,
        }
    }

    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width
    }

    /// The first float, and the distance from each row to the next, if the rows are consecutive.
    pub fn layout(&self) -> Option<(*const f32, usize)> {
        self.picks.is_none().then_some((self.first, self.stride))
    }

    /// For each column, its place in the first row.
    pub fn columns(self) -> Self {
        assert!(self.picks.is_none() && self.stored > 0);
        Self { stored: self.width, stride: 1, width: 1, ..self }
    }

    /// Where some rows start. The pointers also reach what is stored after them.
    ///
    /// # Safety
    /// The places must be below [`len`](Self::len).
    #[inline(always)]
    pub unsafe fn starts<const N: usize>(&self, places: &[usize; N]) -> [*const f32; N] {
        let mut rows = *places;
        if let Some(picks) = self.picks {
            for row in &mut rows {
                // SAFETY: the caller keeps the places within the picks.
                *row = unsafe { *picks.get_unchecked(*row) } as usize;
            }
        }
        let mut starts = [self.first; N];
        for (start, row) in starts.iter_mut().zip(rows) {
            *start = start.wrapping_add(row * self.stride);
        }
        starts
    }

    #[inline(always)]
    pub fn start(&self, place: usize) -> *const f32 {
        assert!(place < self.len());
        // SAFETY: that was just checked.
        unsafe { self.starts(&[place])[0] }
    }

    #[inline(always)]
    pub fn row(&self, place: usize) -> &'a [f32] {
        // SAFETY: the row is stored.
        unsafe { std::slice::from_raw_parts(self.start(place), self.width) }
    }
}

/// Rows to write, which nothing else reads or writes meanwhile.
pub(super) struct RowsMut<'a>(Rows<'a>);

impl<'a> RowsMut<'a> {
    pub fn new(data: &'a mut [f32], rows: usize, width: usize, stride: usize) -> Self {
        let Rows { stored, .. } = Rows::new(data, rows, width, stride);
        Self(Rows { first: data.as_mut_ptr(), stored, stride, width, picks: None })
    }

    #[inline(always)]
    pub fn rows(&self) -> Rows<'_> {
        self.0
    }

    pub fn slice(&mut self, range: Range<usize>) -> RowsMut<'_> {
        RowsMut(self.0.slice(range))
    }

    pub fn narrow(&mut self, columns: &Range<usize>) -> RowsMut<'_> {
        RowsMut(self.0.narrow(columns))
    }

    #[inline(always)]
    pub fn reborrow(&mut self) -> RowsMut<'_> {
        RowsMut(self.0)
    }

    #[inline(always)]
    pub fn row(&mut self, place: usize) -> &mut [f32] {
        // SAFETY: the row is stored, and the rows are ours alone.
        unsafe { std::slice::from_raw_parts_mut(self.0.start(place).cast_mut(), self.0.width) }
    }
}

/// A matrix whose rows several threads write.
pub(super) struct SharedRows<'a>(Rows<'a>, PhantomData<&'a mut [f32]>);

impl<'a> SharedRows<'a> {
    pub fn new(data: &'a mut [f32], rows: usize, width: usize) -> Self {
        Self(RowsMut::new(data, rows, width, width).0, PhantomData)
    }

    /// # Safety
    /// No other live claim may include any of these rows.
    #[inline(always)]
    pub unsafe fn claim<'b>(&'b self, selection: &Selection<'b>) -> RowsMut<'b> {
        RowsMut(self.0.select(selection))
    }

    pub fn upcoming<'b>(&'b self, selection: &Selection<'b>) -> Upcoming<'b> {
        self.0.select(selection).into()
    }

    /// Consecutive rows as one slice.
    ///
    /// # Safety
    /// As for [`claim`](Self::claim).
    #[inline(always)]
    #[expect(clippy::mut_from_ref)]
    pub unsafe fn claim_block(&self, rows: Range<usize>) -> &mut [f32] {
        let rows = self.0.slice(rows);
        // SAFETY: `slice` checks the range, the rows have no gaps, and the caller keeps others out.
        unsafe { std::slice::from_raw_parts_mut(rows.first.cast_mut(), rows.stored * rows.width) }
    }
}
