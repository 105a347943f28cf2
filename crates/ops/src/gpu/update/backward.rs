//! The backward pass of the fused update.

use super::Pass;
use crate::Reduction;
use crate::gpu::Gradients;
use crate::gpu::formula::{Formula, Test, View};
use crate::gpu::matrix::Matrix;
use crate::gpu::plan::Plan;
use crate::gpu::program::{BLOCK, Product, Step, Work};
use crate::tape::{Slot, Value};
use crate::update_slots::Input;

/// One term of the gradient of an input.
enum Term {
    Product(Product),
    Added(Formula),
}

impl Pass {
    pub(super) fn backward(
        &self,
        plan: &mut Plan,
        of_rows: Option<Matrix>,
        of_reduced: &[Option<Matrix>],
        gradients: &mut Gradients,
    ) {
        let (update, of_rows) = (&self.update, of_rows.map(|gradient| plan.read(&gradient)));
        let mut upstream = Vec::from_iter(of_rows.map(Formula::from));
        for (((index, how), reduced), gradient) in
            update.reductions.iter().zip(&self.reduced).zip(of_reduced)
        {
            let contest = [self.y.as_ref(), Some(reduced)].map(|x| x.map(|x| plan.read(x)));
            upstream.extend(gradient.as_ref().map(|x| plan.spread(x, (index, *how), contest)));
        }
        plan.wait();

        // Each tile of rows goes back through all the layers.
        let mut steps = Vec::new();
        let of_y = self.stored(plan, &mut steps, Formula::sum(upstream));
        let of_last = self.through_norm(plan, &mut steps, of_y);
        let of_products = self.through_layers(plan, &mut steps, of_last);
        let mut terms = self.input_terms(plan, &update.inputs, of_products[0]);
        let added = update.residual.zip(of_rows).into_iter().chain(update.skip.zip(Some(of_last)));
        terms.extend(added.map(|(slot, gradient)| (slot, Term::Added(gradient.into()))));
        steps.extend(self.input_steps(plan, terms, gradients).into_iter().map(|(_, step)| step));
        plan.job(update.rows, BLOCK, steps);
        plan.wait();

        let first_width = update.layers[0].width;
        let mut sources = vec![(&update.inputs, of_products[0])];
        for (index, inputs) in &update.tables {
            let pooled = plan.pool((of_products[0], first_width), index, Reduction::Sum);
            sources.push((inputs, plan.read(&pooled)));
        }
        plan.wait();

        let terms = sources[1..].iter().flat_map(|&(inputs, g)| self.input_terms(plan, inputs, g));
        let terms = terms.collect();
        for (rows, step) in self.input_steps(plan, terms, gradients) {
            plan.step(rows, step);
        }
        let reads = sources.iter().flat_map(|&(inputs, gradient)| {
            inputs.iter().map(move |x| (&self.values[x.slot], x.weight_rows.start, gradient))
        });
        self.weight_gradient(plan, update.layers[0].weight, reads, gradients);
        for (number, layer) in update.layers.iter().enumerate().skip(1) {
            let reads = [(&self.outputs[number - 1], 0, of_products[number])];
            self.weight_gradient(plan, layer.weight, reads, gradients);
        }
        let biases = update.layers.iter().zip(of_products);
        let mut vectors: Vec<_> = biases.filter_map(|(x, g)| Some((x.bias?, g.into()))).collect();
        if let Some(([gamma, beta], (standardised, _))) = update.norm.zip(self.standardised(plan)) {
            vectors.extend([(gamma, standardised * of_y), (beta, of_y.into())]);
        }
        for (slot, of_rows) in vectors {
            if gradients.wants(slot) {
                let (shape, total) = (
                    [update.rows, self.values[slot].width()],
                    on_top(plan, gradients.take(slot), 0),
                );
                gradients.add(slot, || plan.column_sums(of_rows, shape, total));
            }
        }
    }

    /// Adds a step that writes a value of the output's shape.
    fn stored(&self, plan: &mut Plan, steps: &mut Vec<Step>, value: Formula) -> View {
        if let Formula::Load(view @ View { picks: None, .. }) = value {
            return view;
        }
        let (_, out) = plan.create([self.update.rows, self.width()]);
        steps.push(Step::map(self.width(), out, value));
        out
    }

    /// With h = γ g: dx = scale (h − mean(h) − x mean(h x)).
    fn through_norm(&self, plan: &mut Plan, steps: &mut Vec<Step>, gradient: View) -> View {
        let Some(([gamma, _], (x, scale))) = self.update.norm.zip(self.standardised(plan)) else {
            return gradient;
        };
        let (h, width) = (gradient * plan.read(&self.values[gamma]), self.width());
        let (_, means) = plan.create([self.update.rows, 2]);
        for (column, value) in [h.clone(), h.clone() * x.clone()].into_iter().enumerate() {
            let (sum, mean) = (Work::sum_of_columns(value, width), Formula::Outcome / width as f32);
            steps.push(Step::new(1, sum, means.column(column), mean));
        }
        self.stored(plan, steps, scale * (h - means.column(0) - x * means.column(1)))
    }

    /// The gradient of each layer's product.
    fn through_layers(&self, plan: &mut Plan, steps: &mut Vec<Step>, of_last: View) -> Vec<View> {
        let layers = &self.update.layers;
        let mut gradient = of_last;
        if let Some(slopes) = &self.slopes[layers.len() - 1] {
            let scaled = gradient * plan.read(slopes);
            gradient = self.stored(plan, steps, scaled);
        }
        let mut gradients = vec![gradient; layers.len()];
        for (number, layer) in layers.iter().enumerate().skip(1).rev() {
            let (input, right) = (&self.outputs[number - 1], plan.read(&self.values[layer.weight]));
            let product =
                Product { left: gradients[number], right: right.transposed(), depth: layer.width };
            let value = match &self.slopes[number - 1] {
                Some(slopes) => Formula::Outcome * plan.read(slopes),
                None => Formula::from(plan.read(input)).choose(
                    (Test::Equal, 0.0),
                    0.0,
                    Formula::Outcome,
                ),
            };
            (_, gradients[number - 1]) = plan.create([self.update.rows, input.width()]);
            steps.push(Step::new(
                input.width(),
                Work::Products(vec![product]),
                gradients[number - 1],
                value,
            ));
        }
        gradients
    }

    fn input_terms(&self, plan: &mut Plan, inputs: &[Input], gradient: View) -> Vec<(Slot, Term)> {
        let term = |input: &Input| {
            let (right, depth) =
                (self.weight_of(plan, input).transposed(), self.update.layers[0].width);
            (input.slot, Term::Product(Product { left: gradient, right, depth }))
        };
        inputs.iter().map(term).collect()
    }

    /// One step, with its rows, for each input that wants its gradient.
    fn input_steps(
        &self,
        plan: &mut Plan,
        mut terms: Vec<(Slot, Term)>,
        gradients: &mut Gradients,
    ) -> Vec<(usize, Step)> {
        terms.retain(|&(slot, _)| gradients.wants(slot));
        terms.sort_by_key(|&(slot, _)| slot);
        let step = |terms: &[(Slot, Term)]| {
            let slot = terms[0].0;
            let (mut products, mut value) = (Vec::new(), on_top(plan, gradients.take(slot), 0));
            for (_, term) in terms {
                match term {
                    Term::Product(product) => products.push(*product),
                    Term::Added(added) => value = value + added.clone(),
                }
            }
            let total = self.values[slot].shape().allocate();
            let work = if products.is_empty() { Work::Nothing } else { Work::Products(products) };
            let step = (total.height(), Step::new(total.width(), work, plan.read(&total), value));
            gradients.add(slot, || total);
            step
        };
        terms.chunk_by(|a, b| a.0 == b.0).map(step).collect()
    }

    /// Each read is an input, its first row in the weight, and the gradient of their product.
    fn weight_gradient<'a>(
        &self,
        plan: &mut Plan,
        slot: Slot,
        reads: impl IntoIterator<Item = (&'a Matrix, usize, View)>,
        gradients: &mut Gradients,
    ) {
        if !gradients.wants(slot) {
            return;
        }
        let (earlier, total) = (gradients.take(slot), self.values[slot].shape().allocate());
        for (input, row, gradient) in reads {
            let gram = Work::Gram(plan.read(input), gradient, input.width());
            let store = (plan.read(&total).offset(row, 0), on_top(plan, earlier.clone(), row));
            plan.total(input.height(), [input.width(), total.width()], gram, store);
        }
        gradients.add(slot, || total);
    }
}

/// A step's outcome, added to the earlier sum from this row on.
fn on_top(plan: &mut Plan, earlier: Option<Matrix>, row: usize) -> Formula {
    earlier.iter().fold(Formula::Outcome, |outcome, sum| outcome + plan.read(sum).offset(row, 0))
}
