//! One node on the tape for weights that several calls use.
//!
//! On small graphs, burn's bookkeeping for each weight costs as much as the arithmetic. So the
//! calls name a hub over the weights as their one parent, and add to its sums in place.

use std::any::Any;
use std::cell::RefCell;
use std::ops::Range;

use burn::backend::autodiff::NodeId;
use burn::backend::autodiff::ops::NodeGuard;

use super::step::{Inbox, KernelStep, Step};
use super::{Gradients, Node, Parent, Slot, Value};
use crate::Few;

/// Makes training quicker where the same weights are used again and again, as in a shared core.
///
/// The gradients are the same. All that is computed under one `TiedWeights` shares a tape, so it
/// allows one backward pass.
///
/// ```
/// # use burn::{Tensor, tensor::Device};
/// use graphnets_ops::{TiedWeights, linear};
///
/// let device = Device::flex().autodiff();
/// let weight = Tensor::<2>::ones([1, 1], &device).require_grad();
/// let (mut tied, mut x) = (TiedWeights::default(), Tensor::ones([1, 1], &device));
/// for _ in 0..3 {
///     x = tied.run(|| linear(&[x.into()], weight.clone(), None));
/// }
/// assert_eq!(weight.grad(&x.backward()).unwrap().into_scalar::<f32>(), 3.0);
/// ```
#[derive(Default)]
pub struct TiedWeights(Ties);

/// Each is a [`Tie`] of some backend.
type Ties = Vec<Box<dyn Any + Send>>;

struct Tie<V: Value> {
    weights: Vec<NodeId>,
    hub: Node<V>,
    sums: Inbox<V>,
}

thread_local!(static IN_FORCE: RefCell<Option<Ties>> = const { RefCell::new(None) });

impl TiedWeights {
    /// Calls `work`, and ties the weights of its updates to their uses in earlier runs.
    pub fn run<R>(&mut self, work: impl FnOnce() -> R) -> R {
        struct Restore<'a>(&'a mut Ties, Option<Ties>);
        impl Drop for Restore<'_> {
            fn drop(&mut self) {
                *self.0 = IN_FORCE.replace(self.1.take()).unwrap_or_default();
            }
        }
        let outer = IN_FORCE.replace(Some(std::mem::take(&mut self.0)));
        let _restore = Restore(&mut self.0, outer);
        work()
    }
}

/// If weights are being tied, takes these of the parents out, and gives their stand-in.
pub(super) fn take_over<V: Value>(
    parents: &mut Vec<Parent<V>>,
    weights: Range<usize>,
) -> Option<(NodeGuard, Link<V>)> {
    IN_FORCE.with_borrow_mut(|ties| {
        let ties = ties.as_mut().filter(|_| !weights.is_empty())?;
        let slots = parents[weights.clone()].iter().map(|parent| parent.slot).collect();
        let weights = parents.drain(weights);
        // A backward pass uses a tie up.
        ties.retain(|tie| tie.downcast_ref::<Tie<V>>().is_none_or(|x| !x.sums.open().is_empty()));
        let same = |tie: &Tie<V>| tie.weights.iter().eq(weights.as_slice().iter().map(|x| &x.id));
        let place = ties.iter().position(|tie| tie.downcast_ref().is_some_and(same));
        let place = place.unwrap_or_else(|| {
            ties.push(Box::new(Tie::over(weights)));
            ties.len() - 1
        });
        let tie: &Tie<V> = ties[place].downcast_ref()?;
        Some((tie.hub.node(), Link { slots, sums: tie.sums.clone() }))
    })
}

impl<V: Value> Tie<V> {
    fn over(weights: impl Iterator<Item = Parent<V>>) -> Self {
        let parents: Vec<_> = weights.enumerate().map(|(slot, x)| Parent { slot, ..x }).collect();
        let (sums, gradients) = (Inbox::new(parents.len()), Gradients::of(&parents));
        let backward = Box::new(|sums: Few<Option<V>>, gradients: &mut Gradients<V>| {
            let known = sums.into_iter().enumerate().filter_map(|(slot, sum)| Some((slot, sum?)));
            known.for_each(|(slot, sum)| gradients.add(slot, || sum));
        });
        let step = KernelStep { backward, gradients, inbox: Some(sums.clone()), link: None };
        let unused = V::placeholder(&parents[0].shape);
        let (weights, guards) = parents.into_iter().map(|x| (x.id, x.guard)).unzip();
        Self { weights, hub: Step::Kernel(step).record(guards, unused), sums }
    }
}

/// The way from a call's weights to the sums of their tie.
pub(super) struct Link<V> {
    slots: Vec<Slot>,
    sums: Inbox<V>,
}

impl<V: Value> Link<V> {
    pub fn borrow_sums(&self, gradients: &mut Gradients<V>) {
        for (&slot, sum) in self.slots.iter().zip(self.sums.open().iter_mut()) {
            sum.take().into_iter().for_each(|sum| gradients.add(slot, || sum));
        }
    }

    pub fn return_sums(&self, gradients: &mut Gradients<V>) {
        for (&slot, sum) in self.slots.iter().zip(self.sums.open().iter_mut()) {
            *sum = gradients.withdraw(slot);
        }
    }
}
