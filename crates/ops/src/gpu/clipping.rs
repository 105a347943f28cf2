//! Clipping by the norm of several tensors together, with no reading back.

use burn::Tensor;

use super::formula::{Formula, Function, Test};
use super::matrix::Matrix;
use super::plan::Plan;
use super::program::{Over, Step, UNITS, Work};
use crate::tape::Value;

pub(crate) fn clip_together(tensors: &mut Vec<Tensor<1>>, limit: f64) -> Tensor<1> {
    let columns: Vec<_> = tensors.drain(..).map(Matrix::column_of).collect();
    let (norm, scaled) = Plan::run(&columns[0].dims.gpu, |plan| {
        let (_, squares) = plan.create([columns.len(), 1]);
        for (place, column) in columns.iter().enumerate() {
            let (x, out) = (plan.read(column), squares.offset(place, 0));
            let work = Work::sum(x * x, Over::Tile, UNITS);
            plan.total(column.height(), [1, 1], work, (out, Formula::Outcome));
        }
        plan.wait();
        let (norm, out) = plan.create([1, 1]);
        let total = Work::sum(squares, Over::Copies(plan.scalar(columns.len())), 8);
        plan.step(1, Step::new(1, total, out, Formula::Outcome.apply(Function::Sqrt)));
        plan.wait();
        let (limit, size) = (plan.given(limit as f32), Formula::from(out.row(0)));
        let factor = size.clone().choose((Test::AtMost, limit.clone()), 1.0, limit / size);
        let scale = |column: &Matrix| {
            let scaled = plan.read(column) * factor.clone();
            plan.map(column.shape(), scaled)
        };
        (norm, columns.iter().map(scale).collect::<Vec<_>>())
    });
    tensors.extend(scaled.into_iter().map(|column| column.clone().into_tensor([column.height()])));
    norm.into_tensor([1])
}
