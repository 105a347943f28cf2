//! Fetching the next tile's rows from memory while the products of this one run.

use std::ops::Range;

use super::rows::Rows;

/// Floats that are too many to stay in a core's cache.
pub(super) const BEYOND_CACHE: usize = 1 << 17;

/// Rows that can be asked for, but not read.
#[derive(Clone, Copy)]
pub(super) struct Upcoming<'a>(Rows<'a>);

impl<'a> From<Rows<'a>> for Upcoming<'a> {
    fn from(rows: Rows<'a>) -> Self {
        Self(rows)
    }
}

impl Upcoming<'_> {
    /// Asks for those of these rows that exist.
    #[inline(always)]
    pub fn fetch(&self, places: Range<usize>) {
        #[cfg(target_arch = "x86_64")]
        for place in places.start..places.end.min(self.0.len()) {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            let (start, mut offset) = (self.0.start(place), 0);
            while offset < self.0.width() {
                // SAFETY: every x86-64 processor has SSE, and a prefetch touches no memory.
                unsafe { _mm_prefetch::<_MM_HINT_T1>(start.wrapping_add(offset).cast()) };
                offset += 16;
            }
        }
        let _ = (places, self.0);
    }
}

/// The upcoming rows of one tile, dealt out among its products.
#[derive(Default)]
pub(super) struct Lookahead<'a> {
    pub upcoming: Vec<Upcoming<'a>>,
    dealt: usize,
    products_left: usize,
}

impl<'a> Lookahead<'a> {
    pub fn restart(&mut self, products: usize) {
        self.upcoming.clear();
        (self.dealt, self.products_left) = (0, products);
    }

    /// The share of the next product.
    pub fn deal(&mut self) -> &[Upcoming<'a>] {
        let share = (self.upcoming.len() - self.dealt).div_ceil(self.products_left.max(1));
        self.products_left = self.products_left.saturating_sub(1);
        self.dealt += share;
        &self.upcoming[self.dealt - share..self.dealt]
    }
}
