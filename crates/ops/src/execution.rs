//! Choices of how operations run, which leave their meaning alone.

use std::cell::Cell;

use burn::Tensor;
use burn::tensor::DType;

use crate::cpu;

/// Whether the fused update keeps its activations for the backward pass, or computes them again.
/// Both give the same bits.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Recompute {
    /// Recompute where the activations of one update would take more than 32 MiB.
    #[default]
    WhenLarge,
    /// Use the least memory.
    Always,
    /// Do the least arithmetic.
    Never,
}

/// How the operations called on this thread run.
///
/// ```
/// use graphnets_ops::{Execution, Recompute};
///
/// let lean = Execution::default().with_recompute(Recompute::Always);
/// lean.run(|| { /* forward passes, or a whole training run */ });
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Execution {
    portable: bool,
    pub(crate) recompute: Recompute,
}

thread_local!(static CURRENT: Cell<Execution> = Cell::default());

impl Execution {
    /// The choices in force on this thread.
    pub fn current() -> Self {
        CURRENT.get()
    }

    /// Takes the portable path even where there are faster kernels, to compare with them.
    pub fn with_portable(self, portable: bool) -> Self {
        Self { portable, ..self }
    }

    /// Chooses between time and memory in the backward pass.
    pub fn with_recompute(self, recompute: Recompute) -> Self {
        Self { recompute, ..self }
    }

    /// Calls `work` with these choices in force.
    pub fn run<R>(self, work: impl FnOnce() -> R) -> R {
        struct Restore(Execution);
        impl Drop for Restore {
            fn drop(&mut self) {
                CURRENT.set(self.0);
            }
        }
        let _restore = Restore(CURRENT.replace(self));
        work()
    }
}

/// Whether an operation on `tensor` takes the CPU kernels.
pub(crate) fn takes_cpu_kernels<const D: usize>(tensor: &Tensor<D>) -> bool {
    !CURRENT.get().portable && tensor.dtype() == DType::F32 && cpu::is_flex(&tensor.device())
}
