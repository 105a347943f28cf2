//! Independent runs, such as folds or the members of an ensemble.

use graphnets_ops::{Execution, keeping_dropout_step};
use rayon::prelude::*;

/// The results of `count` jobs, in order. An error is that of the first job that has one, whatever
/// the timing. Side by side, the jobs keep this thread's [`Execution`].
pub fn each_run<T: Send, E: Send>(
    count: usize,
    side_by_side: bool,
    job: impl Fn(usize) -> Result<T, E> + Sync,
) -> Result<Vec<T>, E> {
    if !side_by_side || count == 1 {
        return (0..count).map(job).collect();
    }
    let (execution, numbers) = (Execution::current(), (0..count).into_par_iter().with_max_len(1));
    numbers
        .map(|number| execution.run(|| keeping_dropout_step(|| job(number))))
        .collect::<Vec<_>>()
        .into_iter()
        .collect()
}
