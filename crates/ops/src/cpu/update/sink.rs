//! Where the gradient of a row-wise input goes.

use crate::cpu::Gradients;
use crate::cpu::lookahead::Upcoming;
use crate::cpu::matrix::Matrix;
use crate::cpu::rows::{Rows, RowsMut, Selection, SharedRows};
use crate::tape::Slot;

/// The gradient of one input, on top of what had been summed for it before.
pub(super) struct Sink {
    pub slot: Slot,
    total: Matrix,
    earlier: Earlier<Matrix>,
}

enum Earlier<T> {
    Nothing,
    /// It was ours alone, so it is added to where it lies.
    InPlace,
    Apart(T),
}

impl Sink {
    pub fn new(slot: Slot, like: &Matrix, gradients: &mut Gradients) -> Self {
        let (total, earlier) = match gradients.take(slot) {
            Some(sum) if sum.is_unique() => (sum, Earlier::InPlace),
            Some(sum) => (Matrix::unwritten(like.shape()), Earlier::Apart(sum)),
            None => (Matrix::unwritten(like.shape()), Earlier::Nothing),
        };
        Self { slot, total, earlier }
    }

    pub fn shared(&mut self) -> SharedSink<'_> {
        SharedSink { slot: self.slot, total: self.total.shared(), earlier: &self.earlier }
    }

    pub fn finish(self, gradients: &mut Gradients) {
        gradients.add(self.slot, || self.total);
    }
}

/// A sink while the threads fill it.
pub(super) struct SharedSink<'a> {
    pub slot: Slot,
    total: SharedRows<'a>,
    earlier: &'a Earlier<Matrix>,
}

impl SharedSink<'_> {
    pub fn upcoming<'b>(&'b self, selection: &Selection<'b>) -> Upcoming<'b> {
        self.total.upcoming(selection)
    }

    /// # Safety
    /// No other live tile may include any of these rows.
    pub unsafe fn tile<'b>(&'b self, selection: &Selection<'b>) -> SinkTile<'b> {
        let earlier = match self.earlier {
            Earlier::Nothing => Earlier::Nothing,
            Earlier::InPlace => Earlier::InPlace,
            Earlier::Apart(sum) => Earlier::Apart(sum.rows().select(selection)),
        };
        // SAFETY: the caller keeps tiles apart.
        SinkTile { slot: self.slot, out: unsafe { self.total.claim(selection) }, earlier }
    }
}

/// Some rows of a sink.
pub(super) struct SinkTile<'a> {
    pub slot: Slot,
    out: RowsMut<'a>,
    earlier: Earlier<Rows<'a>>,
}

impl<'a> SinkTile<'a> {
    /// The sum so far.
    pub fn sum(&self) -> Option<Rows<'_>> {
        match self.earlier {
            Earlier::Nothing => None,
            Earlier::InPlace => Some(self.out.rows()),
            Earlier::Apart(rows) => Some(rows),
        }
    }

    /// For writing one more term: the rows, whether they hold the sum so far, and else that sum.
    pub fn next_term(&mut self) -> (RowsMut<'_>, bool, Option<Rows<'a>>) {
        let out = self.out.reborrow();
        match std::mem::replace(&mut self.earlier, Earlier::InPlace) {
            Earlier::Nothing => (out, false, None),
            Earlier::InPlace => (out, true, None),
            Earlier::Apart(rows) => (out, false, Some(rows)),
        }
    }
}
