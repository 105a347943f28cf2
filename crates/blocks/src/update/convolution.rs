//! The update functions of GCN and GIN.

use burn::Tensor;
use burn::module::{Module, Param};
use burn::nn::Linear;
use burn::tensor::TensorData;
use graphnets_graph::Level;

use crate::error::{require, require_equal};
use crate::{Columns, Init, Input, InputWidths, Inputs, Mlp, MlpConfig, ModelError, Update};

#[derive(Module, Debug)]
pub(super) struct DegreeScaled {
    linear: Linear,
}

impl DegreeScaled {
    pub fn new(width: usize, inputs: &InputWidths, init: &mut Init) -> Result<Self, ModelError> {
        require(inputs.level() == Level::Edges, "`DegreeScaled` updates only edges")?;
        require(width > 0, "`DegreeScaled` needs a width of 1 or more")?;
        Ok(Self { linear: Linear { weight: init.matrix(inputs.total(), width), bias: None } })
    }
}

impl Update for DegreeScaled {
    fn width(&self) -> usize {
        1 + self.linear.weight.dims()[1]
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        self.forward_unexpanded(inputs).concat()
    }

    fn forward_unexpanded(&self, inputs: &Inputs) -> Columns {
        let topology = inputs.topology();
        let scale = |degree: usize| if degree == 0 { 0.0 } else { (degree as f32).sqrt().recip() };
        let scales: Vec<f32> = topology.receivers().sizes().map(scale).collect();
        let weights: Vec<f32> =
            topology.edges().map(|(from, to)| scales[from] * scales[to]).collect();
        let values = inputs.columns().through(&self.linear);
        let options = (&values.table().device().inner(), values.table().dtype());
        let weights =
            Tensor::from_data(TensorData::new(weights, [topology.edge_count(), 1]), options);
        Columns::from(weights).and(values)
    }
}

#[derive(Module, Debug)]
pub(super) struct Gin {
    epsilon: Param<Tensor<1>>,
    mlp: Mlp,
}

impl Gin {
    pub fn new(mlp: &MlpConfig, inputs: &InputWidths, init: &mut Init) -> Result<Self, ModelError> {
        let [(Input::Received, received), (Input::Nodes, nodes)] = inputs.widths[..] else {
            return Err(ModelError::Setting(
                "`Gin` reads `Received` and `Nodes`, and no more".into(),
            ));
        };
        require_equal(("what `Gin` receives", received), ("the node attribute", nodes))?;
        Ok(Self {
            epsilon: init.constant([1], 0.0),
            mlp: mlp.init(nodes, init)?.check_skip(inputs)?,
        })
    }
}

impl Update for Gin {
    fn width(&self) -> usize {
        self.mlp.width()
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        let [received, nodes] =
            [Input::Received, Input::Nodes].map(|x| inputs.get(x).expect("it is read"));
        let sum = nodes * (self.epsilon.val() + 1).unsqueeze() + received;
        self.mlp.apply_to_parts(&[sum.into()], inputs.state())
    }
}
