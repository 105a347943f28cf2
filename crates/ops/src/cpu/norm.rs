//! LayerNorm on a tile.

use super::rows::{Rows, RowsMut};
use super::simd::Lanes;
use crate::LayerNorm;

/// Gives each row a mean of 0 and a variance of 1, and notes the factor that it was scaled by.
pub(super) fn standardise(mut x: RowsMut, scales: &mut [f32]) {
    let width = x.rows().width();
    // Separate passes keep each chain of dependent instructions short.
    vectorised!(|simd, width| {
        let share = 1.0 / width as f32;
        for (row, mean) in scales.iter_mut().enumerate() {
            let (x, mut sum) = (&x.row(row)[..width], simd.splat(-0.0));
            for span in simd.spans(width) {
                sum = sum + span.load(x);
            }
            *mean = sum.sum() * share;
        }
        for (row, statistic) in scales.iter_mut().enumerate() {
            let (x, mean) = (&mut x.row(row)[..width], simd.splat(*statistic));
            let mut squares = simd.splat(0.0);
            for span in simd.spans(width) {
                let centred = span.clip(span.load(x) - mean);
                span.store(x, centred);
                squares = centred.mul_add(centred, squares);
            }
            *statistic = squares.sum();
        }
        for statistic in scales.iter_mut() {
            *statistic = 1.0 / (*statistic * share + LayerNorm::EPSILON).sqrt();
        }
        for (row, &scale) in scales.iter().enumerate() {
            let x = &mut x.row(row)[..width];
            for span in simd.spans(width) {
                span.store(x, span.load(x) * simd.splat(scale));
            }
        }
    });
}

/// out = γ x + β
pub(super) fn scale_and_shift(mut out: RowsMut, x: Rows, [gamma, beta]: [&[f32]; 2]) {
    let width = x.width();
    vectorised!(|simd, width| {
        let (gamma, beta) = (&gamma[..width], &beta[..width]);
        for row in 0..x.len() {
            let (out, x) = (&mut out.row(row)[..width], &x.row(row)[..width]);
            for span in simd.spans(width) {
                span.store(out, span.load(x).mul_add(span.load(gamma), span.load(beta)));
            }
        }
    });
}

/// Turns the gradient of the output into that of the input, and adds to those of γ and β.
/// `x` is standardised, and `scales` come from [`standardise`].
pub(super) fn backward(
    mut gradient: RowsMut,
    x: Rows,
    scales: &[f32],
    gamma: &[f32],
    [d_gamma, d_beta]: [&mut [f32]; 2],
) {
    let width = x.width();
    vectorised!(|simd, width| {
        for span in simd.spans(width) {
            let (mut products, mut sum) = (simd.splat(0.0), simd.splat(0.0));
            for row in 0..x.len() {
                let g = span.load(&gradient.row(row)[..width]);
                products = g.mul_add(span.load(&x.row(row)[..width]), products);
                sum = sum + g;
            }
            span.store(d_gamma, span.load(d_gamma) + products);
            span.store(d_beta, span.load(d_beta) + sum);
        }
        // With h = γ g: dx = scale (h − mean(h) − x mean(h x)).
        let (gamma, share) = (&gamma[..width], 1.0 / width as f32);
        for (row, &scale) in scales.iter().enumerate() {
            let (g, x) = (&mut gradient.row(row)[..width], &x.row(row)[..width]);
            let (mut sum, mut products) = (simd.splat(-0.0), simd.splat(0.0));
            for span in simd.spans(width) {
                let h = span.load(g) * span.load(gamma);
                sum = sum + h;
                products = h.mul_add(span.load(x), products);
            }
            let (mean, slope) = (simd.splat(sum.sum() * share), simd.splat(products.sum() * share));
            for span in simd.spans(width) {
                let h = span.load(g) * span.load(gamma);
                span.store(g, (h - span.load(x).mul_add(slope, mean)) * simd.splat(scale));
            }
        }
    });
}
