//! The losses.

use burn::Tensor;

use super::Call;
use super::formula::{Formula, Function, Test};
use super::plan::Plan;
use super::program::{Fold, Over, Step, Work};
use crate::Index;
use crate::tape::Value;

pub(crate) fn mean_square(x: Tensor<2>) -> Tensor<1> {
    let mut call = Call::default();
    let slot = call.add(x);
    let x = call.values[slot].clone();
    let share = (x.dims.len().max(1) as f32).recip();
    let mean = Plan::run(&x.dims.gpu, |plan| {
        let values = plan.read(&x.clone().into_column());
        let mean = Formula::Outcome * plan.given(share);
        plan.column_sums(values * values, [x.dims.len(), 1], mean)
    });
    call.finish(mean, move |gradient, gradients| {
        let of_x = Plan::run(&x.dims.gpu, |plan| {
            let factor = plan.read(&gradient).column(0) * plan.given(2.0 * share);
            let of_x = factor * plan.read(&x);
            plan.map(x.shape(), of_x)
        });
        gradients.add(slot, || of_x);
    })
}

pub(crate) fn cross_entropy(logits: Tensor<2>, classes: &Index) -> Tensor<1> {
    let (mut call, classes) = (Call::default(), classes.clone());
    let slot = call.add(logits);
    let logits = call.values[slot].clone();
    let (rows, width, share) = (logits.height(), logits.width(), (logits.height() as f32).recip());
    // Each row's largest logit, its sum of powers, and its loss.
    let (statistics, mean) = Plan::run(&logits.dims.gpu, |plan| {
        let (x, (statistics, out)) = (plan.read(&logits), plan.create([rows, 3]));
        let lowest = Some(plan.scalar(f32::NEG_INFINITY.to_bits() as usize));
        let largest =
            Work::Fold(Fold { of: x.into(), over: Over::Columns(width), lanes: 1, lowest });
        let powers = Work::sum_of_columns((x - out.column(0)).apply(Function::Exp), width);
        let own = plan.one_hot(&classes).choose((Test::Equal, 1.0), x - out.column(0), 0.0);
        let loss = Formula::from(out.column(1)).apply(Function::Log) - Formula::Outcome;
        let steps = vec![
            Step::new(1, largest, out.column(0), Formula::Outcome),
            Step::new(1, powers, out.column(1), Formula::Outcome),
            Step::new(1, Work::sum_of_columns(own, width), out.column(2), loss),
        ];
        plan.job(rows, steps[0].tile_rows(), steps);
        plan.wait();
        let mean = Formula::Outcome * plan.given(share);
        (statistics, plan.column_sums(out.column(2).into(), [rows, 1], mean))
    });
    call.finish(mean, move |gradient, gradients| {
        let of_logits = Plan::run(&logits.dims.gpu, |plan| {
            let (x, statistics) = (plan.read(&logits), plan.read(&statistics));
            let softmax = (x - statistics.column(0)).apply(Function::Exp) / statistics.column(1);
            let factor = plan.read(&gradient).column(0) * plan.given(share);
            let of_logits = (softmax - plan.one_hot(&classes)) * factor;
            plan.map(logits.shape(), of_logits)
        });
        gradients.add(slot, || of_logits);
    })
}
