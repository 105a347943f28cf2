//! Activations and dropout on a tile, written without branches or calls so that they vectorise.

use std::f32::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, LOG2_E};

use super::rows::Selection;
use crate::{Activation, DropoutMask};

/// Replaces each value by its activation, and notes the slope there.
pub(super) fn activate(activation: Activation, values: &mut [f32], slopes: &mut [f32]) {
    macro_rules! apply {
        ($function:ident) => {
            vectorised!(|_simd| for (value, slope) in values.iter_mut().zip(slopes.iter_mut()) {
                (*value, *slope) = $function(*value);
            })
        };
    }
    match activation {
        Activation::Relu => apply!(relu),
        Activation::Silu => apply!(silu),
        Activation::Gelu => apply!(gelu),
        Activation::Tanh => apply!(tanh),
        Activation::Elu => apply!(elu),
        Activation::Sigmoid => apply!(sigmoid),
        Activation::LeakyRelu => apply!(leaky_relu),
    }
}

/// ReLU, whose outputs tell its slopes.
pub(super) fn rectify(values: &mut [f32]) {
    vectorised!(|_simd| for value in values.iter_mut() {
        *value = relu(*value).0;
    });
}

/// Applies the mask of the selected rows to their values and slopes.
pub(super) fn drop_out(
    mask: DropoutMask,
    rows: &Selection,
    stride: usize,
    [values, slopes]: [&mut [f32]; 2],
) {
    vectorised!(|_simd| for place in 0..values.len() / stride {
        let key = mask.row_key(rows.row(place) as u32);
        let values = &mut values[place * stride..][..stride];
        let slopes = &mut slopes[place * stride..][..stride];
        for (column, (value, slope)) in values.iter_mut().zip(slopes).enumerate() {
            let factor = mask.factor(key, column as u32);
            *value *= factor;
            *slope *= factor;
        }
    });
}

/// values ×= factors
pub(super) fn multiply(values: &mut [f32], factors: &[f32]) {
    vectorised!(|_simd| for (value, factor) in values.iter_mut().zip(factors) {
        *value *= factor;
    });
}

#[inline(always)]
fn relu(x: f32) -> (f32, f32) {
    if x <= 0.0 { (0.0, 0.0) } else { (x, 1.0) }
}

#[inline(always)]
fn leaky_relu(x: f32) -> (f32, f32) {
    let slope = if x <= 0.0 { Activation::LEAK } else { 1.0 };
    (x * slope, slope)
}

#[inline(always)]
fn sigmoid(x: f32) -> (f32, f32) {
    let sigmoid = 1.0 / (1.0 + exp(-x));
    (sigmoid, sigmoid * (1.0 - sigmoid))
}

#[inline(always)]
fn silu(x: f32) -> (f32, f32) {
    let (sigmoid, slope) = sigmoid(x);
    (x * sigmoid, sigmoid + x * slope)
}

/// Φ is Abramowitz and Stegun's formula 7.1.26, which is within 1e-7.
#[inline(always)]
fn gelu(x: f32) -> (f32, f32) {
    const SERIES: [f32; 5] = [1.061_405_4, -1.453_152_1, 1.421_413_8, -0.284_496_72, 0.254_829_6];
    let bell = Power::of(-0.5 * x * x).exp();
    let t = 1.0 / (1.0 + 0.327_591_1 * FRAC_1_SQRT_2 * x.abs());
    let tail = 0.5 * t * polynomial(SERIES, t) * bell;
    let below = if x < 0.0 { tail } else { 1.0 - tail };
    (x * below, below + x * bell * (0.5 * FRAC_2_SQRT_PI * FRAC_1_SQRT_2))
}

#[inline(always)]
fn tanh(x: f32) -> (f32, f32) {
    let growth = Power::of(2.0 * x).exp_minus_one();
    let tanh = growth / (growth + 2.0);
    (tanh, 1.0 - tanh * tanh)
}

#[inline(always)]
fn elu(x: f32) -> (f32, f32) {
    let power = Power::of(x);
    if x <= 0.0 { (power.exp_minus_one(), power.exp()) } else { (x, 1.0) }
}

/// eˣ, with x held between −60 and 60.
#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    Power::of(x).exp()
}

/// eˣ as `scale` × (1 + `rest`), where `scale` is a power of two.
#[derive(Clone, Copy)]
struct Power {
    scale: f32,
    rest: f32,
}

impl Power {
    #[inline(always)]
    fn of(x: f32) -> Self {
        // Adding 1.5 × 2²³ rounds to an integer, which lands in the low bits.
        const ROUND: f32 = 12_582_912.0;
        const LN_2: [f32; 2] = [355.0 / 512.0, -2.121_944_4e-4];
        const TAYLOR: [f32; 6] = [1. / 5040., 1. / 720., 1. / 120., 1. / 24., 1. / 6., 0.5];
        // The limit keeps results, and their products with ordinary numbers, from being subnormal.
        let x = x.clamp(-60.0, 60.0);
        let rounded = x * LOG2_E + ROUND;
        let r = x - (rounded - ROUND) * LN_2[0] - (rounded - ROUND) * LN_2[1];
        let scale = f32::from_bits(rounded.to_bits().wrapping_add(127) << 23);
        Self { scale, rest: r + r * r * polynomial(TAYLOR, r) }
    }

    #[inline(always)]
    fn exp(self) -> f32 {
        self.scale * self.rest + self.scale
    }

    #[inline(always)]
    fn exp_minus_one(self) -> f32 {
        self.scale * self.rest + (self.scale - 1.0)
    }
}

/// The highest power comes first.
#[inline(always)]
fn polynomial<const N: usize>(coefficients: [f32; N], x: f32) -> f32 {
    let mut sum = coefficients[0];
    for coefficient in &coefficients[1..] {
        sum = sum * x + coefficient;
    }
    sum
}
