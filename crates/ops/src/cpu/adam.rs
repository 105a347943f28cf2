//! Adam's update, in one pass and in place.

use burn::Tensor;
use burn::backend::flex::FlexTensor;
use burn::backend::{BackendTensor, DispatchTensor, DispatchTensorKind};

use crate::adam::Rates;

/// Moments below this are set to 0, since subnormal floats are slow on some processors.
const NEGLIGIBLE: f32 = 1e-35;

/// Takes and returns the weights and their two moments.
pub(crate) fn adam_step<const D: usize>(
    state: [Tensor<D>; 3],
    gradient: Tensor<D>,
    rates: Rates,
) -> [Tensor<D>; 3] {
    let (mut state, gradient) = (state.map(dense), dense(gradient));
    let gradient = gradient.0.as_slice::<f32>().expect("the tensor is dense");
    let [weights, first, second] =
        state.each_mut().map(|x| &mut x.0.storage_mut::<f32>()[..gradient.len()]);
    let Rates { betas: [beta_1, beta_2], step, epsilon } = rates;
    let flush = |moment: f32| if moment.abs() < NEGLIGIBLE { 0.0 } else { moment };
    vectorised!(|_simd| for (((weight, first), second), gradient) in
        weights.iter_mut().zip(first).zip(second).zip(gradient)
    {
        *first = flush(*first * beta_1 + gradient * (1.0 - beta_1));
        *second = flush(*second * beta_2 + gradient * gradient * (1.0 - beta_2));
        *weight -= step * *first / (second.sqrt() + epsilon);
    });
    state.map(|(tensor, autodiff)| {
        let kind = DispatchTensorKind::Flex(BackendTensor::Float(tensor));
        Tensor::from_dispatch(DispatchTensor { kind, autodiff })
    })
}

fn dense<const D: usize>(
    tensor: Tensor<D>,
) -> (FlexTensor, burn::backend::DispatchAutodiffContext) {
    let DispatchTensor { kind: DispatchTensorKind::Flex(tensor), autodiff } =
        tensor.into_dispatch()
    else {
        panic!("an optimiser's tensors are on one device, without gradients")
    };
    let tensor = tensor.float();
    let whole = tensor.layout().start_offset() == 0 && tensor.is_contiguous();
    (if whole { tensor } else { tensor.to_contiguous() }, autodiff)
}
