//! The gradients of a call's inputs, as the backward kernel builds them up.

use burn::backend::Flex;
use burn::backend::autodiff::{NodeId, grads};

use super::{Parent, Slot};
use crate::cpu::matrix::{Dims, Matrix};

/// By slot, for the inputs that are tracked.
pub(in crate::cpu) struct Gradients(Vec<Option<Gradient>>);

struct Gradient {
    node: NodeId,
    shape: Dims,
    sum: Option<Matrix>,
}

impl Gradients {
    pub(super) fn of(parents: &[Parent]) -> Self {
        let slots = parents.last().map_or(0, |parent| parent.slot + 1);
        let mut gradients: Vec<_> = (0..slots).map(|_| None).collect();
        for &Parent { slot, shape, id, .. } in parents {
            gradients[slot] = Some(Gradient { node: id, shape, sum: None });
        }
        Self(gradients)
    }

    fn get(&mut self, slot: Slot) -> Option<&mut Gradient> {
        self.0.get_mut(slot)?.as_mut()
    }

    pub fn wants(&self, slot: Slot) -> bool {
        self.0.get(slot).is_some_and(Option::is_some)
    }

    /// Takes out what has been summed so far, for a kernel to add to.
    pub fn take(&mut self, slot: Slot) -> Option<Matrix> {
        self.get(slot)?.sum.take()
    }

    /// Takes out the sum for good, so that burn is not given it.
    pub(super) fn withdraw(&mut self, slot: Slot) -> Option<Matrix> {
        self.0[slot].take()?.sum
    }

    /// Adds a term, which is computed only if the input wants a gradient.
    pub fn add(&mut self, slot: Slot, term: impl FnOnce() -> Matrix) {
        let Some(gradient) = self.get(slot) else { return };
        let mut term = term();
        if let Some(sum) = gradient.sum.take() {
            term.values_mut().iter_mut().zip(sum.values()).for_each(|(total, x)| *total += x);
        }
        gradient.sum = Some(term);
    }

    /// Hands the sums to burn, which expects one for every tracked parent.
    pub(super) fn register(self, all: &mut grads::Gradients) {
        for Gradient { node, shape, sum } in self.0.into_iter().flatten() {
            all.register::<Flex>(node, sum.unwrap_or_else(|| Matrix::zeros(shape)).into_flex());
        }
    }
}
