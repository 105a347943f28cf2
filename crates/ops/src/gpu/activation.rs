//! Activations and dropout as formulas, and an activation as an operation of its own.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI};

use burn::Tensor;

use super::Call;
use super::formula::Function::{Erf, Exp, Tanh};
use super::formula::{Formula, Test};
use super::plan::Plan;
use crate::tape::Value;
use crate::{Activation, DropoutMask};

/// The value and the slope at `x`.
pub(super) fn value_and_slope(activation: Activation, x: Formula) -> [Formula; 2] {
    let (x, one) = (|| x.clone(), || Formula::from(1.0));
    let by_sign = |below: Formula, above: Formula| x().choose((Test::AtMost, 0.0), below, above);
    // Some drivers overflow inside `exp` and `tanh`.
    let held = |limit: f32| {
        x().choose(
            (Test::AtMost, -limit),
            -limit,
            (-x()).choose((Test::AtMost, -limit), limit, x()),
        )
    };
    let sigmoid = || one() / ((-held(60.0)).apply(Exp) + 1.0);
    match activation {
        Activation::Relu => [by_sign(0.0.into(), x()), by_sign(0.0.into(), one())],
        Activation::LeakyRelu => {
            let slope = by_sign(Activation::LEAK.into(), one());
            [x() * slope.clone(), slope]
        }
        Activation::Sigmoid => [sigmoid(), sigmoid() * (one() - sigmoid())],
        Activation::Silu => [x() * sigmoid(), sigmoid() * (x() * (one() - sigmoid()) + 1.0)],
        Activation::Tanh => [held(15.0).apply(Tanh), one() - held(15.0).apply(Tanh).square()],
        Activation::Elu => [by_sign(x().apply(Exp) - 1.0, x()), by_sign(x().apply(Exp), one())],
        Activation::Gelu => {
            let below = ((x() * FRAC_1_SQRT_2).apply(Erf) + 1.0) * 0.5;
            let bell = (x().square() * -0.5).apply(Exp) * (0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2);
            [x() * below.clone(), below + x() * bell]
        }
    }
}

impl Plan {
    /// The factor of each element.
    pub fn dropout(&mut self, mask: DropoutMask) -> Formula {
        let (words, scale) = mask.words();
        Formula::Kept(words.map(|word| self.scalar(word as usize))[0]) * self.given(scale)
    }
}

pub(crate) fn activate(activation: Activation, x: Tensor<2>, bias: Option<Tensor<1>>) -> Tensor<2> {
    let mut call = Call::default();
    let (slot, bias) = (call.add(x), bias.map(|bias| call.add(bias)));
    let (inputs, dims) = (call.values.clone(), call.values[slot].shape());
    let curves = move |plan: &mut Plan| {
        value_and_slope(activation, Formula::sum(inputs.iter().map(|x| plan.read(x).into())))
    };
    let y = Plan::run(&dims.gpu, |plan| {
        let [value, _] = curves(plan);
        plan.map(dims.clone(), value)
    });
    call.finish(y, move |gradient, gradients| {
        let (of_x, of_bias) = Plan::run(&dims.gpu, |plan| {
            let [_, slope] = curves(plan);
            let (of_x, shape) = (slope * plan.read(&gradient), [dims.height, dims.width]);
            let of_bias = bias.map(|_| plan.column_sums(of_x.clone(), shape, Formula::Outcome));
            (plan.map(dims.clone(), of_x), of_bias)
        });
        gradients.add(slot, || of_x);
        bias.into_iter().zip(of_bias).for_each(|(bias, term)| gradients.add(bias, || term));
    })
}
