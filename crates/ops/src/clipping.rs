//! Clipping by the norm of several tensors together.

use burn::Tensor;

use crate::execution::Path;
use crate::mean_square;

/// Scales the tensors down, all by one factor, until their joint norm is at most `limit`. Returns
/// the norm before, on their device: a GPU is not waited for. They must not be tracked.
///
/// # Panics
/// If there are no tensors.
pub fn clip_together(tensors: &mut Vec<Tensor<1>>, limit: f64) -> Tensor<1> {
    match Path::of(&tensors[0]) {
        #[cfg(feature = "wgpu")]
        Path::Gpu => crate::gpu::clip_together(tensors, limit),
        Path::Cpu | Path::Portable => {
            let all = Tensor::cat(tensors.clone(), 0);
            let (count, device) = (all.dims()[0], all.device());
            let norm = (mean_square(all.unsqueeze()).into_scalar::<f64>() * count as f64).sqrt();
            if norm > limit {
                *tensors = tensors.drain(..).map(|tensor| tensor * (limit / norm)).collect();
            }
            Tensor::from_data([norm], &device)
        }
    }
}
