//! Cutting rows into chunks, which threads take, and chunks into tiles, which fit in cache.

use std::ops::Range;

use super::team;

/// Chunks and tiles start at multiples of this, which suits every register block and keeps
/// per-row data on cache lines.
pub(super) const ROW_GROUP: usize = 48;
/// Multiply-adds that are worth handing to another thread.
const LEAST_WORK: usize = 1 << 18;

/// A division of rows that depends on the shape alone, so that sums over it have the same bits
/// on any number of threads.
#[derive(Clone, Copy)]
pub(super) struct Chunks {
    rows: usize,
    count: usize,
}

impl Chunks {
    /// `work` is the cost of one row, in multiply-adds.
    pub fn new(rows: usize, work: usize, least_rows: usize) -> Self {
        let least_rows = least_rows.max(LEAST_WORK / work.max(1)).max(ROW_GROUP);
        Self { rows, count: 1 << (rows / least_rows).clamp(1, team::MOST_TASKS).ilog2() }
    }

    /// For a kernel that only moves rows of this width through memory.
    pub fn streaming(rows: usize, width: usize) -> Self {
        Self::new(rows, 16 * width.max(16), 0)
    }

    pub fn count(self) -> usize {
        self.count
    }

    pub fn range(self, chunk: usize) -> Range<usize> {
        let groups = self.rows.div_ceil(ROW_GROUP);
        let start = |chunk: usize| (groups * chunk / self.count * ROW_GROUP).min(self.rows);
        start(chunk)..start(chunk + 1)
    }

    /// Calls `job` with each chunk's number and rows, in parallel.
    pub fn share(self, job: impl Fn(usize, Range<usize>) + Sync) {
        team::share(self.count, |chunk| job(chunk, self.range(chunk)));
    }
}

/// The rows in a tile of this width.
pub(super) fn tile_rows(width: usize) -> usize {
    ROW_GROUP * (128 / width.max(1)).clamp(1, 4)
}

pub(super) fn tiles(rows: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(size).map(move |start| start..rows.end.min(start + size))
}

/// The next tile of rows that stop at `end`. It is empty after the last.
pub(super) fn tile_after(tile: &Range<usize>, size: usize, end: usize) -> Range<usize> {
    tile.end..end.min(tile.end + size)
}
