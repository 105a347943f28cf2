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
        let (gamma, share) = (&gamma[..width], 1.0 / width as f32);
        let (d_gamma, d_beta) = (&mut d_gamma[..width], &mut d_beta[..width]);
        // With h = γ g: dx = scale (h − mean(h) − x mean(h x)). Taking a few rows through each
        // half keeps the sums over a row from holding up the next.
        const GROUP: usize = 8;
        for (group, scales) in scales.chunks(GROUP).enumerate() {
            let mut means = [[0.0; 2]; GROUP];
            for (place, means) in means.iter_mut().enumerate().take(scales.len()) {
                let row = group * GROUP + place;
                let (g, x) = (&gradient.row(row)[..width], &x.row(row)[..width]);
                let (mut sum, mut products) = (simd.splat(0.0), simd.splat(0.0));
                for span in simd.spans(width) {
                    let (g, gamma) = (span.load(g), span.load(gamma));
                    let gx = g * span.load(x);
                    span.store(d_gamma, span.load(d_gamma) + gx);
                    span.store(d_beta, span.load(d_beta) + g);
                    (sum, products) = (g.mul_add(gamma, sum), gx.mul_add(gamma, products));
                }
                *means = [sum.sum() * share, products.sum() * share];
            }
            for (place, (&scale, [mean, slope])) in scales.iter().zip(means).enumerate() {
                let row = group * GROUP + place;
                let (g, x) = (&mut gradient.row(row)[..width], &x.row(row)[..width]);
                for span in simd.spans(width) {
                    let shift = span.load(x).mul_add(simd.splat(-slope), simd.splat(-mean));
                    span.store(
                        g,
                        span.load(g).mul_add(span.load(gamma), shift) * simd.splat(scale),
                    );
                }
            }
        }
    });
}
