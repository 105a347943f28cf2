//! Aligned memory that is reused from step to step.
//!
//! The system allocator returns large blocks to the kernel, which then zeroes them again page by
//! page. That can cost more than the arithmetic.

use std::cell::Cell;
use std::mem::{MaybeUninit, take};
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

use burn_std::{AccessError, AccessPolicy, AllocationController, AllocationProperty, Bytes};

/// Floats in a cache line.
const LINE: usize = 16;
/// Idle floats that are kept however little is in use.
const ALWAYS_KEPT: usize = 4 << 20;

const CLASSES: usize = 8 * usize::BITS as usize;

/// There are eight sizes to an octave, so that batches of different sizes share blocks.
fn rounded_up(size: usize) -> usize {
    size.next_multiple_of(1 << (size.ilog2() - 3))
}

fn class(size: usize) -> usize {
    let octave = size.ilog2() as usize - 3;
    8 * octave + (size >> octave)
}

/// Floats that start on a cache line. A new buffer holds arbitrary values.
#[derive(Default)]
pub(super) struct Buffer {
    block: Vec<f32>,
    start: usize,
    len: usize,
}

struct Shelf {
    /// By size class: the blocks not in use, each with the time at which it came back.
    idle: [Vec<(u64, Vec<f32>)>; CLASSES],
    idle_floats: usize,
    live_floats: usize,
    peak_floats: usize,
    clock: u64,
}

static SHELF: Mutex<Shelf> = Mutex::new(Shelf {
    idle: [const { Vec::new() }; CLASSES],
    idle_floats: 0,
    live_floats: 0,
    peak_floats: 0,
    clock: 0,
});

fn shelf() -> MutexGuard<'static, Shelf> {
    SHELF.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Frees the memory that the CPU kernels keep for reuse.
///
/// They keep at most a quarter more than the most that they have needed at once, plus 16 MiB.
pub fn release_buffers() {
    let mut shelf = shelf();
    shelf.idle.iter_mut().for_each(Vec::clear);
    (shelf.idle_floats, shelf.peak_floats) = (0, shelf.live_floats);
}

impl Shelf {
    fn take(&mut self, size: usize) -> Option<Vec<f32>> {
        let fitting = &mut self.idle[class(size)..][..5];
        let block = fitting.iter_mut().find_map(Vec::pop).map(|(_, block)| block);
        self.idle_floats -= block.as_ref().map_or(0, Vec::len);
        self.live_floats += block.as_ref().map_or(size, Vec::len);
        self.peak_floats = self.peak_floats.max(self.live_floats);
        while self.live_floats + self.idle_floats > self.peak_floats / 4 * 5 + ALWAYS_KEPT {
            let stocked = self.idle.iter_mut().filter(|blocks| !blocks.is_empty());
            let Some(oldest) = stocked.min_by_key(|blocks| blocks[0].0) else { break };
            self.idle_floats -= oldest.remove(0).1.len();
        }
        block
    }
}

impl Buffer {
    pub fn new(len: usize) -> Self {
        if len == 0 {
            return Self::default();
        }
        let size = rounded_up(len + LINE);
        let reused = shelf().take(size);
        let block = reused.unwrap_or_else(|| with_huge_pages(vec![0.0; size]));
        let start = (block.as_ptr() as usize / size_of::<f32>()).wrapping_neg() % LINE;
        Self { block, start, len }
    }

    pub fn into_bytes(self) -> Bytes {
        let len = self.len * size_of::<f32>();
        // SAFETY: the controller's memory is exactly `len` initialised bytes.
        unsafe { Bytes::from_controller(Box::new(self), len) }
    }
}

/// Random gathers from a large table would otherwise miss the TLB at every row.
fn with_huge_pages(block: Vec<f32>) -> Vec<f32> {
    #[cfg(target_os = "linux")]
    {
        const PAGE: usize = 2 << 20;
        let start = block.as_ptr().cast_mut().cast::<u8>();
        let skipped = start.addr().wrapping_neg() % PAGE;
        let len = size_of_val(&block[..]).saturating_sub(skipped) / PAGE * PAGE;
        if len > 0 {
            // SAFETY: the range lies within the block, and the advice leaves its contents alone.
            unsafe { libc::madvise(start.add(skipped).cast(), len, libc::MADV_HUGEPAGE) };
        }
    }
    block
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let block = take(&mut self.block);
        if !block.is_empty() {
            let shelf = &mut *shelf();
            shelf.clock += 1;
            shelf.live_floats -= block.len();
            shelf.idle_floats += block.len();
            shelf.idle[class(block.len())].push((shelf.clock, block));
        }
    }
}

impl Deref for Buffer {
    type Target = [f32];

    fn deref(&self) -> &[f32] {
        &self.block[self.start..][..self.len]
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.block[self.start..][..self.len]
    }
}

impl AllocationController for Buffer {
    fn alloc_align(&self) -> usize {
        // burn allocates with this alignment when it copies, and allows no more than 16.
        16
    }

    fn property(&self) -> AllocationProperty {
        AllocationProperty::Native
    }

    unsafe fn memory_mut(
        &mut self,
        _: AccessPolicy,
    ) -> Result<&mut [MaybeUninit<u8>], AccessError> {
        let len = self.len * size_of::<f32>();
        // SAFETY: these are the buffer's own bytes, and the caller leaves them initialised.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.as_mut_ptr().cast(), len) })
    }

    fn memory(&self, _: AccessPolicy) -> Result<&[MaybeUninit<u8>], AccessError> {
        // SAFETY: these are the buffer's own bytes.
        Ok(unsafe { std::slice::from_raw_parts(self.as_ptr().cast(), self.len * size_of::<f32>()) })
    }
}

/// Lends this thread's own working memory, which is likely to be in its cache.
pub(super) fn with_scratch<R>(len: usize, work: impl FnOnce(&mut [f32]) -> R) -> R {
    thread_local!(static SCRATCH: Cell<Buffer> = Cell::default());
    let mut scratch = SCRATCH.take();
    if scratch.len < len {
        scratch = Buffer::new(len);
    }
    let result = work(&mut scratch[..len]);
    SCRATCH.set(scratch);
    result
}
