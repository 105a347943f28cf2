//! Dropout masks that are a function of seed, step, layer, row and column.

use std::cell::Cell;

use burn::Tensor;
use burn::tensor::TensorData;

use crate::cpu;
use crate::execution::Path;

thread_local! {
    /// A hash of the seed and the training step, and how many masks have been drawn in that step.
    static CLOCK: Cell<(u64, u64)> = const { Cell::new((0, 0)) };
}

/// Starts the dropout masks of a training step on this thread.
///
/// The same forward pass after the same call draws the same masks, on any device. The
/// training loop calls this. A loop of your own gets fresh masks without it, and needs it
/// only to repeat or resume a step.
pub fn set_dropout_step(seed: u64, step: u64) {
    CLOCK.set((scramble(seed) ^ step, 0));
}

/// Calls `work`, and then goes on with the masks of the step that this thread was in. A thread of
/// a pool may take up another job in the middle of a forward pass.
pub fn keeping_dropout_step<R>(work: impl FnOnce() -> R) -> R {
    let clock = CLOCK.get();
    let result = work();
    CLOCK.set(clock);
    result
}

/// One draw of dropout. It holds no values, so the backward pass can compute it again.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct DropoutMask {
    key: u64,
    threshold: u32,
    scale: f32,
}

impl DropoutMask {
    /// The next mask of this thread's current step, which zeroes a share `probability` of the
    /// elements and scales the rest to keep the mean.
    ///
    /// # Panics
    /// If the probability is not in [0, 1).
    #[track_caller]
    pub fn draw(probability: f64) -> Self {
        assert!((0.0..1.0).contains(&probability), "a dropout probability must be in [0, 1)");
        let (step, drawn) = CLOCK.get();
        CLOCK.set((step, drawn + 1));
        Self {
            key: scramble(scramble(step) ^ drawn),
            threshold: (probability * 2f64.powi(32)) as u32,
            scale: (1.0 / (1.0 - probability)) as f32,
        }
    }

    /// Multiplies `x` by the mask.
    pub fn apply(self, x: Tensor<2>) -> Tensor<2> {
        if Path::of(&x) == Path::Cpu {
            return cpu::drop_out(self, x);
        }
        let [rows, width] = x.dims();
        let mut factors = vec![0.0; rows * width];
        for (row, factors) in factors.chunks_exact_mut(width.max(1)).enumerate() {
            let key = self.row_key(row as u32);
            for (column, factor) in factors.iter_mut().enumerate() {
                *factor = self.factor(key, column as u32);
            }
        }
        let options = (&x.device(), x.dtype());
        let factors = Tensor::from_data(TensorData::new(factors, [rows, width]), options);
        x * factors
    }

    pub(crate) fn of_layer(self, layer: usize) -> Self {
        Self { key: scramble(self.key ^ layer as u64), ..self }
    }

    /// The two halves of the key and the threshold, and then the scale.
    #[cfg(feature = "wgpu")]
    pub(crate) fn words(self) -> ([u32; 3], f32) {
        ([self.key as u32, (self.key >> 32) as u32, self.threshold], self.scale)
    }

    #[inline(always)]
    pub(crate) fn row_key(self, row: u32) -> u32 {
        mix(mix(row ^ self.key as u32).wrapping_add((self.key >> 32) as u32))
    }

    #[inline(always)]
    pub(crate) fn factor(self, row_key: u32, column: u32) -> f32 {
        let bits = mix(row_key.wrapping_add(column.wrapping_mul(GOLDEN)));
        if bits >= self.threshold { self.scale } else { 0.0 }
    }
}

pub(crate) const GOLDEN: u32 = 0x9e37_79b9;
pub(crate) const MIXERS: [u32; 2] = [0x85eb_ca6b, 0xc2b2_ae35];

/// MurmurHash3's last step. With only 32 bits a row vectorises, and any GPU can follow.
#[inline(always)]
fn mix(bits: u32) -> u32 {
    let once = (bits ^ (bits >> 16)).wrapping_mul(MIXERS[0]);
    let twice = (once ^ (once >> 13)).wrapping_mul(MIXERS[1]);
    twice ^ (twice >> 16)
}

/// One step of SplitMix64.
#[inline(always)]
fn scramble(value: u64) -> u64 {
    let mut bits = value.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
