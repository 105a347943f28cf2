//! Formulas, and reading and writing memory.

use cubecl::prelude::*;

use super::{Memory, scalar};
use crate::dropout::{GOLDEN, MIXERS};
use crate::gpu::formula::{Formula, Function, List, Operator, Test, View};
use crate::gpu::program::Step;

#[cube]
pub(super) fn listed(memory: &Memory, place: usize, #[comptime] list: List) -> usize {
    let start = scalar(memory, comptime![list.start]);
    memory.buffers.index(comptime![list.buffer])[start + place] as usize
}

#[cube]
fn picked(memory: &Memory, row: usize, #[comptime] picks: Option<List>) -> usize {
    if comptime![picks.is_some()] { listed(memory, row, comptime![picks.unwrap()]) } else { row }
}

#[cube]
fn address(memory: &Memory, row: usize, column: usize, #[comptime] view: View) -> usize {
    picked(memory, row, comptime![view.picks]) * comptime![view.down]
        + column / comptime![view.repeat] * comptime![view.across]
        + comptime![view.start]
}

#[cube]
pub(super) fn load(memory: &Memory, row: usize, column: usize, #[comptime] view: View) -> f32 {
    let place = address(memory, row, column, view);
    f32::reinterpret(memory.buffers.index(comptime![view.buffer])[place])
}

#[cube]
#[allow(clippy::needless_range_loop, reason = "the loop is unrolled when it is compiled")]
pub(super) fn store(
    memory: &mut Memory,
    row: usize,
    column: usize,
    outcome: f32,
    #[comptime] step: Step,
) {
    #[unroll]
    for number in 0..comptime![step.stores.len()] {
        let view = comptime![step.stores[number].0];
        let value =
            evaluate(&*memory, row, column, outcome, comptime![step.stores[number].1.clone()]);
        let place = address(&*memory, row, column, view);
        memory.buffers.index_mut(comptime![view.buffer])[place] = u32::reinterpret(value);
    }
}

#[cube]
pub(super) fn evaluate(
    memory: &Memory,
    row: usize,
    column: usize,
    outcome: f32,
    #[comptime] formula: Formula,
) -> f32 {
    match formula {
        Formula::Constant(bits) => f32::new(comptime![f32::from_bits(bits)]),
        Formula::Given(place) => f32::reinterpret(*memory.scalars.index(place)),
        Formula::Load(view) => load(memory, row, column, view),
        Formula::Outcome => outcome,
        Formula::Size(offsets, ids) => {
            let segment = picked(memory, row, ids);
            f32::cast_from(listed(memory, segment + 1, offsets) - listed(memory, segment, offsets))
        }
        Formula::OneHot(ids) => f32::cast_from(listed(memory, row, ids) == column),
        Formula::Kept(first) => kept(memory, row as u32, column as u32, first),
        Formula::Unary(function, operand) => {
            let x = evaluate(memory, row, column, outcome, comptime![*operand]);
            match function {
                Function::Exp => x.exp(),
                Function::Log => x.ln(),
                Function::Sqrt => x.sqrt(),
                Function::Tanh => x.tanh(),
                Function::Erf => Erf::erf(x),
            }
        }
        Formula::Binary(operator, operands) => {
            let a = evaluate(memory, row, column, outcome, comptime![operands[0].clone()]);
            let b = evaluate(memory, row, column, outcome, comptime![operands[1].clone()]);
            match operator {
                Operator::Add => a + b,
                Operator::Sub => a - b,
                Operator::Mul => a * b,
                Operator::Div => a / b,
            }
        }
        Formula::Choice(test, operands) => {
            let a = evaluate(memory, row, column, outcome, comptime![operands[0].clone()]);
            let b = evaluate(memory, row, column, outcome, comptime![operands[1].clone()]);
            let then = evaluate(memory, row, column, outcome, comptime![operands[2].clone()]);
            let otherwise = evaluate(memory, row, column, outcome, comptime![operands[3].clone()]);
            let passes = match test {
                Test::AtMost => a <= b,
                Test::Equal => a == b,
            };
            // A shader compiler may assume that there is no NaN, unless its bits are tested.
            select(a.is_nan(), otherwise, select(passes, then, otherwise))
        }
    }
}

/// The same hash as [`DropoutMask`](crate::DropoutMask)'s.
#[cube]
fn kept(memory: &Memory, row: u32, column: u32, #[comptime] first: usize) -> f32 {
    let inner = mix(row ^ *memory.scalars.index(first));
    let row_key = mix(inner + *memory.scalars.index(comptime![first + 1]));
    let threshold = *memory.scalars.index(comptime![first + 2]);
    f32::cast_from(mix(row_key + column * GOLDEN) >= threshold)
}

#[cube]
fn mix(bits: u32) -> u32 {
    let once = (bits ^ (bits >> 16)) * comptime![MIXERS[0]];
    let twice = (once ^ (once >> 13)) * comptime![MIXERS[1]];
    twice ^ (twice >> 16)
}
