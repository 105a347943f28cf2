//! Gathers, reductions and attention as operations of their own.

use burn::Tensor;

use super::Call;
use super::formula::{Formula, Function, Test, View};
use super::matrix::Matrix;
use super::plan::Plan;
use super::program::{Step, Work};
use crate::tape::{Slot, Value};
use crate::{Index, Part, Reduction};

/// A [`Part`] as the kernels see it.
struct Source {
    slot: Slot,
    table: Matrix,
    index: Option<Index>,
}

impl Source {
    fn of(part: &Part, call: &mut Call) -> Self {
        let slot = call.add(part.table().clone());
        Self { slot, table: call.values[slot].clone(), index: part.index().cloned() }
    }

    fn read(&self, plan: &mut Plan) -> View {
        plan.gather(&self.table, self.index.as_ref())
    }

    /// The gradient of the table, from that of the rows.
    fn scatter(&self, plan: &mut Plan, gradient: Formula) -> Matrix {
        match &self.index {
            Some(index) => plan.pool((gradient, self.table.width()), index, Reduction::Sum),
            None => plan.map(self.table.shape(), gradient),
        }
    }
}

/// Finishes a call. `backward` plans the gradients of the inputs from that of the output.
fn finish<const N: usize>(
    call: Call,
    output: Matrix,
    backward: impl FnOnce(&mut Plan, &Matrix) -> [(Slot, Matrix); N] + Send + 'static,
) -> Tensor<2> {
    call.finish(output, |gradient, gradients| {
        for (slot, term) in Plan::run(&gradient.dims.gpu, |plan| backward(plan, &gradient)) {
            gradients.add(slot, || term);
        }
    })
}

fn dots(plan: &mut Plan, products: Formula, [rows, width]: [usize; 2], heads: usize) -> Matrix {
    let (dots, out) = plan.create([rows, heads]);
    let work = Work::sum_of_columns(products, width / heads);
    plan.step(rows, Step::new(heads, work, out, Formula::Outcome));
    dots
}

pub(crate) fn concat(parts: &[Part]) -> Tensor<2> {
    let (mut call, mut width) = (Call::default(), 0);
    let sources = parts.iter().map(|part| {
        width += part.width();
        (Source::of(part, &mut call), width - part.width())
    });
    let sources: Vec<_> = sources.collect();
    let joined = Plan::run(&call.values[0].dims.gpu, |plan| {
        let (joined, out) = plan.create([parts[0].rows(), width]);
        for (source, start) in &sources {
            let step = Step::map(source.table.width(), out.offset(0, *start), source.read(plan));
            plan.step(joined.height(), step);
        }
        joined
    });
    call.finish(joined, move |gradient, gradients| {
        let terms = Plan::run(&gradient.dims.gpu, |plan| {
            let wanted = sources.iter().filter(|(source, _)| gradients.wants(source.slot));
            let all = plan.read(&gradient);
            let term =
                |(x, start): &(Source, _)| (x.slot, x.scatter(plan, all.offset(0, *start).into()));
            wanted.map(term).collect::<Vec<_>>()
        });
        terms.into_iter().for_each(|(slot, term)| gradients.add(slot, || term));
    })
}

pub(crate) fn reduce(values: &Part, index: &Index, reduction: Reduction) -> Tensor<2> {
    let (mut call, index) = (Call::default(), index.clone());
    let source = Source::of(values, &mut call);
    let reduced = Plan::run(&source.table.dims.gpu, |plan| {
        let rows = source.read(plan);
        plan.pool((rows, values.width()), &index, reduction)
    });
    finish(call, reduced.clone(), move |plan, gradient| {
        let contest = [source.read(plan), plan.read(&reduced)].map(Some);
        let of_rows = plan.spread(gradient, (&index, reduction), contest);
        plan.wait();
        [(source.slot, source.scatter(plan, of_rows))]
    })
}

pub(crate) fn fill_empty(reduced: Tensor<2>, index: &Index, value: f32) -> Tensor<2> {
    let (mut call, index) = (Call::default(), index.clone());
    let slot = call.add(reduced);
    let filled = move |plan: &mut Plan, x: &Matrix, value: f32| {
        let (sizes, value, others) = (plan.sizes(&index, false), plan.given(value), plan.read(x));
        plan.map(x.shape(), sizes.choose((Test::Equal, 0.0), value, others))
    };
    let reduced = &call.values[slot];
    let output = Plan::run(&reduced.dims.gpu, |plan| filled(plan, reduced, value));
    finish(call, output, move |plan, gradient| [(slot, filled(plan, gradient, 0.0))])
}

pub(crate) fn weighted_sum(values: &Part, weights: Tensor<2>, index: &Index) -> Tensor<2> {
    let (mut call, index) = (Call::default(), index.clone());
    let [source, weights] = [values, &weights.into()].map(|part| Source::of(part, &mut call));
    let (shape, heads) = ([values.rows(), values.width()], weights.table.width());
    let head_width = values.width() / heads;
    let sums = Plan::run(&source.table.dims.gpu, |plan| {
        let terms = source.read(plan) * weights.read(plan).per_head(head_width);
        plan.pool((terms, values.width()), &index, Reduction::Sum)
    });
    finish(call, sums, move |plan, gradient| {
        let shares = plan.gather(gradient, Some(&index));
        let products = shares * source.read(plan);
        let scaled = shares * weights.read(plan).per_head(head_width);
        [
            (weights.slot, dots(plan, products, shape, heads)),
            (source.slot, source.scatter(plan, scaled)),
        ]
    })
}

pub(crate) fn head_dots(left: &Part, right: &Part, heads: usize) -> Tensor<2> {
    let (mut call, shape) = (Call::default(), [left.rows(), left.width()]);
    let [left, right] = [left, right].map(|part| Source::of(part, &mut call));
    let logits = Plan::run(&left.table.dims.gpu, |plan| {
        let products = left.read(plan) * right.read(plan);
        dots(plan, products, shape, heads)
    });
    finish(call, logits, move |plan, gradient| {
        let weights = plan.read(gradient).per_head(shape[1] / heads);
        [(&left, &right), (&right, &left)].map(|(this, other)| {
            let of_rows = weights * other.read(plan);
            (this.slot, this.scatter(plan, of_rows))
        })
    })
}

/// For each row, the reduction of its segment.
fn of_segment(plan: &mut Plan, values: (Formula, usize), index: &Index, how: Reduction) -> View {
    let reduced = plan.pool(values, index, how);
    plan.wait();
    plan.gather(&reduced, Some(index))
}

pub(crate) fn softmax(logits: Tensor<2>, index: &Index) -> Tensor<2> {
    let (mut call, index) = (Call::default(), index.clone());
    let slot = call.add(logits);
    let (logits, heads) = (&call.values[slot], call.values[slot].width());
    let weights = Plan::run(&logits.dims.gpu, |plan| {
        let (x, masked) = (Formula::from(plan.read(logits)), plan.given(f32::NEG_INFINITY));
        let largest = of_segment(plan, (x.clone(), heads), &index, Reduction::Max);
        let powers =
            x.clone().choose((Test::Equal, masked), 0.0, (x - largest).apply(Function::Exp));
        let total = of_segment(plan, (powers.clone(), heads), &index, Reduction::Sum);
        plan.map(
            logits.shape(),
            Formula::from(total).choose((Test::Equal, 0.0), 0.0, powers / total),
        )
    });
    // dx = y (g − Σ y g)
    finish(call, weights.clone(), move |plan, gradient| {
        let (y, g) = (plan.read(&weights), plan.read(gradient));
        let mean = of_segment(plan, (y * g, heads), &index, Reduction::Sum);
        [(slot, plan.map(weights.shape(), y * (g - mean)))]
    })
}
