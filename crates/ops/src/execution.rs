//! Choices of how operations run, which leave their meaning alone.

use std::cell::Cell;

use burn::Tensor;
use burn::tensor::DType;

use crate::cpu;

/// Whether the fused update keeps its activations for the backward pass, or computes them again.
/// Both give the same bits. A GPU always keeps them.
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

/// How an operation runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Path {
    Cpu,
    #[cfg(feature = "wgpu")]
    Gpu,
    Portable,
}

impl Path {
    pub fn of<const D: usize>(tensor: &Tensor<D>) -> Self {
        if CURRENT.get().portable || tensor.dtype() != DType::F32 {
            return Self::Portable;
        }
        match tensor.device() {
            device if cpu::is_flex(&device) => Self::Cpu,
            #[cfg(feature = "wgpu")]
            device if crate::gpu::is_cube(&device) => Self::Gpu,
            _ => Self::Portable,
        }
    }
}

/// Calls the kernel of that name for the tensor's device, or else takes the portable path.
macro_rules! on_path {
    ($tensor:expr, $kernel:ident $arguments:tt, $portable:expr) => {
        match $crate::execution::Path::of($tensor) {
            $crate::execution::Path::Cpu => $crate::cpu::$kernel $arguments,
            #[cfg(feature = "wgpu")]
            $crate::execution::Path::Gpu => $crate::gpu::$kernel $arguments,
            $crate::execution::Path::Portable => $portable,
        }
    };
}
