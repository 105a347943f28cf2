//! A perceptron over unexpanded inputs, with its residual and its aggregates, as one operation.

use burn::Tensor;

use crate::execution::Path;
use crate::{Activation, DropoutMask, Index, Part, Reduction, cpu, portable, reduce};

/// The map x W + b.
#[derive(Debug, Clone)]
pub struct Layer {
    /// W, of shape `[inputs, outputs]`.
    pub weight: Tensor<2>,
    /// b, of shape `[outputs]`.
    pub bias: Option<Tensor<1>>,
}

/// The map γ (x − mean) / √(variance + ε) + β over each row.
#[derive(Debug, Clone)]
pub struct LayerNorm {
    /// γ, of shape `[width]`.
    pub gamma: Tensor<1>,
    /// β, of shape `[width]`.
    pub beta: Tensor<1>,
}

impl LayerNorm {
    /// ε, the same as in burn and PyTorch.
    pub const EPSILON: f32 = 1e-5;
}

/// The weights and settings of a multilayer perceptron, for one call.
#[derive(Debug, Clone, Default)]
pub struct Perceptron {
    /// One layer or more.
    pub layers: Vec<Layer>,
    /// What follows each layer but the last.
    pub activation: Activation,
    /// Whether it follows the last too.
    pub activate_last: bool,
    /// What follows each activation.
    pub dropout: Option<DropoutMask>,
    /// Rows to add to the output before it is normalised.
    pub skip: Option<Tensor<2>>,
    /// The last stage.
    pub norm: Option<LayerNorm>,
}

/// y = perceptron(parts), then residual + y, and reductions of y.
///
/// On the CPU a few rows at a time go through all of it while they are in cache, and the
/// concatenation of the parts never exists.
#[derive(Debug, Clone)]
pub struct FusedUpdate<'a> {
    /// The input columns, in the order of the first layer's rows.
    pub parts: &'a [Part],
    /// The function.
    pub perceptron: Perceptron,
    /// Rows to add to y. The reductions do not see them.
    pub residual: Option<Tensor<2>>,
    /// The reductions of y that are wanted.
    pub reductions: &'a [(&'a Index, Reduction)],
    /// Whether the rows themselves are wanted.
    pub keep_rows: bool,
}

/// What a [`FusedUpdate`] gives.
#[derive(Debug, Clone)]
pub struct Updated {
    /// residual + y, if the rows were wanted.
    pub rows: Option<Tensor<2>>,
    /// One `[segments, width]` tensor for each reduction.
    pub reduced: Vec<Tensor<2>>,
}

impl<'a> FusedUpdate<'a> {
    /// The perceptron alone.
    pub fn new(parts: &'a [Part], perceptron: Perceptron) -> Self {
        Self { parts, perceptron, residual: None, reductions: &[], keep_rows: true }
    }

    /// Computes the update.
    ///
    /// # Panics
    /// If there is no part or no layer, or the shapes do not fit together.
    #[track_caller]
    pub fn run(self) -> Updated {
        self.assert_shapes();
        let y = match Path::of(self.parts[0].table()) {
            #[cfg(feature = "wgpu")]
            Path::Gpu => return crate::gpu::update(self),
            Path::Cpu if cpu::can_fuse(self.reductions) => return cpu::update(self),
            Path::Cpu => Self::new(self.parts, self.perceptron).rows(),
            Path::Portable => portable::perceptron(self.parts, self.perceptron),
        };
        let reduced = self.reductions.iter().map(|&(index, how)| reduce(y.clone(), index, how));
        let reduced = reduced.collect();
        let rows = self.keep_rows.then(|| match self.residual {
            Some(residual) => residual + y,
            None => y,
        });
        Updated { rows, reduced }
    }

    /// Computes the rows alone.
    ///
    /// # Panics
    /// As [`run`](Self::run) does.
    #[track_caller]
    pub fn rows(self) -> Tensor<2> {
        let updated = Self { keep_rows: true, reductions: &[], ..self }.run();
        updated.rows.expect("the rows were asked for")
    }

    #[track_caller]
    fn assert_shapes(&self) {
        let Perceptron { layers, skip, norm, .. } = &self.perceptron;
        assert!(!self.parts.is_empty() && !layers.is_empty(), "an update needs inputs and layers");
        let rows = self.parts[0].rows();
        let reduced = self.reductions.iter().map(|(index, _)| index.rows());
        for count in self.parts.iter().map(Part::rows).chain(reduced) {
            assert_eq!(count, rows, "the inputs and indices of an update need equal row counts");
        }
        let mut width = self.parts.iter().map(Part::width).sum();
        for layer in layers {
            let [inputs, outputs] = layer.weight.dims();
            assert_eq!(inputs, width, "a layer's weight needs one row for each input column");
            assert!(outputs > 0, "a layer needs at least one output");
            assert!(layer.bias.iter().all(|bias| bias.dims() == [outputs]), "a bias does not fit");
            width = outputs;
        }
        for vector in norm.iter().flat_map(|norm| [&norm.gamma, &norm.beta]) {
            assert_eq!(vector.dims(), [width], "LayerNorm needs the width of the last layer");
        }
        for added in skip.iter().chain(&self.residual) {
            assert_eq!(added.dims(), [rows, width], "added rows need the shape of the output");
        }
    }
}

/// The concatenation of `parts`, times `weight`, plus `bias`. Tables are multiplied before
/// they are gathered.
///
/// # Panics
/// If there is no part, or the shapes do not fit together.
#[track_caller]
pub fn linear(parts: &[Part], weight: Tensor<2>, bias: Option<Tensor<1>>) -> Tensor<2> {
    let layers = vec![Layer { weight, bias }];
    FusedUpdate::new(parts, Perceptron { layers, ..Perceptron::default() }).rows()
}

/// The same as [`linear`] and then `activation`, in one pass.
///
/// # Panics
/// As [`linear`] does.
#[track_caller]
pub fn activated_linear(
    parts: &[Part],
    weight: Tensor<2>,
    bias: Option<Tensor<1>>,
    activation: Activation,
) -> Tensor<2> {
    let layers = vec![Layer { weight, bias }];
    FusedUpdate::new(
        parts,
        Perceptron { layers, activation, activate_last: true, ..Perceptron::default() },
    )
    .rows()
}
