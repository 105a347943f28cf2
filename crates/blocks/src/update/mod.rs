//! The update functions φ.

mod attention;
mod convolution;
mod gru;
mod log_scaled;
mod mlp;
mod plain;

use std::sync::Arc;

use burn::Tensor;
use burn::module::{Module, ModuleDisplay};
use graphnets_ops::{Activation, Perceptron};
use serde::{Deserialize, Serialize};

use crate::boxed::Boxed;
use crate::error::require;
use crate::factory::Closure;
use crate::{Aggregation, Columns, Factory, Init, InputWidths, Inputs, ModelError};
pub use mlp::{Mlp, MlpConfig};

/// An update function φ: it maps the inputs of each edge, node or graph to a new row.
///
/// Implement it for a burn module, and hand that to [`UpdateConfig::module`]. The module then
/// trains, saves and moves between devices with its block.
pub trait Update {
    /// The number of columns that it gives.
    fn width(&self) -> usize;

    /// The new rows.
    ///
    /// # Shapes
    /// `[rows, width]`
    fn forward(&self, inputs: &Inputs) -> Tensor<2>;

    /// The same as [`forward`](Self::forward). Override it to leave a gather to the aggregation,
    /// which can often do without it.
    fn forward_unexpanded(&self, inputs: &Inputs) -> Columns {
        self.forward(inputs).into()
    }

    /// Its weights, if the function is a perceptron over all its inputs. The block then runs it
    /// in one pass with the residual and the aggregations.
    fn as_perceptron(&self, _inputs: &Inputs) -> Option<Perceptron> {
        None
    }
}

/// Chooses an update function φ. An [`MlpConfig`] converts into it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum UpdateConfig {
    /// A multilayer perceptron.
    Mlp(MlpConfig),
    /// A perceptron whose first column s multiplies the others by 1 + eˢ, so the output is
    /// one column narrower. Given logarithms, it learns products and powers over many orders of
    /// magnitude, where a plain perceptron misses the largest values.
    LogScaled(MlpConfig),
    /// A GRU cell. Its state is the attribute that it updates, or 0 if that is absent, and its
    /// input is what the block reads.
    Gru {
        /// The width of the state.
        width: usize,
    },
    /// The inputs themselves, side by side.
    Copy,
    /// For edges: the sender minus the receiver, and then the other inputs.
    Difference,
    /// activation(inputs + b)
    Bias {
        /// What follows the bias, if anything.
        activation: Option<Activation>,
    },
    /// MLP((1 + ε) node + received), with a learned ε. It is for nodes.
    Gin(MlpConfig),
    /// For edges: the weight 1 / √(sender's degree × receiver's degree), and then W inputs.
    /// Degrees count the edges received. It goes with [`Aggregation::Weighted`].
    DegreeScaled {
        /// The width of W inputs.
        width: usize,
    },
    /// For edges: each head's logit, query · key / √`head_width`, and then the values. Queries
    /// come from the receiver, and keys and values from the other inputs. It goes with
    /// [`Aggregation::Softmax`].
    DotAttention {
        /// The number of heads.
        heads: usize,
        /// The width of each head's query, key and value.
        head_width: usize,
    },
    /// For edges: each head's logit, LeakyReLU(a · W receiver + b · W sender), and then
    /// W sender. It goes with [`Aggregation::Softmax`].
    AdditiveAttention {
        /// The number of heads.
        heads: usize,
        /// The width of each head's value.
        head_width: usize,
    },
    /// A user's own, from [`module`](Self::module) or [`function`](Self::function).
    Custom {
        /// What builds it.
        #[serde(skip)]
        factory: Factory<InputWidths, dyn Update>,
    },
}

impl UpdateConfig {
    /// A burn module of your own. `build` is called once for each block that uses the config,
    /// and must make new parameters each time.
    pub fn module<M>(build: impl Fn(&InputWidths, &mut Init) -> M + Send + Sync + 'static) -> Self
    where
        M: Update + Module + ModuleDisplay + Sync + 'static,
    {
        Self::Custom { factory: Factory::new(move |widths, init| boxed(build(widths, init))) }
    }

    /// A function without parameters, which gives `width` columns.
    pub fn function(
        width: usize,
        function: impl Fn(&Inputs) -> Tensor<2> + Send + Sync + 'static,
    ) -> Self {
        let function = plain::Function { width, function: Closure(Arc::new(function)) };
        Self::module(move |_, _| function.clone())
    }

    /// Weights that precede the values must not be aggregated as if they were values too.
    pub(crate) fn check_aggregation(&self, aggregation: &Aggregation) -> Result<(), ModelError> {
        let weights = match *self {
            Self::DegreeScaled { .. } => 1,
            Self::DotAttention { heads, .. } | Self::AdditiveAttention { heads, .. } => heads,
            _ => return Ok(()),
        };
        match aggregation {
            Aggregation::Several(each) => each.iter().try_for_each(|x| self.check_aggregation(x)),
            Aggregation::Scaled(inner, _) | Aggregation::WithEmpty(inner, _) => {
                self.check_aggregation(inner)
            }
            Aggregation::Softmax { heads } | Aggregation::Weighted { heads }
                if *heads == weights =>
            {
                Ok(())
            }
            Aggregation::Custom { .. } => Ok(()),
            other => Err(ModelError::Setting(format!(
                "{self:?} gives weights before its values, so it needs `Softmax` or `Weighted` \
                 with {weights} heads, not {other:?}"
            ))),
        }
    }

    pub(crate) fn init(
        &self,
        inputs: &InputWidths,
        init: &mut Init,
    ) -> Result<Boxed<dyn Update>, ModelError> {
        let update = match *self {
            Self::Mlp(ref config) => boxed(config.init_update(inputs, init)?),
            Self::LogScaled(ref config) => boxed(log_scaled::LogScaled::new(config, inputs, init)?),
            Self::Gru { width } => boxed(gru::Gru::new(width, inputs, init)?),
            Self::Copy => boxed(plain::Copy { width: inputs.total() }),
            Self::Difference => boxed(plain::Difference::new(inputs)?),
            Self::Bias { activation } => boxed(plain::Bias::new(activation, inputs, init)),
            Self::Gin(ref config) => boxed(convolution::Gin::new(config, inputs, init)?),
            Self::DegreeScaled { width } => {
                boxed(convolution::DegreeScaled::new(width, inputs, init)?)
            }
            Self::DotAttention { heads, head_width } => {
                boxed(attention::DotAttention::new(heads, head_width, inputs, init)?)
            }
            Self::AdditiveAttention { heads, head_width } => {
                boxed(attention::AdditiveAttention::new(heads, head_width, inputs, init)?)
            }
            Self::Custom { ref factory } => factory.build(inputs, init)?,
        };
        require(update.width() > 0, "an update function needs a width of 1 or more")?;
        Ok(update)
    }
}

fn boxed<M: Update + Module + ModuleDisplay + Sync + 'static>(module: M) -> Boxed<dyn Update> {
    Boxed::new(module, |module| module)
}

impl From<MlpConfig> for UpdateConfig {
    fn from(config: MlpConfig) -> Self {
        Self::Mlp(config)
    }
}

impl From<&MlpConfig> for UpdateConfig {
    fn from(config: &MlpConfig) -> Self {
        Self::Mlp(config.clone())
    }
}

impl From<&Self> for UpdateConfig {
    fn from(config: &Self) -> Self {
        config.clone()
    }
}
