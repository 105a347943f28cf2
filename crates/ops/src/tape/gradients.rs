//! The gradients of a call's inputs, as the backward kernel builds them up.

use burn::backend::autodiff::{NodeId, grads};

use super::{Parent, Slot, Value};

/// By slot, for the inputs that are tracked.
pub(crate) struct Gradients<V: Value>(Vec<Option<Gradient<V>>>);

struct Gradient<V: Value> {
    node: NodeId,
    shape: V::Shape,
    sum: Option<V>,
}

impl<V: Value> Gradients<V> {
    pub(super) fn of(parents: &[Parent<V>]) -> Self {
        let slots = parents.last().map_or(0, |parent| parent.slot + 1);
        let mut gradients: Vec<_> = (0..slots).map(|_| None).collect();
        for &Parent { slot, ref shape, id, .. } in parents {
            gradients[slot] = Some(Gradient { node: id, shape: shape.clone(), sum: None });
        }
        Self(gradients)
    }

    fn get(&mut self, slot: Slot) -> Option<&mut Gradient<V>> {
        self.0.get_mut(slot)?.as_mut()
    }

    pub fn wants(&self, slot: Slot) -> bool {
        self.0.get(slot).is_some_and(Option::is_some)
    }

    /// Takes out what has been summed so far, for a kernel to add to.
    pub fn take(&mut self, slot: Slot) -> Option<V> {
        self.get(slot)?.sum.take()
    }

    /// Takes out the sum for good, so that burn is not given it.
    pub(super) fn withdraw(&mut self, slot: Slot) -> Option<V> {
        self.0[slot].take()?.sum
    }

    /// Adds a term, which is computed only if the input wants a gradient.
    pub fn add(&mut self, slot: Slot, term: impl FnOnce() -> V) {
        let Some(gradient) = self.get(slot) else { return };
        gradient.sum = Some(gradient.sum.take().into_iter().fold(term(), V::plus));
    }

    /// Hands the sums to burn, which expects one for every tracked parent.
    pub(super) fn register(self, all: &mut grads::Gradients) {
        for Gradient { node, shape, sum } in self.0.into_iter().flatten() {
            all.register::<V::Backend>(
                node,
                sum.unwrap_or_else(|| V::zeros(shape)).into_primitive(),
            );
        }
    }
}
