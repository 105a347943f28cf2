//! Threads for kernels that last only microseconds.
//!
//! Waking a sleeping thread takes longer than a small kernel. So the caller works too, and its
//! helpers, which are tasks of the current rayon pool, wait briefly for its next kernel.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How long an idle helper waits before it gives its thread back.
const LINGER: Duration = Duration::from_micros(500);

type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// Where one calling thread posts its work.
#[derive(Default)]
struct Board {
    /// The first unclaimed task in the high half, and one past the last in the low half.
    unclaimed: AtomicU64,
    /// Points to a `Job` for as long as any task is unfinished.
    job: AtomicPtr<()>,
    unfinished: AtomicUsize,
    helpers: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

thread_local!(static BOARD: Arc<Board> = Arc::default());

/// Calls `job` once with each number below `tasks`, in any order and on any threads.
pub(super) fn share(tasks: usize, job: impl Fn(usize) + Sync) {
    let threads = if tasks > 1 { rayon::current_num_threads().min(tasks) } else { 1 };
    if threads == 1 {
        (0..tasks).for_each(job);
    } else {
        BOARD.with(|board| board.post(tasks, threads - 1, &job));
    }
}

impl Board {
    fn post(self: &Arc<Self>, tasks: usize, helpers: usize, job: Job) {
        assert!(self.unfinished.load(Acquire) == 0, "a job cannot share out work of its own");
        self.job.store((&raw const job).cast_mut().cast(), Relaxed);
        self.unfinished.store(tasks, Relaxed);
        self.unclaimed.store(tasks as u64, Release);
        for _ in self.helpers.load(Relaxed)..helpers {
            self.helpers.fetch_add(1, Relaxed);
            let board = Arc::clone(self);
            rayon::spawn(move || board.help());
        }
        // Working from opposite ends keeps a row on the same core from kernel to kernel.
        while self.run_one(End::Front) {}
        while self.unfinished.load(Acquire) > 0 {
            pause(|| self.unfinished.load(Relaxed) == 0);
        }
        if let Some(panic) = self.panic.lock().unwrap_or_else(PoisonError::into_inner).take() {
            resume_unwind(panic);
        }
    }

    fn help(&self) {
        let mut busy = Instant::now();
        while busy.elapsed() < LINGER {
            pause(|| has_tasks(self.unclaimed.load(Relaxed)));
            if self.run_one(End::Back) {
                while self.run_one(End::Back) {}
                busy = Instant::now();
            }
        }
        self.helpers.fetch_sub(1, Relaxed);
    }

    fn run_one(&self, end: End) -> bool {
        let shrink = |range: u64| {
            has_tasks(range).then(|| if end == End::Front { range + (1 << 32) } else { range - 1 })
        };
        let Ok(range) = self.unclaimed.fetch_update(AcqRel, Acquire, shrink) else { return false };
        let task = if end == End::Front { range >> 32 } else { (range - 1) & 0xffff_ffff };
        // SAFETY: the task is unfinished, so `post` has not returned and its job is alive.
        let job = unsafe { *self.job.load(Relaxed).cast::<Job>() };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(|| job(task as usize))) {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
        }
        self.unfinished.fetch_sub(1, Release);
        true
    }
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Front,
    Back,
}

fn has_tasks(range: u64) -> bool {
    range >> 32 < range & 0xffff_ffff
}

/// Spins for some microseconds, and then lets another thread have the core.
fn pause(ready: impl Fn() -> bool) {
    for _ in 0..512 {
        if ready() {
            return;
        }
        std::hint::spin_loop();
    }
    std::thread::yield_now();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_task_runs_once_and_a_panic_reaches_the_caller() {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
        pool.install(|| {
            assert!(catch_unwind(|| share(8, |task| assert_ne!(task, 7))).is_err());
            for tasks in 0..200 {
                let runs: Vec<_> = (0..tasks).map(|_| AtomicUsize::new(0)).collect();
                share(tasks, |task| _ = runs[task].fetch_add(1, Relaxed));
                assert!(runs.iter().all(|count| count.load(Relaxed) == 1));
            }
        });
    }
}
