//! The nonlinearities that the fused update offers.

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
}

impl Activation {
    /// Applies the function with burn's own operations.
    pub fn apply(self, x: Tensor<2>) -> Tensor<2> {
        match self {
            // A comparison keeps NaN on every backend; a maximum does not.
            Self::Relu => x.clone().mask_fill(x.lower_equal_elem(0), 0),
            Self::Silu => activation::silu(x),
            Self::Gelu => activation::gelu(x),
            Self::Tanh => x.tanh(),
            Self::Elu => {
                let negative = x.clone().lower_equal_elem(0);
                let curve = x.clone().mask_fill(negative.clone().bool_not(), 0).exp() - 1;
                x.mask_where(negative, curve)
            }
        }
    }
}
