//! The fused update. One launch multiplies the tables, one takes each tile of rows through all
//! layers, LayerNorm and the residual, and one makes the reductions.

mod backward;
mod forward;

use super::Call;
use super::formula::{Formula, View};
use super::matrix::Matrix;
use super::plan::Plan;
use super::program::Product;
use crate::update_slots::{Input, UpdateSlots};
use crate::{FusedUpdate, Updated};

/// An update with its inputs, and what the backward pass needs of the forward pass.
struct Pass {
    update: UpdateSlots,
    values: Vec<Matrix>,
    /// Each layer's output. The last includes the skip.
    outputs: Vec<Matrix>,
    /// For each layer, the slopes of its activation, unless its outputs tell them.
    slopes: Vec<Option<Matrix>>,
    /// With LayerNorm, each row's mean and scale.
    statistics: Option<Matrix>,
    /// The perceptron's output, if it is reduced.
    y: Option<Matrix>,
    reduced: Vec<Matrix>,
}

pub(crate) fn update(update: FusedUpdate) -> Updated {
    let mut call = Call::default();
    let update = UpdateSlots::new(update, &mut call);
    let (values, keep_rows) = (std::mem::take(&mut call.values), update.keep_rows);
    let gpu = values[0].dims.gpu.clone();
    let (outputs, slopes, reduced) = Default::default();
    let mut pass = Pass { update, values, outputs, slopes, statistics: None, y: None, reduced };
    let rows = Plan::run(&gpu, |plan| pass.forward(plan, call.is_tracked()));
    let outputs = rows.into_iter().chain(pass.reduced.iter().cloned()).collect();
    let mut outputs = call.finish_many(outputs, move |mut upstream, gradients| {
        let of_rows = if keep_rows { upstream.remove(0) } else { None };
        Plan::run(&gpu, |plan| pass.backward(plan, of_rows, &upstream, gradients));
    });
    Updated { rows: keep_rows.then(|| outputs.remove(0)), reduced: outputs }
}

impl Pass {
    fn width(&self) -> usize {
        self.update.width()
    }

    /// The rows of the first weight that multiply an input.
    fn weight_of(&self, plan: &mut Plan, input: &Input) -> View {
        plan.read(&self.values[self.update.layers[0].weight]).offset(input.weight_rows.start, 0)
    }

    fn first_products(&self, plan: &mut Plan, inputs: &[Input]) -> Vec<Product> {
        let product = |input: &Input| Product {
            left: plan.read(&self.values[input.slot]),
            right: self.weight_of(plan, input),
            depth: input.weight_rows.len(),
        };
        inputs.iter().map(product).filter(|product| product.depth > 0).collect()
    }

    /// The last layer's output with a mean of 0 and a variance of 1 in each row, and its scale.
    fn standardised(&self, plan: &mut Plan) -> Option<(Formula, View)> {
        let (x, statistics) =
            (plan.read(self.outputs.last()?), plan.read(self.statistics.as_ref()?));
        Some(((x - statistics.column(0)) * statistics.column(1), statistics.column(1)))
    }
}
