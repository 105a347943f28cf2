//! Adam's update, in one pass and in place.

use std::sync::Arc;
use std::sync::atomic::{Ordering, fence};

use burn::Tensor;
use burn::backend::flex::FlexTensor;
use burn::backend::{BackendTensor, DispatchAutodiffContext, DispatchTensor, DispatchTensorKind};

use super::chunks::Chunks;
use super::rows::SharedRows;
use crate::adam::{Rates, revalued};

/// Moments below this are set to 0, since subnormal floats are slow on some processors.
const NEGLIGIBLE: f32 = 1e-35;

/// Takes and returns the weights, which may be tracked, and their two moments.
pub(crate) fn adam_step<const D: usize>(
    weights: Tensor<D>,
    [first, second]: [Tensor<1>; 2],
    gradient: Tensor<D>,
    rates: Rates,
) -> (Tensor<D>, [Tensor<1>; 2]) {
    let (mut first, mut second, gradient) = (dense(first), dense(second), dense(gradient));
    let gradient = gradient.as_slice::<f32>().expect("the tensor is dense");
    let len = gradient.len();
    let weights = overwrite(weights, |weights| {
        let state = [weights, first.storage_mut(), second.storage_mut()];
        let shared = state.map(|values| SharedRows::new(values, len, 1));
        // A weight takes about as long as 64 multiply-adds.
        Chunks::new(len, 64, 0).share(|_, places| {
            // SAFETY: chunks do not overlap.
            let state = shared.each_ref().map(|x| unsafe { x.claim_block(places.clone()) });
            update(state, &gradient[places], rates);
        });
    });
    (weights, [wrapped(first), wrapped(second)])
}

/// If nothing else shares the weights, they change where they lie and stay the same leaf of the
/// tape. Making a new leaf takes longer than updating a small tensor.
fn overwrite<const D: usize>(weights: Tensor<D>, write: impl FnOnce(&mut [f32])) -> Tensor<D> {
    let weights = weights.into_dispatch();
    if let DispatchTensorKind::Autodiff(inner) = &weights.kind
        && let DispatchTensorKind::Flex(BackendTensor::Autodiff(node)) = &**inner
        && is_whole(node.primitive())
        && let bytes = node.primitive().data_arc()
        && (Arc::strong_count(&bytes), Arc::weak_count(&bytes)) == (2, 0)
    {
        // Other threads may have read the bytes until they let go of them.
        fence(Ordering::Acquire);
        // SAFETY: the only other handle is in `weights`, which we own and do not touch meanwhile.
        let bytes = unsafe { &mut *Arc::as_ptr(&bytes).cast_mut() };
        write(bytemuck::cast_slice_mut(&mut bytes[..]));
        return Tensor::from_dispatch(weights);
    }
    revalued(Tensor::from_dispatch(weights), |values| {
        let mut values = dense(values);
        write(values.storage_mut());
        wrapped(values)
    })
}

fn update([weights, first, second]: [&mut [f32]; 3], gradient: &[f32], rates: Rates) {
    let Rates { betas: [beta_1, beta_2], step, epsilon } = rates;
    let flush = |moment: f32| if moment.abs() < NEGLIGIBLE { 0.0 } else { moment };
    vectorised!(|_simd| for (((weight, first), second), gradient) in
        weights.iter_mut().zip(first).zip(second).zip(gradient)
    {
        *first = flush(*first * beta_1 + gradient * (1.0 - beta_1));
        *second = flush(*second * beta_2 + gradient * gradient * (1.0 - beta_2));
        *weight -= step * *first / (second.sqrt() + epsilon);
    });
}

fn dense<const D: usize>(tensor: Tensor<D>) -> FlexTensor {
    let DispatchTensorKind::Flex(tensor) = tensor.into_dispatch().kind else {
        panic!("an optimiser's tensors are on one device, without gradients")
    };
    let tensor = tensor.float();
    if is_whole(&tensor) { tensor } else { tensor.to_contiguous() }
}

fn is_whole(tensor: &FlexTensor) -> bool {
    tensor.layout().start_offset() == 0 && tensor.is_contiguous()
}

fn wrapped<const D: usize>(tensor: FlexTensor) -> Tensor<D> {
    let kind = DispatchTensorKind::Flex(BackendTensor::Float(tensor));
    Tensor::from_dispatch(DispatchTensor { kind, autodiff: DispatchAutodiffContext::Disabled })
}
