//! The forward pass of the fused update.

use super::Pass;
use crate::gpu::activation::value_and_slope;
use crate::gpu::formula::{Formula, Function, View};
use crate::gpu::matrix::Matrix;
use crate::gpu::plan::Plan;
use crate::gpu::program::{BLOCK, Product, Step, Work};
use crate::{Activation, LayerNorm};

impl Pass {
    /// Returns the rows, if they are wanted.
    pub(super) fn forward(&mut self, plan: &mut Plan, tracked: bool) -> Option<Matrix> {
        let (rows, width) = (self.update.rows, self.width());
        let gathered = self.project_tables(plan);
        plan.wait();
        let mut steps = self.layers(plan, gathered, tracked);
        let last = self.outputs.last().expect("there is a layer").clone();
        let (mut y, mut stores) = (Formula::from(plan.read(&last)), Vec::new());
        if let Some([gamma, beta]) = self.update.norm {
            steps.extend(self.row_statistics(plan, &last));
            let (standardised, _) = self.standardised(plan).expect("there are statistics");
            y = standardised * plan.read(&self.values[gamma]) + plan.read(&self.values[beta]);
        }
        let mut stored = |plan: &mut Plan, value: Formula| {
            let (matrix, out) = plan.create([rows, width]);
            stores.push((out, value));
            matrix
        };
        let summed = self.update.residual.map(|slot| {
            let sum = y.clone() + plan.read(&self.values[slot]);
            stored(plan, sum)
        });
        let needs_y = summed.is_none() || !self.update.reductions.is_empty();
        self.y = needs_y.then(|| if self.update.norm.is_some() { stored(plan, y) } else { last });
        if !stores.is_empty() {
            steps.push(Step { width, work: Work::Nothing, stores });
        }
        plan.job(rows, BLOCK, steps);

        plan.wait();
        for (index, reduction) in &self.update.reductions {
            let y = plan.read(self.y.as_ref().expect("what is reduced is stored"));
            self.reduced.push(plan.pool((y, width), index, *reduction));
        }
        summed.or_else(|| self.y.clone()).filter(|_| self.update.keep_rows)
    }

    /// Each table times its rows of the first weight, as the rows see it.
    fn project_tables(&self, plan: &mut Plan) -> Vec<View> {
        let width = self.update.layers[0].width;
        let project = |(index, inputs): &(crate::Index, crate::Few<_>)| {
            let (projected, out) = plan.create([index.segments(), width]);
            let products = Work::Products(self.first_products(plan, inputs));
            plan.step(index.segments(), Step::new(width, products, out, Formula::Outcome));
            plan.gather(&projected, Some(index))
        };
        self.update.tables.iter().map(project).collect()
    }

    fn layers(&mut self, plan: &mut Plan, mut gathered: Vec<View>, tracked: bool) -> Vec<Step> {
        let (update, mut steps) = (&self.update, Vec::new());
        for (number, layer) in update.layers.iter().enumerate() {
            let products = match self.outputs.last() {
                None => self.first_products(plan, &update.inputs),
                Some(input) => {
                    let (left, right) = (plan.read(input), plan.read(&self.values[layer.weight]));
                    vec![Product { left, right, depth: input.dims.width }]
                }
            };
            let addends = gathered.drain(..).chain(layer.bias.map(|x| plan.read(&self.values[x])));
            let mut value = addends.fold(Formula::Outcome, |sum, addend| sum + addend);
            let (last, mut slopes, mut stores) =
                (number + 1 == update.layers.len(), None, Vec::new());
            if !last || update.activate_last {
                let mut curves = value_and_slope(update.activation, value);
                if let Some(mask) = update.dropout {
                    let factor = plan.dropout(mask.of_layer(number));
                    curves = curves.map(|curve| curve * factor.clone());
                }
                let slope;
                [value, slope] = curves;
                let plain_relu = update.activation == Activation::Relu && update.dropout.is_none();
                if tracked && (last || !plain_relu) {
                    let (matrix, out) = plan.create([update.rows, layer.width]);
                    stores.push((out, slope));
                    slopes = Some(matrix);
                }
            }
            if let Some(skip) = update.skip.filter(|_| last) {
                value = value + plan.read(&self.values[skip]);
            }
            let (output, out) = plan.create([update.rows, layer.width]);
            stores.push((out, value));
            let work = if products.is_empty() { Work::Nothing } else { Work::Products(products) };
            steps.push(Step { width: layer.width, work, stores });
            self.outputs.push(output);
            self.slopes.push(slopes);
        }
        steps
    }

    fn row_statistics(&mut self, plan: &mut Plan, x: &Matrix) -> [Step; 2] {
        let (width, x) = (self.width(), plan.read(x));
        let (statistics, out) = plan.create([self.update.rows, 2]);
        self.statistics = Some(statistics);
        let mean = || Formula::Outcome / width as f32;
        let scale = Formula::from(1.0) / (mean() + LayerNorm::EPSILON).apply(Function::Sqrt);
        let squares = (x - out.column(0)).square();
        [
            Step::new(1, Work::sum_of_columns(x, width), out.column(0), mean()),
            Step::new(1, Work::sum_of_columns(squares, width), out.column(1), scale),
        ]
    }
}
