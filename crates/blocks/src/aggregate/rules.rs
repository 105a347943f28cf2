//! Our own aggregations.

use burn::Tensor;
use burn::module::Module;
use graphnets_ops::{
    Index, Reduction, reduce, softmax, standard_deviation, variance, weighted_sum,
};

use crate::factory::Closure;
use crate::{Aggregate, Columns, Dropout};

#[derive(Module, Debug)]
pub(super) struct Reduce {
    #[module(skip)]
    pub reduction: Reduction,
}

impl Aggregate for Reduce {
    fn forward(&self, values: Tensor<2>, segments: &Index) -> Tensor<2> {
        self.forward_unexpanded(&values.into(), segments)
    }

    fn forward_unexpanded(&self, values: &Columns, segments: &Index) -> Tensor<2> {
        reduce(values.merged(), segments, self.reduction)
    }

    fn as_reduction(&self) -> Option<Reduction> {
        Some(self.reduction)
    }
}

#[derive(Module, Debug)]
pub(super) struct Spread {
    pub squared: bool,
}

impl Aggregate for Spread {
    fn forward(&self, values: Tensor<2>, segments: &Index) -> Tensor<2> {
        if self.squared { variance(values, segments) } else { standard_deviation(values, segments) }
    }
}

#[derive(Module, Debug)]
pub(super) struct WeightedSum {
    pub heads: usize,
    pub softmax: bool,
    pub dropout: Option<Dropout>,
}

impl Aggregate for WeightedSum {
    fn width(&self, input: usize) -> usize {
        input - self.heads
    }

    fn forward(&self, values: Tensor<2>, segments: &Index) -> Tensor<2> {
        self.forward_unexpanded(&values.into(), segments)
    }

    fn forward_unexpanded(&self, columns: &Columns, segments: &Index) -> Tensor<2> {
        let [weights, values] = columns.split(self.heads);
        let mut weights = weights.concat();
        if self.softmax {
            weights = softmax(weights, segments);
        }
        if let Some(dropout) = &self.dropout {
            weights = dropout.forward(weights);
        }
        weighted_sum(values.merged(), weights, segments)
    }
}

type Rule = dyn Fn(Tensor<2>, &Index) -> Tensor<2> + Send + Sync;

#[derive(Module, Debug)]
pub(super) struct Function {
    #[module(skip)]
    pub function: Closure<Rule>,
}

impl Aggregate for Function {
    fn forward(&self, values: Tensor<2>, segments: &Index) -> Tensor<2> {
        (self.function.0)(values, segments)
    }
}
