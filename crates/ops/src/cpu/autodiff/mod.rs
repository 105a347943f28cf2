//! Putting a kernel with any number of inputs and outputs on burn's tape.
//!
//! burn gives an operation a fixed number of inputs and one output. So a call with several
//! outputs is a hub over its inputs, with one child for each output. The children hand their
//! gradients to the hub, whose step runs the backward kernel once.

mod gradients;
mod step;
mod tie;

use std::ops::Range;

use burn::Tensor;
use burn::backend::autodiff::NodeId;
use burn::backend::autodiff::ops::NodeGuard;
use burn::backend::tensor::FloatTensor;
use burn::backend::{
    Autodiff, BackendTensor, DispatchAutodiffContext, DispatchDevice, DispatchTensor,
    DispatchTensorKind, Flex,
};
use burn::tensor::Device;

use super::Few;
use super::matrix::{Dims, Matrix};
pub(super) use gradients::Gradients;
use step::{Inbox, KernelStep, Step};
pub use tie::TiedWeights;

type Node = FloatTensor<Autodiff<Flex>>;

/// The place of a tensor among the inputs of a [`Call`].
pub(super) type Slot = usize;

/// A tracked input, without its value.
struct Parent {
    slot: Slot,
    shape: Dims,
    id: NodeId,
    guard: NodeGuard,
}

pub(crate) fn is_flex(device: &Device) -> bool {
    match device.as_dispatch() {
        DispatchDevice::Autodiff(device) => matches!(**device, DispatchDevice::Flex(_)),
        device => matches!(device, DispatchDevice::Flex(_)),
    }
}

/// The inputs of one call of a kernel.
pub(super) struct Call {
    pub values: Vec<Matrix>,
    parents: Vec<Parent>,
    /// Those of the parents that are weights.
    weights: Range<usize>,
    context: DispatchAutodiffContext,
}

impl Default for Call {
    fn default() -> Self {
        let (values, context) = (Vec::with_capacity(16), DispatchAutodiffContext::default());
        Self { values, parents: Vec::new(), weights: 0..0, context }
    }
}

impl Call {
    /// A tracked tensor that is added twice gets one slot, so that a kernel can sum its gradients
    /// while they are in cache.
    pub fn add<const D: usize>(&mut self, tensor: Tensor<D>) -> Slot {
        let slot = self.add_apart(tensor);
        if let Some((new, earlier)) = self.parents.split_last().filter(|(new, _)| new.slot == slot)
            && let Some(twin) = earlier.iter().position(|seen| seen.id == new.id)
            && !self.weights.contains(&twin)
        {
            self.values.pop();
            self.parents.pop();
            return self.parents[twin].slot;
        }
        slot
    }

    /// Gives a weight a slot of its own. Weights, which [`TiedWeights`] may share with other
    /// calls, must be added one after another.
    pub fn add_weight<const D: usize>(&mut self, tensor: Tensor<D>) -> Slot {
        let first = if self.weights.is_empty() { self.parents.len() } else { self.weights.start };
        assert_eq!(first + self.weights.len(), self.parents.len(), "weights are added together");
        let slot = self.add_apart(tensor);
        self.weights = first..self.parents.len();
        slot
    }

    fn add_apart<const D: usize>(&mut self, tensor: Tensor<D>) -> Slot {
        const ONE_DEVICE: &str = "the inputs of an operation must be on one device";
        let DispatchTensor { kind, autodiff } = tensor.into_dispatch();
        self.context = self.context.merge(autodiff);
        let slot = self.values.len();
        let value = match kind {
            DispatchTensorKind::Flex(tensor) => Matrix::from_flex(&tensor.float()),
            DispatchTensorKind::Autodiff(inner) => {
                let DispatchTensorKind::Flex(BackendTensor::Autodiff(node)) = *inner else {
                    panic!("{ONE_DEVICE}")
                };
                let value = Matrix::from_flex(node.primitive());
                if node.is_tracked() {
                    let (shape, id, guard) = (value.shape(), node.id(), node.into_parts().1);
                    self.parents.reserve(if self.is_tracked() { 1 } else { 16 });
                    self.parents.push(Parent { slot, shape, id, guard });
                }
                value
            }
            #[allow(unreachable_patterns, reason = "other backends are optional")]
            _ => panic!("{ONE_DEVICE}"),
        };
        self.values.push(value);
        slot
    }

    /// Whether a backward pass may follow.
    pub fn is_tracked(&self) -> bool {
        !self.parents.is_empty()
    }

    /// Turns the one output into a tensor. `backward` is given its gradient.
    pub fn finish<const D: usize>(
        self,
        output: Matrix,
        backward: impl FnOnce(Matrix, &mut Gradients) + Send + 'static,
    ) -> Tensor<D> {
        let backward = |mut upstream: Few<Option<Matrix>>, gradients: &mut Gradients| {
            backward(upstream.remove(0).expect("a lone output has a gradient"), gradients);
        };
        self.finish_many(Few::from_iter([output]), backward).remove(0)
    }

    /// Turns the outputs into tensors. `backward` is given the gradients of those that were used.
    pub fn finish_many<const D: usize>(
        mut self,
        mut outputs: Few<Matrix>,
        backward: impl FnOnce(Few<Option<Matrix>>, &mut Gradients) + Send + 'static,
    ) -> Vec<Tensor<D>> {
        let autodiff = self.context;
        let wrap = |kind| Tensor::from_dispatch(DispatchTensor { kind, autodiff });
        let wrap_node = |node| {
            let inner = DispatchTensorKind::Flex(BackendTensor::Autodiff(node));
            wrap(DispatchTensorKind::Autodiff(Box::new(inner)))
        };
        if autodiff == DispatchAutodiffContext::Disabled {
            let plain = |x: Matrix| DispatchTensorKind::Flex(BackendTensor::Float(x.into_flex()));
            return outputs.into_iter().map(|output| wrap(plain(output))).collect();
        }
        if !self.is_tracked() || outputs.is_empty() {
            return outputs.into_iter().map(|x| wrap_node(Node::new(x.into_flex()))).collect();
        }

        let gradients = Gradients::of(&self.parents);
        let (tie, link) = tie::take_over(&mut self.parents, self.weights).unzip();
        let parents = self.parents.into_iter().map(|parent| parent.guard).chain(tie).collect();
        let kernel = KernelStep { backward: Box::new(backward), gradients, inbox: None, link };
        if outputs.len() == 1 {
            return vec![wrap_node(Step::Kernel(kernel).record(parents, outputs.remove(0)))];
        }
        let inbox = Inbox::new(outputs.len());
        let kernel = KernelStep { inbox: Some(inbox.clone()), ..kernel };
        let hub = Step::Kernel(kernel).record(parents, Matrix::empty());
        let child = |(place, output)| {
            let step = Step::HandOver { inbox: inbox.clone(), place };
            wrap_node(step.record_with([hub.node()], output))
        };
        outputs.into_iter().enumerate().map(child).collect()
    }
}
