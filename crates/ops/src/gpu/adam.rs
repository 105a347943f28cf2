//! Adam's update, for many tensors in one launch.

use burn::Tensor;

use super::formula::Function;
use super::matrix::Matrix;
use super::plan::Plan;
use super::program::{Step, Work};
use crate::adam::{Rates, revalued};
use crate::find_or_push;

/// The updates of one step. They are launched when it is dropped, and the new weights must not be
/// used before then.
#[derive(Default)]
pub(crate) struct AdamBatch(Vec<Plan>);

impl AdamBatch {
    pub fn step<const D: usize>(
        &mut self,
        weights: Tensor<D>,
        moments: [Tensor<1>; 2],
        gradient: Tensor<D>,
        Rates { betas, step, epsilon }: Rates,
    ) -> (Tensor<D>, [Tensor<1>; 2]) {
        let (shape, gradient) = (gradient.dims(), Matrix::column_of(gradient));
        let gpu = &gradient.dims.gpu;
        let place =
            find_or_push(&mut self.0, |plan| plan.gpu.device == gpu.device, || Plan::new(gpu));
        let plan = &mut self.0[place];
        // Four tensors are read, and three written.
        plan.make_room(7);
        let g = plan.read(&gradient);
        let [first, second] = moments.map(|moment| plan.read(&Matrix::column_of(moment)));
        let first = first * betas[0] + g * (1.0 - betas[0]);
        let second = second * betas[1] + g * g * (1.0 - betas[1]);
        let spread = second.clone().apply(Function::Sqrt) + plan.given(epsilon);
        let change = first.clone() * plan.given(step) / spread;
        let mut stores = Vec::new();
        let mut stored = |plan: &mut Plan, value| {
            let (matrix, out) = plan.create([gradient.height(), 1]);
            stores.push((out, value));
            matrix
        };
        let moments = [first, second].map(|x| stored(plan, x).into_tensor([gradient.height()]));
        let weights = revalued(weights, |weights| {
            let moved = plan.read(&Matrix::column_of(weights)) - change;
            stored(plan, moved).into_tensor(shape)
        });
        plan.step(gradient.height(), Step { width: 1, work: Work::Nothing, stores });
        (weights, moments)
    }
}

impl Drop for AdamBatch {
    fn drop(&mut self) {
        self.0.iter_mut().for_each(Plan::submit);
    }
}
