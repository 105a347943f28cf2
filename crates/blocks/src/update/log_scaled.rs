//! A perceptron that also chooses the order of magnitude of its output.

use burn::Tensor;
use burn::module::Module;
use graphnets_ops::Part;

use crate::error::require;
use crate::{Init, InputWidths, Inputs, Mlp, MlpConfig, ModelError, Update};

/// Keeps the factor, and the square of it, finite.
const LARGEST_EXPONENT: f32 = 20.0;

#[derive(Module, Debug)]
pub(super) struct LogScaled {
    mlp: Mlp,
}

impl LogScaled {
    pub fn new(
        config: &MlpConfig,
        inputs: &InputWidths,
        init: &mut Init,
    ) -> Result<Self, ModelError> {
        require(!config.skip, "`LogScaled` takes no `with_skip`; use the block's residual")?;
        let mlp = config.init_update(inputs, init)?;
        require(mlp.width() > 1, "`LogScaled` needs a last layer of width 2 or more")?;
        Ok(Self { mlp })
    }
}

impl Update for LogScaled {
    fn width(&self) -> usize {
        self.mlp.width() - 1
    }

    fn forward(&self, inputs: &Inputs) -> Tensor<2> {
        let rows = self.mlp.forward(inputs);
        let [factors, values] = [(0, 1), (1, self.width())]
            .map(|(start, len)| Part::from(rows.clone()).columns(start, len).expand());
        // A factor that could reach 0 would stop the gradient wherever the sign starts out wrong.
        values * (factors.clamp_max(LARGEST_EXPONENT).exp() + 1.0)
    }
}
