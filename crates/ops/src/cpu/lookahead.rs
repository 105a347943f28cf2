//! Fetching the next tile's rows from memory while the products of this one run.
//!
//! A burst of requests stalls the processor. So rows that lie together are asked for from inside
//! the products' innermost loop, at an even pace, and the others a few before each block.

use std::cell::Cell;
use std::ops::Range;

use super::rows::Rows;
use crate::Few;

/// Floats that are too many to stay in a core's cache.
pub(super) const BEYOND_CACHE: usize = 1 << 17;
/// Bytes in a cache line.
const LINE_BYTES: usize = 64;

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
        for place in places.start..places.end.min(self.0.len()) {
            let (start, mut offset) = (self.0.start(place).addr(), 0);
            while offset < self.0.width() * size_of::<f32>() {
                fetch_line(start + offset);
                offset += LINE_BYTES;
            }
        }
    }

    /// The addresses, if the rows follow each other without gaps.
    fn as_run(&self) -> Option<Range<usize>> {
        let (first, stride) = self.0.layout().filter(|&(_, stride)| stride == self.0.width())?;
        Some(first.addr()..first.wrapping_add(self.0.len() * stride).addr())
    }
}

#[inline(always)]
pub(super) fn fetch_line(_address: usize) {
    // SAFETY: every x86-64 processor has SSE, and a prefetch touches no memory.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(_address));
    }
}

/// The upcoming rows of one tile, dealt out among its products.
#[derive(Default)]
pub(super) struct Lookahead<'a> {
    scattered: Few<Upcoming<'a>>,
    dealt: usize,
    products_left: usize,
    runs: Runs,
}

/// What one product is to fetch.
#[derive(Clone, Copy, Default)]
pub(super) struct Share<'a> {
    pub scattered: &'a [Upcoming<'a>],
    pub runs: Option<&'a Runs>,
}

impl<'a> Lookahead<'a> {
    /// Starts on a tile with this many products, and this many multiply-adds in all.
    pub fn restart(&mut self, products: usize, multiply_adds: usize) {
        self.scattered.clear();
        (self.dealt, self.products_left) = (0, products);
        self.runs.addresses.clear();
        self.runs.current.set((0, 0));
        (self.runs.bytes, self.runs.multiply_adds) = (0, multiply_adds.max(1));
    }

    pub fn extend(&mut self, upcoming: impl IntoIterator<Item = Upcoming<'a>>) {
        for rows in upcoming {
            let Some(run) = rows.as_run() else {
                self.scattered.push(rows);
                continue;
            };
            self.runs.bytes += run.len();
            self.runs.addresses.push(run);
        }
    }

    /// The share of the next product.
    pub fn deal(&mut self) -> Share<'_> {
        let count = (self.scattered.len() - self.dealt).div_ceil(self.products_left.max(1));
        self.products_left = self.products_left.saturating_sub(1);
        self.dealt += count;
        Share { scattered: &self.scattered[self.dealt - count..self.dealt], ..self.runs() }
    }

    /// The share of a product whose rows are not those of the tile.
    pub fn runs(&self) -> Share<'_> {
        Share { scattered: &[], runs: (self.runs.bytes > 0).then_some(&self.runs) }
    }
}

/// Stretches of memory, to be fetched one after another.
#[derive(Default)]
pub(super) struct Runs {
    addresses: Vec<Range<usize>>,
    /// The run in hand, and how many of its bytes have been asked for.
    current: Cell<(usize, usize)>,
    bytes: usize,
    multiply_adds: usize,
}

impl Runs {
    /// The bytes to advance by in a step of this many multiply-adds, so as to finish a bit early.
    pub fn pace(&self, multiply_adds: usize) -> usize {
        (5 * self.bytes * multiply_adds).div_ceil(4 * self.multiply_adds).min(LINE_BYTES)
    }

    /// The address of the next bytes, unless all have been asked for.
    #[inline(always)]
    pub fn advance(&self, bytes: usize) -> Option<usize> {
        let (place, done) = self.current.get();
        let run = self.addresses.get(place)?;
        let finished = done + bytes >= run.len();
        self.current.set(if finished { (place + 1, 0) } else { (place, done + bytes) });
        Some(run.start + done)
    }
}
