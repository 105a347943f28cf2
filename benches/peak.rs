//! Prints the GFLOP/s of a loop of nothing but multiply-adds, on all cores.

use std::hint::black_box;
use std::thread;
use std::time::Instant;

use pulp::{Arch, Simd, WithSimd};

const STEPS: usize = 50_000_000;
/// Enough independent sums to hide the latency of a multiply-add.
const SUMS: usize = 12;

struct MultiplyAdds;

impl WithSimd for MultiplyAdds {
    /// The number of floating-point operations.
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        let factor = simd.splat_f32s(black_box(0.5));
        let mut sums = black_box([factor; SUMS]);
        for _ in 0..STEPS {
            for sum in &mut sums {
                *sum = simd.mul_add_e_f32s(*sum, factor, factor);
            }
        }
        black_box(sums);
        2 * STEPS * SUMS * S::F32_LANES
    }
}

fn main() {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let rate = |_| {
        let start = Instant::now();
        let operations: usize = thread::scope(|scope| {
            let run = || Arch::new().dispatch(MultiplyAdds);
            let threads: Vec<_> = (0..cores).map(|_| scope.spawn(run)).collect();
            threads.into_iter().map(|thread| thread.join().expect("the loop cannot fail")).sum()
        });
        operations as f64 / start.elapsed().as_secs_f64() / 1e9
    };
    println!("{:.0} GFLOP/s on {cores} cores", (0..20).map(rate).fold(0.0, f64::max));
}
