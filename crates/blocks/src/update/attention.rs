//! Edge updates that give attention logits, followed by the values to be weighted.

use burn::Tensor;
use burn::module::{Module, Param};
use burn::nn::Linear;
use burn::tensor::TensorData;
use graphnets_ops::{Activation, Part, activated_linear, head_dots};

use crate::error::require;
use crate::{Columns, Init, Input, InputWidths, Inputs, ModelError, Update};

const READ: &str = "the inputs were checked";

fn total_width(heads: usize, head_width: usize) -> Result<usize, ModelError> {
    require(heads > 0 && head_width > 0, "attention needs one head or more, of width 1 or more")?;
    Ok(heads.saturating_mul(head_width))
}

#[derive(Module, Debug)]
pub(super) struct DotAttention {
    query: Linear,
    key: Linear,
    value: Linear,
    heads: usize,
}

impl DotAttention {
    pub fn new(
        heads: usize,
        head_width: usize,
        inputs: &InputWidths,
        init: &mut Init,
    ) -> Result<Self, ModelError> {
        let width = total_width(heads, head_width)?;
        let receiver = inputs.get(Input::Receivers).unwrap_or(0);
        let others = inputs.total() - receiver;
        require(receiver > 0 && others > 0, "`DotAttention` reads `Receivers` and another input")?;
        // A bias on the keys would shift all logits of a receiver alike, and so do nothing.
        let key = Linear { weight: init.matrix(others, width), bias: None };
        Ok(Self {
            query: init.linear(receiver, width),
            key,
            value: init.linear(others, width),
            heads,
        })
    }
}

impl Update for DotAttention {
    fn width(&self) -> usize {
        self.heads + self.value.weight.dims()[1]
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        self.forward_unexpanded(inputs).concat()
    }

    fn forward_unexpanded(&self, inputs: &Inputs) -> Columns {
        let receivers = inputs.select(|input| input == Input::Receivers).expect(READ);
        let others = inputs.select(|input| input != Input::Receivers).expect(READ);
        let (queries, keys) = (receivers.through(&self.query), others.through(&self.key));
        let scale = ((keys.width() / self.heads) as f32).sqrt().recip();
        let logits = head_dots(&queries.map(|table| table * scale), &keys, self.heads);
        Columns::from(logits).and(others.through(&self.value))
    }
}

#[derive(Module, Debug)]
pub(super) struct AdditiveAttention {
    value: Linear,
    receiver: Param<Tensor<2>>,
    sender: Param<Tensor<2>>,
    heads: usize,
}

impl AdditiveAttention {
    pub fn new(
        heads: usize,
        head_width: usize,
        inputs: &InputWidths,
        init: &mut Init,
    ) -> Result<Self, ModelError> {
        let width = total_width(heads, head_width)?;
        require(inputs.names() == [Input::Senders], "`AdditiveAttention` reads `Senders` alone")?;
        let value = Linear { weight: init.matrix(inputs.total(), width), bias: None };
        let [receiver, sender] =
            [(); 2].map(|()| init.uniform([1, width], (3.0 / head_width as f32).sqrt()));
        Ok(Self { value, receiver, sender, heads })
    }
}

impl Update for AdditiveAttention {
    fn width(&self) -> usize {
        self.heads + self.value.weight.dims()[1]
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        self.forward_unexpanded(inputs).concat()
    }

    fn forward_unexpanded(&self, inputs: &Inputs) -> Columns {
        let (topology, values) = (inputs.topology(), inputs.columns().through(&self.value));
        // One column for each head, which holds that head's share of a vector.
        let (width, heads) = (values.width(), self.heads);
        let own = (0..width * heads)
            .map(|place| f32::from(place / heads / (width / heads) == place % heads));
        let options = (&values.table().device().inner(), values.table().dtype());
        let own = Tensor::<2>::from_data(TensorData::new(own.collect(), [width, heads]), options);
        let ends = [topology.receivers(), topology.senders()]
            .map(|end| Part::gathered(values.table().clone(), end));
        let weight = [&self.receiver, &self.sender]
            .map(|vector| vector.val().reshape([width, 1]) * own.clone());
        let weight = Tensor::cat(weight.into(), 0);
        Columns::from(activated_linear(&ends, weight, None, Activation::LeakyRelu)).and(values)
    }
}
