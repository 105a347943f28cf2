//! Counting what is launched, for tests and benchmarks.

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use burn::tensor::Device;
use cubecl::logging::{LaunchObservation, LaunchObserver};

use super::program::Job;

/// All that our kernel is compiled for: the jobs, and the numbers of buffers and of scalars.
type Programs = HashSet<(Arc<Vec<Job>>, [usize; 2])>;

/// What the whole process has launched on GPUs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Launches {
    /// The number of launches.
    pub count: usize,
    /// The number of different kernels of ours, each of which is compiled once. burn's are left out:
    /// it picks among variants by which tensors the device's thread has let go of, which is a race.
    pub kernels: usize,
}

/// Calls `work`, and counts what is launched meanwhile.
pub fn count_launches(device: &Device, work: impl FnOnce()) -> Launches {
    #[derive(Default)]
    struct Counter(AtomicUsize);
    impl LaunchObserver for Counter {
        fn launched(&self, _: &'static str) {
            self.0.fetch_add(1, Ordering::Relaxed);
        }
    }
    // A failure shows when a result is read.
    let (finish_queued, counter) = (|| drop(device.sync()), Arc::new(Counter::default()));
    finish_queued();
    let _observation = LaunchObservation::new(counter.clone());
    *collected() = Some(Programs::new());
    work();
    finish_queued();
    let kernels = collected().take().map_or(0, |programs| programs.len());
    Launches { count: counter.0.load(Ordering::Relaxed), kernels }
}

pub(super) fn note_program(jobs: &Arc<Vec<Job>>, arguments: [usize; 2]) {
    if let Some(programs) = &mut *collected() {
        programs.insert((Arc::clone(jobs), arguments));
    }
}

fn collected() -> MutexGuard<'static, Option<Programs>> {
    static COLLECTED: Mutex<Option<Programs>> = Mutex::new(None);
    COLLECTED.lock().unwrap_or_else(PoisonError::into_inner)
}
