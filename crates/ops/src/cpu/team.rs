//! Threads for kernels that last only microseconds.
//!
//! Waking a sleeping thread takes longer than a small kernel. So the caller works too, and its
//! helpers, which are tasks of the current rayon pool, wait briefly for its next kernel.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How long an idle helper waits before it gives its thread back.
const LINGER: Duration = Duration::from_micros(500);
pub(super) const MOST_TASKS: usize = 256;

type Job<'a> = &'a (dyn Fn(usize) + Sync);

/// Where one calling thread posts its work.
struct Board {
    /// The caller has the first seat.
    seats: Vec<Seat>,
    /// The seats that the job was dealt to.
    in_use: AtomicUsize,
    /// Points to a `Job` for as long as any task is unfinished.
    job: AtomicPtr<()>,
    unfinished: AtomicUsize,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

/// One thread's run of tasks. It takes them in order, which keeps a row on the same core from
/// kernel to kernel. Threads that have finished their own take from its end.
#[derive(Default)]
#[repr(align(128))]
struct Seat {
    /// The first unclaimed task in the high half, and one past the last in the low half.
    unclaimed: AtomicU64,
    has_helper: AtomicBool,
}

thread_local!(static BOARD: Arc<Board> = Arc::new(Board {
    seats: (0..MOST_TASKS).map(|_| Seat::default()).collect(),
    in_use: AtomicUsize::default(),
    job: AtomicPtr::default(),
    unfinished: AtomicUsize::default(),
    panic: Mutex::default(),
}));

/// Calls `job` once with each number below `tasks`, in any order and on any threads.
pub(super) fn share(tasks: usize, job: impl Fn(usize) + Sync) {
    let threads = if tasks > 1 { rayon::current_num_threads().min(tasks) } else { 1 };
    if threads == 1 {
        (0..tasks).for_each(job);
    } else {
        BOARD.with(|board| board.post(tasks, threads, &job));
    }
}

impl Board {
    fn post(self: &Arc<Self>, tasks: usize, threads: usize, job: Job) {
        assert!(self.unfinished.load(Acquire) == 0, "a job cannot share out work of its own");
        let seats = &self.seats[..threads];
        self.job.store((&raw const job).cast_mut().cast(), Relaxed);
        self.unfinished.store(tasks, Relaxed);
        self.in_use.store(threads, Relaxed);
        for (number, seat) in seats.iter().enumerate() {
            let [start, end] = [number, number + 1].map(|k| (k * tasks / threads) as u64);
            seat.unclaimed.store(start << 32 | end, Release);
            if number > 0 && !seat.has_helper.swap(true, Relaxed) {
                let board = Arc::clone(self);
                rayon::spawn(move || board.help(number));
            }
        }
        self.work(0);
        while self.unfinished.load(Acquire) > 0 {
            pause(|| self.unfinished.load(Relaxed) == 0);
        }
        if let Some(panic) = self.panic.lock().unwrap_or_else(PoisonError::into_inner).take() {
            resume_unwind(panic);
        }
    }

    fn help(&self, number: usize) {
        let (seat, mut busy) = (&self.seats[number], Instant::now());
        while busy.elapsed() < LINGER {
            if pause(|| has_tasks(seat.unclaimed.load(Relaxed))) {
                self.work(number);
                busy = Instant::now();
            }
        }
        seat.has_helper.store(false, Relaxed);
    }

    /// Runs the tasks of a seat, and then those that the others have left.
    fn work(&self, number: usize) {
        while self.run_one(number, End::Front) {}
        let in_use = self.in_use.load(Relaxed);
        for other in (number + 1..in_use).chain(0..number) {
            while self.run_one(other, End::Back) {}
        }
    }

    fn run_one(&self, seat: usize, end: End) -> bool {
        let shrink = |range: u64| {
            has_tasks(range).then(|| if end == End::Front { range + (1 << 32) } else { range - 1 })
        };
        let unclaimed = &self.seats[seat].unclaimed;
        let Ok(range) = unclaimed.try_update(AcqRel, Acquire, shrink) else { return false };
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

/// Spins for some microseconds until `ready`, or else lets another thread have the core.
fn pause(ready: impl Fn() -> bool) -> bool {
    for _ in 0..512 {
        if ready() {
            return true;
        }
        std::hint::spin_loop();
    }
    std::thread::yield_now();
    false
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
