//! Update functions without a weight matrix.

use burn::Tensor;
use burn::module::{Module, Param};
use graphnets_ops::Activation;

use crate::Input::{Receivers, Senders};
use crate::error::require;
use crate::factory::Closure;
use crate::{Columns, Init, InputWidths, Inputs, ModelError, Update};

#[derive(Module, Debug)]
pub(super) struct Copy {
    pub width: usize,
}

impl Update for Copy {
    fn width(&self) -> usize {
        self.width
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        inputs.concat()
    }

    fn forward_unexpanded(&self, inputs: &Inputs) -> Columns {
        inputs.columns().clone()
    }
}

#[derive(Module, Debug)]
pub(super) struct Difference {
    width: usize,
}

impl Difference {
    pub fn new(inputs: &InputWidths) -> Result<Self, ModelError> {
        let node = inputs.get(Senders).and(inputs.get(Receivers));
        require(node.is_some(), "`Difference` must read `Input::Senders` and `Input::Receivers`")?;
        Ok(Self { width: inputs.total() - node.unwrap_or(0) })
    }
}

impl Update for Difference {
    fn width(&self) -> usize {
        self.width
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        let [from, to] = [Senders, Receivers].map(|end| inputs.get(end).expect("`new` checks it"));
        let others = inputs.select(|input| input != Senders && input != Receivers);
        others.into_iter().fold(Columns::from(from - to), Columns::and).concat()
    }
}

#[derive(Module, Debug)]
pub(super) struct Bias {
    bias: Param<Tensor<1>>,
    #[module(skip)]
    activation: Option<Activation>,
}

impl Bias {
    pub fn new(activation: Option<Activation>, inputs: &InputWidths, init: &Init) -> Self {
        Self { bias: init.constant([inputs.total()], 0.0), activation }
    }
}

impl Update for Bias {
    fn width(&self) -> usize {
        self.bias.dims()[0]
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        let (x, bias) = (inputs.concat(), self.bias.val());
        match self.activation {
            Some(activation) => activation.apply_after_bias(x, bias),
            None => x + bias.unsqueeze(),
        }
    }
}

type Rule = dyn Fn(&Inputs) -> Tensor<2> + Send + Sync;

#[derive(Module, Debug)]
pub(super) struct Function {
    pub width: usize,
    #[module(skip)]
    pub function: Closure<Rule>,
}

impl Update for Function {
    fn width(&self) -> usize {
        self.width
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        (self.function.0)(inputs)
    }
}
