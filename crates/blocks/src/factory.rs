//! A user's code inside a config.

use std::fmt;
use std::sync::Arc;

use crate::boxed::Boxed;
use crate::{Init, ModelError};

type Build<A, I> = dyn Fn(&A, &mut Init) -> Boxed<I> + Send + Sync;

/// Builds a user's part from its input widths. Code cannot be saved, so a factory that was
/// deserialised gives [`ModelError::CustomPart`].
pub struct Factory<A, I: ?Sized>(Option<Arc<Build<A, I>>>);

impl<A, I: ?Sized> Factory<A, I> {
    pub(crate) fn new(build: impl Fn(&A, &mut Init) -> Boxed<I> + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(build)))
    }

    pub(crate) fn build(&self, widths: &A, init: &mut Init) -> Result<Boxed<I>, ModelError> {
        self.0.as_ref().map(|build| build(widths, init)).ok_or(ModelError::CustomPart)
    }
}

impl<A, I: ?Sized> Default for Factory<A, I> {
    fn default() -> Self {
        Self(None)
    }
}

impl<A, I: ?Sized> Clone for Factory<A, I> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<A, I: ?Sized> PartialEq for Factory<A, I> {
    fn eq(&self, other: &Self) -> bool {
        self.0
            .as_ref()
            .zip(other.0.as_ref())
            .is_some_and(|(ours, theirs)| Arc::ptr_eq(ours, theirs))
    }
}

impl<A, I: ?Sized> fmt::Debug for Factory<A, I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Factory")
    }
}

/// A closure as a field of a module.
pub(crate) struct Closure<F: ?Sized>(pub Arc<F>);

impl<F: ?Sized> Clone for Closure<F> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<F: ?Sized> fmt::Debug for Closure<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("closure")
    }
}
