//! Borrowed rows of floats, consecutive or picked by id.

use std::marker::PhantomData;
use std::ops::Range;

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

/// Rows to read. Each of the `stored` rows has `width` readable floats.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    first: *const f32,
    stored: usize,
    stride: usize,
    width: usize,
    picks: Option<&'a [u32]>,
}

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

    #[inline(always)]
    pub fn pick(self, ids: &'a [u32]) -> Self {
        assert!(self.picks.is_none());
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

    /// The distance from each row to the next, if the rows are consecutive.
    pub fn stride(&self) -> Option<usize> {
        self.picks.is_none().then_some(self.stride)
    }

    /// Where a row starts. The pointer also reaches the rows stored after it.
    #[inline(always)]
    pub fn pointer(&self, place: usize) -> *const f32 {
        let row = match self.picks {
            Some(picks) => picks[place] as usize,
            None => place,
        };
        assert!(row < self.stored);
        self.first.wrapping_add(row * self.stride)
    }

    #[inline(always)]
    pub fn row(&self, place: usize) -> &'a [f32] {
        // SAFETY: `pointer` checks that the row is stored.
        unsafe { std::slice::from_raw_parts(self.pointer(place), self.width) }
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

    #[inline(always)]
    pub fn reborrow(&mut self) -> RowsMut<'_> {
        RowsMut(self.0)
    }

    #[inline(always)]
    pub fn row(&mut self, place: usize) -> &mut [f32] {
        // SAFETY: `pointer` checks that the row is stored, and the rows are ours alone.
        unsafe { std::slice::from_raw_parts_mut(self.0.pointer(place).cast_mut(), self.0.width) }
    }
}

/// A matrix whose rows several threads write.
pub(super) struct SharedRows<'a>(Rows<'a>, PhantomData<&'a mut [f32]>);

// SAFETY: the only access is through `claim`, whose callers keep apart.
unsafe impl Sync for SharedRows<'_> {}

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
