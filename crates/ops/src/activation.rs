//! The nonlinearities that the fused update offers.

use std::f64::consts::FRAC_1_SQRT_2;

use burn::Tensor;
use burn::tensor::activation;
use serde::{Deserialize, Serialize};

/// An elementwise nonlinearity. Each one passes NaN through.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Activation {
    /// max(x, 0)
    #[default]
    Relu,
    /// x σ(x)
    Silu,
    /// x Φ(x), with the exact normal distribution function
    Gelu,
    /// tanh(x)
    Tanh,
    /// x where it is positive, and exp(x) − 1 elsewhere
    Elu,
    /// σ(x) = 1 / (1 + exp(−x))
    Sigmoid,
    /// x where it is positive, and 0.2 x elsewhere
    LeakyRelu,
}

impl Activation {
    pub(crate) const LEAK: f32 = 0.2;

    /// Applies the function to each element.
    pub fn apply(self, x: Tensor<2>) -> Tensor<2> {
        on_path!(&x, activate(self, x, None), self.portable(x))
    }

    /// Adds a bias to each row, and then applies the function.
    ///
    /// # Panics
    /// If the bias does not have one value for each column.
    #[track_caller]
    pub fn apply_after_bias(self, x: Tensor<2>, bias: Tensor<1>) -> Tensor<2> {
        assert_eq!(bias.dims()[0], x.dims()[1], "a bias needs one value for each column");
        on_path!(&x, activate(self, x, Some(bias)), self.portable(x + bias.unsqueeze()))
    }

    fn portable(self, x: Tensor<2>) -> Tensor<2> {
        match self {
            Self::Sigmoid => activation::sigmoid(x),
            Self::LeakyRelu => x.clone().mask_where(x.clone().lower_equal_elem(0), x * Self::LEAK),
            // A comparison keeps NaN on every backend; a maximum does not.
            Self::Relu => x.clone().mask_fill(x.lower_equal_elem(0), 0),
            Self::Silu => activation::silu(x),
            // burn's own GELU has an approximate gradient on some backends.
            Self::Gelu => x.clone() * ((x * FRAC_1_SQRT_2).erf() + 1) * 0.5,
            Self::Tanh => x.tanh(),
            Self::Elu => {
                let negative = x.clone().lower_equal_elem(0);
                let curve = x.clone().mask_fill(negative.clone().bool_not(), 0).exp() - 1;
                x.mask_where(negative, curve)
            }
        }
    }
}
