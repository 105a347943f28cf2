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
    Autodiff, Backend, BackendTensor, DispatchAutodiffContext, DispatchTensor, DispatchTensorKind,
};

use crate::Few;
pub(crate) use gradients::Gradients;
use step::{Inbox, KernelStep, Step};
pub use tie::TiedWeights;

/// A tensor of rank 1 or 2, as the kernels of one backend hold it.
pub(crate) trait Value: Clone + Send + 'static {
    type Backend: Backend;
    /// What it takes to make another like it.
    type Shape: Clone + Send;

    fn unwrap(tensor: DispatchTensorKind) -> Option<BackendTensor<Self::Backend>>;
    fn wrap(tensor: BackendTensor<Self::Backend>) -> DispatchTensorKind;
    fn from_primitive(tensor: &FloatTensor<Self::Backend>) -> Self;
    fn into_primitive(self) -> FloatTensor<Self::Backend>;
    fn shape(&self) -> Self::Shape;
    fn width(&self) -> usize;
    fn zeros(shape: Self::Shape) -> Self;
    /// The value of a node that nothing reads, on the same device.
    fn placeholder(like: &Self::Shape) -> Self;
    fn plus(self, other: Self) -> Self;
}

type Node<V> = FloatTensor<Autodiff<<V as Value>::Backend>>;

/// The place of a tensor among the inputs of a [`Call`].
pub(crate) type Slot = usize;

/// A tracked input, without its value.
struct Parent<V: Value> {
    slot: Slot,
    shape: V::Shape,
    id: NodeId,
    guard: NodeGuard,
}

/// The inputs of one call of a kernel.
pub(crate) struct Call<V: Value> {
    pub values: Vec<V>,
    parents: Vec<Parent<V>>,
    /// Those of the parents that are weights.
    weights: Range<usize>,
    context: DispatchAutodiffContext,
}

impl<V: Value> Default for Call<V> {
    fn default() -> Self {
        let (values, context) = (Vec::with_capacity(16), DispatchAutodiffContext::default());
        Self { values, parents: Vec::new(), weights: 0..0, context }
    }
}

impl<V: Value> Call<V> {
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
            DispatchTensorKind::Autodiff(inner) => {
                let Some(BackendTensor::Autodiff(node)) = V::unwrap(*inner) else {
                    panic!("{ONE_DEVICE}")
                };
                let value = V::from_primitive(node.primitive());
                if node.is_tracked() {
                    let (shape, id, guard) = (value.shape(), node.id(), node.into_parts().1);
                    self.parents.reserve(if self.is_tracked() { 1 } else { 16 });
                    self.parents.push(Parent { slot, shape, id, guard });
                }
                value
            }
            plain => V::from_primitive(&V::unwrap(plain).expect(ONE_DEVICE).float()),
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
        output: V,
        backward: impl FnOnce(V, &mut Gradients<V>) + Send + 'static,
    ) -> Tensor<D> {
        let backward = |mut upstream: Few<Option<V>>, gradients: &mut Gradients<V>| {
            backward(upstream.remove(0).expect("a lone output has a gradient"), gradients);
        };
        self.finish_many(Few::from_iter([output]), backward).remove(0)
    }

    /// Turns the outputs into tensors. `backward` is given the gradients of those that were used.
    pub fn finish_many<const D: usize>(
        mut self,
        mut outputs: Few<V>,
        backward: impl FnOnce(Few<Option<V>>, &mut Gradients<V>) + Send + 'static,
    ) -> Vec<Tensor<D>> {
        let autodiff = self.context;
        let wrap = |kind| Tensor::from_dispatch(DispatchTensor { kind, autodiff });
        let wrap_node = |node| {
            let inner = V::wrap(BackendTensor::Autodiff(node));
            wrap(DispatchTensorKind::Autodiff(Box::new(inner)))
        };
        if autodiff == DispatchAutodiffContext::Disabled {
            let plain = |x: V| V::wrap(BackendTensor::Float(x.into_primitive()));
            return outputs.into_iter().map(|output| wrap(plain(output))).collect();
        }
        if !self.is_tracked() || outputs.is_empty() {
            return outputs
                .into_iter()
                .map(|x| wrap_node(Node::<V>::new(x.into_primitive())))
                .collect();
        }

        let (gradients, like) = (Gradients::of(&self.parents), outputs[0].shape());
        let (tie, link) = tie::take_over(&mut self.parents, self.weights).unzip();
        let parents = self.parents.into_iter().map(|parent| parent.guard).chain(tie).collect();
        let kernel = KernelStep { backward: Box::new(backward), gradients, inbox: None, link };
        if outputs.len() == 1 {
            return vec![wrap_node(Step::Kernel(kernel).record(parents, outputs.remove(0)))];
        }
        let inbox = Inbox::new(outputs.len());
        let kernel = KernelStep { inbox: Some(inbox.clone()), ..kernel };
        let hub = Step::Kernel(kernel).record(parents, V::placeholder(&like));
        let child = |(place, output)| {
            let step = Step::HandOver { inbox: inbox.clone(), place };
            wrap_node(step.record_with([hub.node()], output))
        };
        outputs.into_iter().enumerate().map(child).collect()
    }
}
