//! The L2 penalty on weights, as its gradient.

use burn::Tensor;
use burn::module::{Module, ModuleVisitor, Param};
use burn::optim::GradientsParams;

/// Adds `penalty` × weights to each gradient.
pub(crate) fn add_penalty(model: &impl Module, gradients: &mut GradientsParams, penalty: f64) {
    struct Adder<'a>(&'a mut GradientsParams, f64);
    impl ModuleVisitor for Adder<'_> {
        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            if let Some(gradient) = self.0.remove::<D>(param.id) {
                self.0.register(param.id, gradient + param.val().inner() * self.1);
            }
        }
    }
    if penalty > 0.0 {
        model.visit(&mut Adder(gradients, penalty));
    }
}
