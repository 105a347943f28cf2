//! Segment reductions on the inputs that usually break them.

use graphnets::ops::{
    Reduction::*, fill_empty, gather, reduce, softmax, standard_deviation, variance,
};
use graphnets::prelude::*;

use crate::paths::*;
use crate::samples::*;

/// The output, and the gradient of its [`probe`].
fn differentiate(x: Tensor<2>, function: impl FnOnce(Tensor<2>) -> Tensor<2>) -> [Vec<f32>; 2] {
    let x = x.require_grad();
    let y = function(x.clone());
    [values(y.clone()), values(x.grad(&probe([y]).backward()).unwrap())]
}

#[test]
fn case_07_empty_segments_are_found_by_count_and_can_be_filled() {
    on_every_path(|device| {
        let receivers = index(&[1, 1], 3);
        let pooled = |how| reduce(column(&[-5.0, -2.0], device), &receivers, how);
        assert_eq!(values(pooled(Max)), [0.0, -2.0, 0.0]);
        assert_eq!(values(pooled(Min)), [0.0, -5.0, 0.0]);
        assert_eq!(values(pooled(Mean)), [0.0, -3.5, 0.0]);
        assert_eq!(values(fill_empty(pooled(Max), &receivers, 9.0)), [9.0, -2.0, 9.0]);

        let graph = bare(3, &[(0, 1), (2, 1)]).with_edges(column(&[-5.0, -2.0], device)).unwrap();
        let how =
            Aggregation::several([Aggregation::Max.with_empty(9.0), Aggregation::Sum.scaled(0.5)]);
        let block = build(
            &NodeBlockConfig::new(UpdateConfig::Copy).with_received(how).into(),
            graph.widths(),
            device,
        );
        assert_eq!(
            values(block.forward(&graph).unwrap().nodes().unwrap()),
            [9.0, 0.0, -2.0, -3.5, 9.0, 0.0]
        );
    });
}

#[test]
fn case_08_ties_share_the_gradient_in_any_order() {
    on_every_path(|device| {
        for messages in [[3.0, 3.0, 1.0], [3.0, 1.0, 3.0], [1.0, 3.0, 3.0]] {
            for (how, sign) in [(Max, 1.0), (Min, -1.0)] {
                let x = column(&messages.map(|x| sign * x), device).require_grad();
                let gradients = reduce(x.clone(), &index(&[0; 3], 1), how).sum().backward();
                assert_eq!(
                    values(x.grad(&gradients).unwrap()),
                    messages.map(|x| if x == 3.0 { 0.5 } else { 0.0 })
                );
            }
        }
    });
}

#[test]
fn case_09_softmax_takes_large_logits() {
    on_every_path(|device| {
        let logits = column(&[1000.0, 1000.0, -1000.0, -1000.0], device);
        assert_eq!(values(softmax(logits, &index(&[0, 0, 1, 1], 2))), [0.5; 4]);
    });
}

#[test]
fn case_10_softmax_of_a_masked_segment_is_zero() {
    on_every_path(|device| {
        let logits =
            column(&[f32::NEG_INFINITY, f32::NEG_INFINITY, 0.0, f32::NEG_INFINITY], device);
        let [weights, gradient] = differentiate(logits, |x| softmax(x, &index(&[0, 0, 1, 1], 2)));
        assert_eq!(weights, [0.0, 0.0, 1.0, 0.0]);
        assert_eq!(gradient, [0.0; 4]);
    });
}

#[test]
fn case_11_standard_deviation_is_exact_and_has_finite_gradients() {
    on_every_path(|device| {
        let (x, segments) =
            (column(&[7.0, 2.0, 2.0, 10000.0, 10001.0], device), index(&[1, 2, 2, 3, 3], 4));
        assert_eq!(values(variance(x.clone(), &segments)), [0.0, 0.0, 0.0, 0.25]);
        let [deviations, gradient] = differentiate(x, |x| standard_deviation(x, &segments));
        assert_eq!(deviations, [0.0, 0.0, 0.0, 0.5]);
        let slope = 0.5 * (3.0f32 * 0.7 + 1.0).sin();
        assert_close(&gradient, &[0.0, 0.0, 0.0, -slope, slope], 1e-6);
    });
}

#[test]
fn case_12_a_sum_of_twenty_million_ones_does_not_stall() {
    const COUNT: usize = 20_000_000;
    let all = Index::from_sizes(&[COUNT]).unwrap();
    on_every_path(|device| {
        let ones = Tensor::<2>::ones([COUNT, 1], device);
        assert_eq!(values(reduce(ones.clone(), &all, Sum)), [COUNT as f32]);
        assert_eq!(values(reduce(ones, &all, Mean)), [1.0]);
    });
}

#[test]
fn case_13_sums_and_their_gradients_have_the_same_bits_on_any_threads() {
    let mut rng = Generator::seed_from_u64(0);
    let ids: Vec<u32> = (0..100_000).map(|_| rng.random_range(0..10)).collect();
    let messages: Vec<f32> = ids
        .iter()
        .map(|_| rng.random_range(-1.0..1.0) * 10f32.powi(rng.random_range(-4..5)))
        .collect();
    on_every_path(|device| {
        let execution = graphnets::ops::Execution::current();
        let run = || {
            let (receivers, x) = (index(&ids, 10), column(&messages, device));
            execution.run(|| differentiate(x, |x| gather(reduce(x, &receivers, Sum), &receivers)))
        };
        let first = run();
        assert!((0..20).all(|repeat| with_threads(1 + repeat % 2, run) == first));
    });
}

#[test]
fn case_19_parallel_edges_are_both_kept() {
    on_every_path(|device| {
        let graph = bare(2, &[(0, 1), (0, 1)]);
        let pooled =
            |how| values(reduce(column(&[1.0, 2.0], device), graph.topology().receivers(), how));
        assert_eq!([pooled(Sum), pooled(Mean)], [[0.0, 3.0], [0.0, 1.5]]);
    });
}

#[test]
fn case_26_nan_is_never_dropped() {
    on_every_path(|device| {
        for place in 0..3 {
            let mut messages = [1.0, -2.0, 3.0, 4.0];
            messages[place] = f32::NAN;
            for how in [Max, Min] {
                let pooled =
                    values(reduce(column(&messages, device), &index(&[0, 0, 0, 1], 2), how));
                assert!(pooled[0].is_nan() && pooled[1] == 4.0, "{pooled:?}");
            }
        }
        for activation in [
            Activation::Relu,
            Activation::Silu,
            Activation::Gelu,
            Activation::Tanh,
            Activation::Elu,
            Activation::Sigmoid,
            Activation::LeakyRelu,
        ] {
            let config =
                MlpConfig::new([5, 1]).with_activation(activation).with_activate_last(true);
            let output = values(
                config
                    .init(1, &mut Init::new(0, device))
                    .unwrap()
                    .apply(column(&[f32::NAN, 1.0], device)),
            );
            assert!(output[0].is_nan() && output[1].is_finite(), "{activation:?} gave {output:?}");
        }
    });
}

#[test]
fn every_reduction_has_the_gradient_of_its_finite_differences() {
    let (messages, segments) = ([0.3, -1.2, 0.8, 2.0, -0.4], index(&[2, 0, 2, 2, 0], 4));
    let functions: [&dyn Fn(Tensor<2>) -> Tensor<2>; 7] = [
        &|x| reduce(x, &segments, Sum),
        &|x| reduce(x, &segments, Mean),
        &|x| reduce(x, &segments, Max),
        &|x| reduce(x, &segments, Min),
        &|x| variance(x, &segments),
        &|x| standard_deviation(x, &segments),
        &|x| softmax(x, &segments),
    ];
    on_every_path(|device| {
        for function in functions {
            let shifted = |place: usize, step: f32| {
                let mut messages = messages;
                messages[place] += step;
                probe([function(column(&messages, device))]).into_scalar::<f32>()
            };
            let slopes: Vec<_> =
                (0..5).map(|place| (shifted(place, 0.01) - shifted(place, -0.01)) / 0.02).collect();
            assert_close(&differentiate(column(&messages, device), function)[1], &slopes, 1e-3);
        }
    });
}
