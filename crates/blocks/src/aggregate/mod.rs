//! The aggregations ρ.

mod aggregator;
mod rules;

use std::sync::Arc;

use burn::Tensor;
use burn::module::{Module, ModuleDisplay};
use graphnets_ops::{Index, Reduction};
use serde::{Deserialize, Serialize};

use crate::boxed::Boxed;
use crate::factory::Closure;
use crate::{Columns, Factory, Init};
pub(crate) use aggregator::Aggregator;

/// An aggregation ρ: it maps the rows of each segment, in any order and number, to one row.
///
/// Implement it for a burn module, and hand that to [`Aggregation::module`].
pub trait Aggregate {
    /// The number of columns that it gives for values of this width.
    fn width(&self, input: usize) -> usize {
        input
    }

    /// One row for each segment, empty ones included.
    ///
    /// # Shapes
    /// `[rows, input]` to `[segments, width]`
    fn forward(&self, values: Tensor<2>, segments: &Index) -> Tensor<2>;

    /// The same as [`forward`](Self::forward). Override it to do without gathering the values.
    fn forward_unexpanded(&self, values: &Columns, segments: &Index) -> Tensor<2> {
        self.forward(values.concat(), segments)
    }

    /// The plain reduction that this is, if any. The block can fuse those into an update.
    fn as_reduction(&self) -> Option<Reduction> {
        None
    }
}

/// Chooses an aggregation ρ. Ours work column by column, and give 0 for an empty segment.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Aggregation {
    /// The sum.
    #[default]
    Sum,
    /// The mean.
    Mean,
    /// The largest value. Ties share the gradient equally.
    Max,
    /// The smallest value. Ties share the gradient equally.
    Min,
    /// The population variance.
    Variance,
    /// Its square root.
    StandardDeviation,
    /// Attention. The first `heads` columns are logits, and their softmax over the segment
    /// weights the other columns, an equal share for each head.
    Softmax {
        /// The number of heads.
        heads: usize,
    },
    /// As `Softmax`, but the first columns are the weights themselves.
    Weighted {
        /// The number of heads.
        heads: usize,
    },
    /// Several side by side.
    Several(Vec<Aggregation>),
    /// See [`scaled`](Self::scaled).
    Scaled(Box<Aggregation>, f32),
    /// See [`with_empty`](Self::with_empty).
    WithEmpty(Box<Aggregation>, f32),
    /// A user's own, from [`module`](Self::module) or [`function`](Self::function).
    Custom {
        /// What builds it.
        #[serde(skip)]
        factory: Factory<usize, dyn Aggregate>,
    },
}

impl Aggregation {
    /// Several aggregations side by side.
    pub fn several(each: impl IntoIterator<Item = Self>) -> Self {
        Self::Several(each.into_iter().collect())
    }

    /// Multiplies the result, for example to keep the sum over a large graph near 1.
    pub fn scaled(self, factor: f32) -> Self {
        Self::Scaled(Box::new(self), factor)
    }

    /// Gives a finite `value` instead of 0 for an empty segment.
    pub fn with_empty(self, value: f32) -> Self {
        Self::WithEmpty(Box::new(self), value)
    }

    /// A burn module of your own. `build` is given the width of the values, and must make new
    /// parameters each time that it is called.
    pub fn module<M>(build: impl Fn(usize, &mut Init) -> M + Send + Sync + 'static) -> Self
    where
        M: Aggregate + Module + ModuleDisplay + Sync + 'static,
    {
        Self::Custom { factory: Factory::new(move |&width, init| boxed(build(width, init))) }
    }

    /// A function without parameters, which keeps the width.
    pub fn function(
        function: impl Fn(Tensor<2>, &Index) -> Tensor<2> + Send + Sync + 'static,
    ) -> Self {
        let function = rules::Function { function: Closure(Arc::new(function)) };
        Self::module(move |_, _| function.clone())
    }
}

fn boxed<M: Aggregate + Module + ModuleDisplay + Sync + 'static>(
    module: M,
) -> Boxed<dyn Aggregate> {
    Boxed::new(module, |module| module)
}
