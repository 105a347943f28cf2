//! The nodes that we put on burn's tape, and what each does in the backward pass.

use std::mem::take;
use std::sync::{Arc, Mutex, MutexGuard};

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads;
use burn::backend::autodiff::ops::{Backward, NodeGuard, Ops};

use super::tie::Link;
use super::{Gradients, Node, Value};
use crate::Few;

/// Where a hub is left the gradients of its outputs, or of its tied weights. It is empty once the
/// hub has taken them.
#[derive(Clone)]
pub(super) struct Inbox<V>(Arc<Mutex<Few<Option<V>>>>);

impl<V: Value> Inbox<V> {
    pub fn new(places: usize) -> Self {
        Self(Arc::new(Mutex::new(std::iter::repeat_n(None, places).collect())))
    }

    pub fn open(&self) -> MutexGuard<'_, Few<Option<V>>> {
        self.0.lock().expect("no backward pass has panicked")
    }
}

pub(super) enum Step<V: Value> {
    Kernel(KernelStep<V>),
    HandOver {
        inbox: Inbox<V>,
        place: usize,
    },
    /// Only makes its parents wait for a kernel with too many inputs to list them itself.
    Relay,
}

type BackwardKernel<V> = Box<dyn FnOnce(Few<Option<V>>, &mut Gradients<V>) + Send>;

pub(super) struct KernelStep<V: Value> {
    pub backward: BackwardKernel<V>,
    pub gradients: Gradients<V>,
    /// Without one, the kernel has one output, and that is this node's value.
    pub inbox: Option<Inbox<V>>,
    pub link: Option<Link<V>>,
}

impl<V: Value> Step<V> {
    pub fn record(self, mut parents: Vec<NodeGuard>, value: V) -> Node<V> {
        macro_rules! by_count {
            ($($count:literal)*) => {
                match parents.len() {
                    $($count => {
                        let parents = parents.try_into().ok().expect("the count was matched");
                        return self.record_with::<$count>(parents, value);
                    })*
                    _ => {}
                }
            };
        }
        by_count!(1 2 3 4 5 6 7 8 9 10 11 12 13 14);
        let relay = Self::Relay.record(parents.split_off(13), V::placeholder(&value.shape()));
        parents.push(relay.node());
        self.record(parents, value)
    }

    pub fn record_with<const N: usize>(self, parents: [NodeGuard; N], value: V) -> Node<V> {
        self.prepare::<NoCheckpointing>(parents).compute_bound().stateless(value.into_primitive())
    }
}

impl<V: Value> std::fmt::Debug for Step<V> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("graphnets kernel")
    }
}

impl<V: Value, const N: usize> Backward<V::Backend, N> for Step<V> {
    type State = ();

    fn backward(self, ops: Ops<(), N>, all: &mut grads::Gradients, _: &mut Checkpointer) {
        let mut own = || Some(V::from_primitive(&all.consume::<V::Backend>(&ops.node)));
        match self {
            Self::Relay => {}
            Self::HandOver { inbox, place } => inbox.open()[place] = own(),
            Self::Kernel(kernel) => {
                let upstream = match &kernel.inbox {
                    Some(inbox) => take(&mut *inbox.open()),
                    None => Few::from_iter([own()]),
                };
                kernel.run(upstream).register(all);
            }
        }
    }
}

impl<V: Value> KernelStep<V> {
    fn run(self, upstream: Few<Option<V>>) -> Gradients<V> {
        let Self { backward, mut gradients, link, .. } = self;
        link.iter().for_each(|link| link.borrow_sums(&mut gradients));
        backward(upstream, &mut gradients);
        link.iter().for_each(|link| link.return_sums(&mut gradients));
        gradients
    }
}
