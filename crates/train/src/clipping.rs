//! Clipping by the norm of all gradients together. burn's own clipping takes each tensor alone.

use burn::Tensor;
use burn::module::{Module, ModuleVisitor, Param};
use burn::optim::GradientsParams;
use graphnets_ops::mean_square;

/// Scales the gradients down, all by one factor, until their joint norm is at most `limit`.
/// Returns the norm before.
pub fn clip_global_norm(model: &impl Module, gradients: &mut GradientsParams, limit: f64) -> f64 {
    let mut flat = Flatten { gradients, rows: Vec::new() };
    model.visit(&mut flat);
    if flat.rows.is_empty() {
        return 0.0;
    }
    let all = Tensor::cat(flat.rows, 0);
    let count = all.dims()[0];
    let norm = (mean_square(all.unsqueeze()).into_scalar::<f64>() * count as f64).sqrt();
    if norm > limit {
        model.visit(&mut Scale { gradients, factor: limit / norm });
    }
    norm
}

struct Flatten<'a> {
    gradients: &'a GradientsParams,
    rows: Vec<Tensor<1>>,
}

impl ModuleVisitor for Flatten<'_> {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        self.rows.extend(self.gradients.get::<D>(param.id).map(|gradient| gradient.reshape([-1])));
    }
}

struct Scale<'a> {
    gradients: &'a mut GradientsParams,
    factor: f64,
}

impl ModuleVisitor for Scale<'_> {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        if let Some(gradient) = self.gradients.remove::<D>(param.id) {
            self.gradients.register(param.id, gradient * self.factor);
        }
    }
}
