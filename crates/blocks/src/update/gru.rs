//! The gated recurrent unit of Cho et al. (2014), as an update function.

use burn::Tensor;
use burn::module::Module;
use burn::nn::Linear;
use graphnets_ops::{Activation, activated_linear};

use crate::error::{require, require_equal};
use crate::{Columns, Init, InputWidths, Inputs, ModelError, Update};

/// r, z = σ(W x + U h); n = tanh(W x + r ⊙ U h); h′ = (1 − z) ⊙ n + z ⊙ h
#[derive(Module, Debug)]
pub(super) struct Gru {
    reset: Gate,
    update: Gate,
    candidate: Gate,
}

#[derive(Module, Debug)]
struct Gate {
    input: Linear,
    state: Linear,
}

impl Gate {
    /// σ(W x + U h), as one layer over x and h side by side.
    fn opening(&self, both: &Columns) -> Tensor<2> {
        let layers = [&self.input, &self.state];
        let weight = Tensor::cat(layers.map(|layer| layer.weight.val()).into(), 0);
        let bias =
            layers.iter().flat_map(|layer| &layer.bias).map(|bias| bias.val()).reduce(|a, b| a + b);
        activated_linear(both.parts(), weight, bias, Activation::Sigmoid)
    }
}

impl Gru {
    pub fn new(width: usize, inputs: &InputWidths, init: &mut Init) -> Result<Self, ModelError> {
        require(width > 0, "a GRU needs a width of 1 or more")?;
        let state = inputs.state().unwrap_or(width);
        require_equal(("the attribute that is the GRU's state", state), ("the GRU", width))?;
        let mut gate =
            || Gate { input: init.linear(inputs.total(), width), state: init.linear(width, width) };
        Ok(Self { reset: gate(), update: gate(), candidate: gate() })
    }
}

impl Update for Gru {
    fn width(&self) -> usize {
        self.reset.state.weight.dims()[1]
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        let x = inputs.columns();
        let zeros = || Tensor::zeros([x.dims()[0], self.width()], &x.parts()[0].table().device());
        let h = inputs.state().cloned().unwrap_or_else(zeros);
        let state = Columns::from(h.clone());
        let both = x.clone().and(state.clone());
        let [r, z] = [&self.reset, &self.update].map(|gate| gate.opening(&both));
        let Gate { input: from_input, state: from_state } = &self.candidate;
        let n = Activation::Tanh
            .apply(x.through(from_input).expand() + r * state.through(from_state).expand());
        n.clone() + z * (h - n)
    }
}
