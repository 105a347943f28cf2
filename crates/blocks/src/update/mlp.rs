//! The multilayer perceptron, which is the update function with a fused path.

use burn::Tensor;
use burn::module::{Module, Param};
use burn::nn::Linear;
use graphnets_ops::{Activation, FusedUpdate, Layer, LayerNorm, Part, Perceptron, within_limits};
use serde::{Deserialize, Serialize};

use crate::error::{require, require_equal};
use crate::{Dropout, Init, InputWidths, Inputs, ModelError, Update};

/// Describes an [`Mlp`]. The width of its input follows from where it is used.
///
/// ```
/// # use graphnets_blocks::MlpConfig;
/// // Linear, ReLU, Linear, LayerNorm.
/// let mlp = MlpConfig::new([64, 32]).with_layer_norm(true);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MlpConfig {
    widths: Vec<usize>,
    activation: Activation,
    activate_last: bool,
    dropout: f64,
    pub(super) skip: bool,
    layer_norm: bool,
}

impl MlpConfig {
    /// Linear layers of these output widths, with ReLU between them.
    pub fn new(widths: impl IntoIterator<Item = usize>) -> Self {
        Self { widths: widths.into_iter().collect(), ..Self::default() }
    }

    /// Puts another activation between the layers.
    pub fn with_activation(self, activation: Activation) -> Self {
        Self { activation, ..self }
    }

    /// Puts the activation after the last layer too.
    pub fn with_activate_last(self, activate_last: bool) -> Self {
        Self { activate_last, ..self }
    }

    /// Drops this share of the values after each activation, in training.
    pub fn with_dropout(self, dropout: f64) -> Self {
        Self { dropout, ..self }
    }

    /// Adds the attribute that is being updated, if there is one, before LayerNorm:
    /// LayerNorm(h + MLP). Unlike a block's residual, this keeps the scale over many steps.
    pub fn with_skip(self, skip: bool) -> Self {
        Self { skip, ..self }
    }

    /// Normalises each output row.
    pub fn with_layer_norm(self, layer_norm: bool) -> Self {
        Self { layer_norm, ..self }
    }

    /// Builds the perceptron on its own, for rows of width `input`.
    pub fn init(&self, input: usize, init: &mut Init) -> Result<Mlp, ModelError> {
        let fits = !self.widths.is_empty() && !self.widths.contains(&0) && input > 0;
        require(fits, "an MLP needs one layer or more, and widths of 1 or more")?;
        let mut width = input;
        let mut layer =
            |&output: &usize| init.linear(std::mem::replace(&mut width, output), output);
        let layers = within_limits(|| self.widths.iter().map(&mut layer).collect())?;
        require(
            !self.layer_norm || width > 1,
            "LayerNorm would make an output of width 1 constant",
        )?;
        let norm =
            || Norm { gamma: init.constant([width], 1.0), beta: init.constant([width], 0.0) };
        Ok(Mlp {
            layers,
            norm: self.layer_norm.then(norm),
            dropout: Dropout::optional(self.dropout, init)?,
            activation: self.activation,
            activate_last: self.activate_last,
            skip: self.skip,
        })
    }

    pub(super) fn init_update(
        &self,
        inputs: &InputWidths,
        init: &mut Init,
    ) -> Result<Mlp, ModelError> {
        self.init(inputs.total(), init)?.check_skip(inputs)
    }
}

/// Linear layers with activations between them, and optional dropout and LayerNorm.
#[derive(Module, Debug)]
pub struct Mlp {
    layers: Vec<Linear>,
    norm: Option<Norm>,
    dropout: Option<Dropout>,
    #[module(skip)]
    activation: Activation,
    activate_last: bool,
    skip: bool,
}

#[derive(Module, Debug)]
struct Norm {
    gamma: Param<Tensor<1>>,
    beta: Param<Tensor<1>>,
}

impl Mlp {
    /// Applies the perceptron to each row, outside a block.
    ///
    /// # Shapes
    /// `[rows, input]` to `[rows, width]`
    ///
    /// # Panics
    /// If the rows do not have the width that it was built for.
    #[track_caller]
    pub fn apply(&self, rows: Tensor<2>) -> Tensor<2> {
        self.apply_to_parts(&[rows.into()], None)
    }

    #[track_caller]
    pub(super) fn apply_to_parts(&self, parts: &[Part], state: Option<&Tensor<2>>) -> Tensor<2> {
        FusedUpdate::new(parts, self.perceptron(state)).rows()
    }

    pub(super) fn check_skip(self, inputs: &InputWidths) -> Result<Self, ModelError> {
        if let Some(state) = inputs.state().filter(|_| self.skip) {
            require_equal(
                ("the attribute that `with_skip` adds", state),
                ("the MLP", self.width()),
            )?;
        }
        Ok(self)
    }

    fn perceptron(&self, state: Option<&Tensor<2>>) -> Perceptron {
        let layer =
            |x: &Linear| Layer { weight: x.weight.val(), bias: x.bias.as_ref().map(Param::val) };
        Perceptron {
            layers: self.layers.iter().map(layer).collect(),
            activation: self.activation,
            activate_last: self.activate_last,
            dropout: self.dropout.as_ref().and_then(Dropout::draw),
            skip: state.filter(|_| self.skip).cloned(),
            norm: self
                .norm
                .as_ref()
                .map(|x| LayerNorm { gamma: x.gamma.val(), beta: x.beta.val() }),
        }
    }
}

impl Update for Mlp {
    fn width(&self) -> usize {
        self.layers[self.layers.len() - 1].weight.dims()[1]
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        self.apply_to_parts(inputs.columns().parts(), inputs.state())
    }

    fn as_perceptron(&self, inputs: &Inputs) -> Option<Perceptron> {
        Some(self.perceptron(inputs.state()))
    }
}
