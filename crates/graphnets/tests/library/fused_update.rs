//! The fused update against the portable path, in shapes that cross tiles, chunks and vectors.

use graphnets::ops::{
    DropoutMask, Execution, FusedUpdate, Layer, LayerNorm, Part, Perceptron, Recompute,
    TiedWeights, cross_entropy, head_dots, mean_square, set_dropout_step, weighted_sum,
};
use graphnets::prelude::*;
use proptest::prelude::{any, proptest};
use rand::seq::IndexedRandom;

use crate::paths::*;
use crate::samples::*;

/// Draws shapes and inputs, and remembers the inputs that want a gradient.
struct Draw {
    rng: Generator,
    rows: usize,
    device: Device,
    matrices: Vec<Tensor<2>>,
}

impl Draw {
    fn new(seed: u64, rows: &[usize], device: &Device) -> Self {
        let mut rng = Generator::seed_from_u64(seed);
        Self {
            rows: *rows.choose(&mut rng).unwrap(),
            rng,
            device: device.clone(),
            matrices: Vec::new(),
        }
    }

    fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.rng).unwrap()
    }

    fn coin(&mut self) -> bool {
        self.rng.random()
    }

    fn width(&mut self) -> usize {
        self.one_of(&[1, 2, 7, 16, 17, 32, 48, 64, 100, 128])
    }

    fn matrix(&mut self, shape: [usize; 2], scale: f32) -> Tensor<2> {
        let matrix = noise(shape, &mut self.rng, &self.device) * scale;
        if !self.matrices.is_empty() && self.rng.random_ratio(1, 8) {
            return matrix;
        }
        self.matrices.push(matrix.require_grad());
        self.matrices.last().unwrap().clone()
    }

    fn vector(&mut self, width: usize) -> Tensor<1> {
        self.matrix([1, width], 1.0).reshape([width])
    }

    fn index(&mut self) -> Index {
        let count = self.one_of(&[1, 3, 40, 900]);
        let hub = self.coin();
        let id = |row| if hub && row % 2 == 0 { 0 } else { self.rng.random_range(0..count) };
        let mut ids: Vec<u32> = (0..self.rows).map(id).collect();
        if self.coin() {
            ids.sort_unstable();
        }
        index(&ids, count as usize)
    }

    fn part(&mut self, indices: &[Index], width: usize) -> Part {
        match indices.get(self.rng.random_range(0..=indices.len())) {
            Some(index) => Part::gathered(self.matrix([index.segments(), width], 1.0), index),
            None => self.matrix([self.rows, width], 1.0).into(),
        }
    }

    /// The outputs, and then the gradient of each input.
    fn results(&self, outputs: Vec<Tensor<2>>, used: usize) -> Vec<Vec<f32>> {
        let gradients = probe(outputs.iter().take(used).cloned()).backward();
        let of_inputs =
            self.matrices.iter().map(|x| x.grad(&gradients).unwrap_or_else(|| x.zeros_like()));
        outputs.into_iter().chain(of_inputs).map(values).collect()
    }
}

/// Kinks and ties would make the two paths differ by more than rounding, so large cases that are
/// to be compared ask for `smooth`.
pub fn random_update(seed: u64, rows: &[usize], smooth: bool, device: &Device) -> Vec<Vec<f32>> {
    use {Activation::*, Reduction::*};
    let mut draw = Draw::new(seed, rows, device);
    let indices = [draw.index(), draw.index()];
    let widths: Vec<_> = (0..draw.one_of(&[1, 2, 3, 5])).map(|_| draw.width()).collect();
    let mut parts: Vec<_> = widths.iter().map(|&width| draw.part(&indices, width)).collect();
    let outputs: Vec<_> = (0..draw.one_of(&[1, 2, 3, 4])).map(|_| draw.width()).collect();
    let width = outputs[outputs.len() - 1];
    let own = draw.matrix([draw.rows, width], 1.0);
    if draw.coin() {
        parts.push(own.clone().into());
    }
    let mut inputs: usize = parts.iter().map(Part::width).sum();
    let layers = outputs.iter().map(|&outputs| {
        let inputs = std::mem::replace(&mut inputs, outputs);
        let weight = draw.matrix([inputs, outputs], (3.0 / inputs as f32).sqrt());
        Layer { weight, bias: draw.coin().then(|| draw.vector(outputs)) }
    });
    set_dropout_step(seed, 0);
    let perceptron = Perceptron {
        layers: layers.collect(),
        activation: draw.one_of(
            &[Silu, Gelu, Tanh, Elu, Sigmoid, LeakyRelu, Relu, Relu, Relu]
                [..if smooth { 5 } else { 9 }],
        ),
        activate_last: draw.one_of(&[true, false, false]),
        dropout: draw.one_of(&[true, false, false]).then(|| DropoutMask::draw(0.3)),
        skip: draw.coin().then(|| own.clone()),
        norm: (width > 2 && draw.coin())
            .then(|| LayerNorm { gamma: draw.vector(width), beta: draw.vector(width) }),
    };
    let kinds = &[Sum, Mean, Max, Min][..if smooth { 2 } else { 4 }];
    let reductions: Vec<_> = (0..draw.one_of(&[0, 1, 2, 3]))
        .map(|_| (&indices[draw.one_of(&[0, 0, 1])], draw.one_of(kinds)))
        .collect();
    let (residual, keep_rows) = (draw.coin().then_some(own), reductions.is_empty() || draw.coin());
    let updated =
        FusedUpdate { parts: &parts, perceptron, residual, reductions: &reductions, keep_rows }
            .run();
    let used = draw.one_of(&[1, 9, 9]);
    draw.results(updated.reduced.into_iter().chain(updated.rows).collect(), used)
}

pub fn random_attention(seed: u64, device: &Device) -> Vec<Vec<f32>> {
    let mut draw = Draw::new(seed, &[1, 50, 5000], device);
    let (indices, heads) = ([draw.index(), draw.index()], draw.one_of(&[1, 2, 8]));
    let width = heads * draw.one_of(&[1, 3, 4, 8, 16, 20]);
    let [queries, keys, messages] = [(); 3].map(|()| draw.part(&indices, width));
    let weights = graphnets::ops::softmax(head_dots(&queries, &keys, heads), &indices[0]);
    let sums = weighted_sum(messages, weights, &indices[0]);
    let classes: Vec<u32> = (0..sums.dims()[0] as u32).map(|row| row % width as u32).collect();
    let losses = [mean_square(sums.clone()), cross_entropy(sums.clone(), &index(&classes, width))];
    draw.results([sums].into_iter().chain(losses.map(Tensor::unsqueeze)).collect(), 3)
}

pub fn random_concatenation(seed: u64, device: &Device) -> Vec<Vec<f32>> {
    let mut draw = Draw::new(seed, &[1, 50, 3000], device);
    let (indices, widths) = ([draw.index(), draw.index()], [draw.width(), draw.width()]);
    let [first, second] = widths.map(|width| draw.part(&indices, width));
    let (rows, bias) =
        (Part::concat(&[first.clone(), second, first]), draw.vector(2 * widths[0] + widths[1]));
    let activation = draw.one_of(&[Activation::Relu, Activation::Elu, Activation::Sigmoid]);
    draw.results(vec![activation.apply(rows.clone()), activation.apply_after_bias(rows, bias)], 2)
}

fn assert_paths_agree(run: impl Fn() -> Vec<Vec<f32>>) {
    let (found, expected) = (run(), portable(&run));
    assert_eq!(found.len(), expected.len());
    found.iter().zip(&expected).for_each(|(found, expected)| assert_close(found, expected, 5e-4));
}

#[test]
fn one_tensor_may_play_several_parts_with_or_without_tied_weights() {
    for (side, tie) in [(5, false), (5, true), (200, false), (200, true)] {
        assert_paths_agree(|| {
            let mut draw = Draw::new(0, &[side], &cpu());
            let (square, vector) = (draw.matrix([side, side], 0.1), draw.vector(side));
            let layer = Layer { weight: square.clone(), bias: Some(vector.clone()) };
            let perceptron = Perceptron {
                layers: vec![layer; 2],
                activation: Activation::Tanh,
                skip: Some(square.clone()),
                norm: Some(LayerNorm { gamma: vector.clone(), beta: vector }),
                ..Perceptron::default()
            };
            let step = |x: Tensor<2>| FusedUpdate::new(&[x.into()], perceptron.clone()).rows();
            let mut tied = TiedWeights::default();
            let output =
                (0..3).fold(square, |x, _| if tie { tied.run(|| step(x)) } else { step(x) });
            draw.results(vec![output], 1)
        });
    }
}

#[test]
fn heads_without_columns_give_zeros() {
    let nothing = Part::from(Tensor::zeros([2, 0], &cpu()));
    let dots = head_dots(&nothing, &nothing, 2);
    assert_eq!(values(dots.clone()), [0.0; 4]);
    assert_eq!(weighted_sum(nothing, dots, &index(&[0, 0], 3)).dims(), [3, 0]);
}

#[test]
fn cross_entropy_takes_huge_and_masked_logits_and_passes_nan_on() {
    on_every_path(|device| {
        let loss = |logits: [f32; 3]| {
            let logits = Tensor::<2>::from_data([logits], device).require_grad();
            let loss = cross_entropy(logits.clone(), &index(&[0], 3));
            [values(loss.clone()), values(logits.grad(&loss.backward()).unwrap())].concat()
        };
        assert_close(&loss([1e4, 1e4, f32::NEG_INFINITY]), &[2f32.ln(), -0.5, 0.5, 0.0], 1e-6);
        assert_close(&loss([-1e4, 1e4, 0.0]), &[2e4, -1.0, 1.0, 0.0], 1e-6);
        assert!(loss([0.0, f32::NAN, 0.0])[0].is_nan());
    });
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn small_updates_equal_the_portable_path(seed in any::<u64>()) {
        assert_paths_agree(|| random_update(seed, &[0, 1, 5, 13, 49, 101], false, &cpu()));
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn large_updates_equal_the_portable_path(seed in any::<u64>()) {
        assert_paths_agree(|| random_update(seed, &[700, 3001], true, &cpu()));
    }

    #[test]
    fn attention_and_losses_equal_the_portable_path(seed in any::<u64>()) {
        assert_paths_agree(|| random_attention(seed, &cpu()));
    }

    #[test]
    fn concatenations_and_activations_equal_the_portable_path(seed in any::<u64>()) {
        assert_paths_agree(|| random_concatenation(seed, &cpu()));
    }

    #[test]
    fn threads_and_recomputing_change_no_bit(seed in any::<u64>()) {
        let run = |threads, recompute| {
            let execution = Execution::default().with_recompute(recompute);
            with_threads(threads, || execution.run(|| random_update(seed, &[50, 3001], false, &cpu())))
        };
        let expected = run(1, Recompute::Never);
        assert!(run(2, Recompute::Always) == expected && run(5, Recompute::Never) == expected);
    }
}

/// Rows of the second kind are dense, so tiles of one input take both products.
#[test]
fn nearly_empty_rows_equal_the_portable_path() {
    for (rows, input, hidden, dense_from) in
        [(1, 256, 1, 1), (700, 301, 70, 700), (130, 1433, 16, 60)]
    {
        let mut rng = Generator::seed_from_u64(0);
        let value = |place| {
            if place / input >= dense_from || rng.random_ratio(1, 50) {
                rng.random_range(-1.0..1.0)
            } else {
                0f32
            }
        };
        let words = TensorData::new((0..rows * input).map(value).collect(), [rows, input]);
        let edges: Vec<_> = (0..rows).map(|node| (node, node * 7 % rows)).collect();
        let graph = bare(rows, &edges).with_nodes(Tensor::from_data(words, &cpu())).unwrap();
        let config = BlockConfig::full(MlpConfig::new([hidden, 3])).without(Level::Globals);
        let run = || outputs_and_gradients(&build(&config, graph.widths(), &cpu()), &graph);
        assert_close(&run(), &portable(run), 1e-4);
    }
}
