//! Clipping by the norm of all gradients together. burn's own clipping takes each tensor alone.

use burn::Tensor;
use burn::module::{Module, ModuleVisitor, Param};
use burn::optim::GradientsParams;
use graphnets_ops::clip_together;

/// Scales the gradients down, all by one factor, until their joint norm is at most `limit`.
/// Returns the norm before, unless there are no gradients.
pub fn clip_global_norm(
    model: &impl Module,
    gradients: &mut GradientsParams,
    limit: f64,
) -> Option<Tensor<1>> {
    let mut taken = Take { gradients, flat: Vec::new(), restorers: Vec::new() };
    model.visit(&mut taken);
    let Take { mut flat, restorers, .. } = taken;
    let norm = (!flat.is_empty()).then(|| clip_together(&mut flat, limit));
    flat.into_iter().zip(restorers).for_each(|(gradient, restore)| restore(gradient, gradients));
    norm
}

/// Puts a flat gradient back, in its own shape.
type Restorer = Box<dyn FnOnce(Tensor<1>, &mut GradientsParams)>;

struct Take<'a> {
    gradients: &'a mut GradientsParams,
    flat: Vec<Tensor<1>>,
    restorers: Vec<Restorer>,
}

impl ModuleVisitor for Take<'_> {
    fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
        let Some(gradient) = self.gradients.remove::<D>(param.id) else { return };
        let (id, shape) = (param.id, gradient.dims());
        self.flat.push(gradient.reshape([-1]));
        self.restorers.push(Box::new(move |flat, all| all.register(id, flat.reshape(shape))));
    }
}
