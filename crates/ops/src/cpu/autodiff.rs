//! Putting a kernel with any number of inputs and outputs on burn's tape.
//!
//! burn gives an operation a fixed number of inputs and one output. So a call with several
//! outputs is a hub over its inputs, with one child for each output. The children hand their
//! gradients to the hub, whose step runs the backward kernel once.

use std::mem::take;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use burn::Tensor;
use burn::backend::autodiff::NodeId;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads;
use burn::backend::autodiff::ops::{Backward, NodeGuard, Ops};
use burn::backend::flex::FlexTensor;
use burn::backend::tensor::FloatTensor;
use burn::backend::{
    Autodiff, BackendTensor, DispatchAutodiffContext, DispatchDevice, DispatchTensor,
    DispatchTensorKind, Flex,
};
use burn::tensor::Device;

use super::matrix::{Dims, Matrix};

type Node = FloatTensor<Autodiff<Flex>>;

/// A tracked input, without its value.
struct Parent(NodeId, NodeGuard);

/// The place of a tensor among the inputs of a [`Call`].
pub(super) type Slot = usize;

pub(crate) fn is_flex(device: &Device) -> bool {
    matches!(device.as_dispatch().clone().inner(), DispatchDevice::Flex(_))
}

/// The inputs of one call of a kernel.
pub(super) struct Call {
    pub values: Vec<Matrix>,
    tracked: Vec<(Slot, Parent)>,
    context: DispatchAutodiffContext,
}

impl Default for Call {
    fn default() -> Self {
        let (values, tracked) = (Vec::with_capacity(16), Vec::with_capacity(16));
        Self { values, tracked, context: DispatchAutodiffContext::default() }
    }
}

impl Call {
    /// A tracked tensor that is added twice gets one slot, so that a kernel can sum its gradients
    /// while they are in cache.
    pub fn add<const D: usize>(&mut self, tensor: Tensor<D>) -> Slot {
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
                if let Some(twin) = self.tracked.iter().find(|(_, seen)| seen.0 == node.id()) {
                    return twin.0;
                }
                let value = Matrix::from_flex(node.primitive());
                if node.is_tracked() {
                    self.tracked.push((slot, Parent(node.id(), node.into_parts().1)));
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
        !self.tracked.is_empty()
    }

    /// Turns the one output into a tensor. `backward` is given its gradient.
    pub fn finish<const D: usize>(
        self,
        output: Matrix,
        backward: impl FnOnce(Matrix, &mut Gradients) + Send + 'static,
    ) -> Tensor<D> {
        let backward = |mut upstream: Vec<Option<Matrix>>, gradients: &mut Gradients| {
            backward(upstream.remove(0).expect("a lone output has a gradient"), gradients);
        };
        self.finish_many(vec![output], backward).remove(0)
    }

    /// Turns the outputs into tensors. `backward` is given the gradients of those that were used.
    pub fn finish_many<const D: usize>(
        self,
        outputs: Vec<Matrix>,
        backward: impl FnOnce(Vec<Option<Matrix>>, &mut Gradients) + Send + 'static,
    ) -> Vec<Tensor<D>> {
        let autodiff = self.context;
        let wrap = |kind| Tensor::from_dispatch(DispatchTensor { kind, autodiff });
        let wrap_node = |node| {
            let inner = DispatchTensorKind::Flex(BackendTensor::Autodiff(node));
            wrap(DispatchTensorKind::Autodiff(Box::new(inner)))
        };
        let mut outputs = outputs.into_iter().map(Matrix::into_flex);
        if autodiff == DispatchAutodiffContext::Disabled {
            return outputs
                .map(|x| wrap(DispatchTensorKind::Flex(BackendTensor::Float(x))))
                .collect();
        }
        if !self.is_tracked() || outputs.len() == 0 {
            return outputs.map(|output| wrap_node(Node::new(output))).collect();
        }

        let mut gradients = Gradients(self.values.iter().map(|_| None).collect());
        for &(slot, ref node) in &self.tracked {
            let shape = self.values[slot].shape();
            gradients.0[slot] = Some(Gradient { node: node.0, shape, sum: None });
        }
        let parents = self.tracked.into_iter().map(|(_, parent)| parent.1).collect();
        let backward = Box::new(backward);
        if outputs.len() == 1 {
            let step = Step::Kernel { backward, gradients, inbox: None };
            return vec![wrap_node(record(parents, step, outputs.next().expect("one output")))];
        }
        let inbox = Arc::new(Mutex::new(vec![None; outputs.len()]));
        let unused_value = self.values[0].clone().into_flex();
        let step = Step::Kernel { backward, gradients, inbox: Some(Arc::clone(&inbox)) };
        let hub = record(parents, step, unused_value);
        let child = |(place, output)| {
            let step = Step::HandOver { inbox: Arc::clone(&inbox), place };
            wrap_node(record_with([hub.node()], step, output))
        };
        outputs.enumerate().map(child).collect()
    }
}

/// The gradients of a call's inputs, as the backward kernel builds them up.
pub(super) struct Gradients(Vec<Option<Gradient>>);

struct Gradient {
    node: NodeId,
    shape: Dims,
    sum: Option<Matrix>,
}

impl Gradients {
    pub fn wants(&self, slot: Slot) -> bool {
        self.0[slot].is_some()
    }

    /// Takes out what has been summed so far, for a kernel to add to.
    pub fn take(&mut self, slot: Slot) -> Option<Matrix> {
        self.0[slot].as_mut()?.sum.take()
    }

    /// Adds a term, which is computed only if the input wants a gradient.
    pub fn add(&mut self, slot: Slot, term: impl FnOnce() -> Matrix) {
        let Some(gradient) = &mut self.0[slot] else { return };
        let mut term = term();
        if let Some(sum) = gradient.sum.take() {
            term.values_mut().iter_mut().zip(sum.values()).for_each(|(total, x)| *total += x);
        }
        gradient.sum = Some(term);
    }

    /// If the input wants a gradient: the sum so far, and whether these rows of it hold values.
    /// If not, the caller must write them all.
    pub fn rows_mut(&mut self, slot: Slot, rows: &Range<usize>) -> Option<(&mut Matrix, bool)> {
        let Gradient { shape, sum, .. } = self.0[slot].as_mut()?;
        let started = sum.is_some() || rows.len() < shape.height;
        let new = if started { Matrix::zeros } else { Matrix::unwritten };
        Some((sum.get_or_insert_with(|| new(*shape)), started))
    }
}

type Inbox = Arc<Mutex<Vec<Option<Matrix>>>>;
type BackwardKernel = Box<dyn FnOnce(Vec<Option<Matrix>>, &mut Gradients) + Send>;

enum Step {
    Kernel {
        backward: BackwardKernel,
        gradients: Gradients,
        inbox: Option<Inbox>,
    },
    HandOver {
        inbox: Inbox,
        place: usize,
    },
    /// Only makes its parents wait for a kernel with too many inputs to list them itself.
    Relay,
}

impl std::fmt::Debug for Step {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("graphnets kernel")
    }
}

impl<const N: usize> Backward<Flex, N> for Step {
    type State = ();

    fn backward(self, ops: Ops<(), N>, all: &mut grads::Gradients, _: &mut Checkpointer) {
        let mut own = || Some(Matrix::from_flex(&all.consume::<Flex>(&ops.node)));
        match self {
            Self::Relay => {}
            Self::HandOver { inbox, place } => inbox.lock().expect("no panic")[place] = own(),
            Self::Kernel { backward, mut gradients, inbox } => {
                let upstream = match inbox {
                    Some(inbox) => take(&mut *inbox.lock().expect("no panic")),
                    None => vec![own()],
                };
                backward(upstream, &mut gradients);
                // burn expects a gradient for every tracked parent.
                for Gradient { node, shape, sum } in gradients.0.into_iter().flatten() {
                    let sum = sum.unwrap_or_else(|| Matrix::zeros(shape));
                    all.register::<Flex>(node, sum.into_flex());
                }
            }
        }
    }
}

fn record(mut parents: Vec<NodeGuard>, step: Step, value: FlexTensor) -> Node {
    macro_rules! by_count {
        ($($count:literal)*) => {
            match parents.len() {
                $($count => {
 let parents: [_; $count] = parents.try_into().ok().expect("the count was matched");
 return record_with(parents, step, value);
 })*
                _ => {}
            }
        };
    }
    by_count!(1 2 3 4 5 6 7 8 9 10 11 12 13 14);
    let relay = record(parents.split_off(13), Step::Relay, value.clone());
    parents.push(relay.node());
    record(parents, step, value)
}

fn record_with<const N: usize>(parents: [NodeGuard; N], step: Step, value: FlexTensor) -> Node {
    step.prepare::<NoCheckpointing>(parents).compute_bound().stateless(value)
}
