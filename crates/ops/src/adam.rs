//! Adam for a whole module, with kernels of its own.

use std::collections::HashMap;

use burn::Tensor;
use burn::module::{Module, ModuleMapper, ModuleVisitor, Param, ParamId};
use burn::optim::GradientsParams;
use burn::tensor::Gradients;

use crate::cpu;
use crate::execution::Path;

const BETAS: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;

/// Adam with β = (0.9, 0.999) and ε = 10⁻⁸, for any burn module on any device.
///
/// On the CPU it updates each tensor in one pass, where burn's Adam takes a dozen. It also leaves
/// out the bookkeeping of burn's optimisers, which is a tenth of a small model's step.
///
/// ```
/// # use burn::{Tensor, module::Param, tensor::Device};
/// use graphnets_ops::FusedAdam;
///
/// let mut model = Param::from_tensor(Tensor::<1>::ones([1], &Device::flex().autodiff()));
/// let mut adam = FusedAdam::new();
/// let gradients = model.val().square().backward();
/// model = adam.step(0.25, model, gradients);
/// assert!((model.val().into_scalar::<f32>() - 0.75).abs() < 1e-6);
/// ```
#[derive(Debug, Clone, Default)]
pub struct FusedAdam(HashMap<ParamId, History>);

/// What Adam remembers of one parameter.
#[derive(Debug, Clone, Default)]
struct History {
    /// β₁ and β₂, each to the power of the number of steps.
    decays: [f64; 2],
    /// The running means of the gradient and of its square, flattened.
    moments: Option<[Tensor<1>; 2]>,
}

/// What [`FusedAdam`] remembers of each parameter of a model, in the order in which they are visited.
#[derive(Debug, Clone, Default)]
pub struct AdamState {
    /// β₁ and β₂, each to the power of the number of steps.
    pub decays: Vec<[f64; 2]>,
    /// The running means of the gradient and of its square, flattened.
    pub moments: Vec<[Tensor<1>; 2]>,
}

/// The constants of one step, with the bias corrections folded in.
#[derive(Clone, Copy)]
pub(crate) struct Rates {
    pub betas: [f32; 2],
    pub step: f32,
    pub epsilon: f32,
}

/// The gradients of a module: those that `backward` gives, or burn's `GradientsParams`.
///
/// As everywhere in burn, the former belong to the module as it was before any later step. To
/// keep gradients across a step, or to add up several, turn them into `GradientsParams` first.
pub trait ParameterGradients {
    /// Takes out the gradient of a parameter, if there is one.
    fn take<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) -> Option<Tensor<D>>;
}

impl ParameterGradients for Gradients {
    fn take<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) -> Option<Tensor<D>> {
        parameter.is_require_grad().then(|| parameter.grad_remove(self))?
    }
}

impl ParameterGradients for GradientsParams {
    fn take<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) -> Option<Tensor<D>> {
        self.remove(parameter.id)
    }
}

impl FusedAdam {
    /// An optimiser that has taken no step.
    pub fn new() -> Self {
        Self::default()
    }

    /// All that it needs to go on with this model, for a checkpoint.
    pub fn state(&self, model: &impl Module) -> AdamState {
        struct Collector<'a>(&'a FusedAdam, AdamState);
        impl ModuleVisitor for Collector<'_> {
            fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
                let mut history = self.0.0.get(&parameter.id).cloned().unwrap_or_default();
                self.1.moments.push(history.take_moments(&parameter.val().inner()));
                self.1.decays.push(history.decays);
            }
        }
        let mut collector = Collector(self, AdamState::default());
        model.visit(&mut collector);
        collector.1
    }

    /// An optimiser that goes on from the [`state`](Self::state) of a model that was built in the same way.
    pub fn from_state(model: &impl Module, state: AdamState) -> Self {
        struct Ids(Vec<ParamId>);
        impl ModuleVisitor for Ids {
            fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
                self.0.push(parameter.id);
            }
        }
        let mut ids = Ids(Vec::new());
        model.visit(&mut ids);
        let history = |(decays, moments)| History { decays, moments: Some(moments) };
        Self(
            ids.0
                .into_iter()
                .zip(state.decays.into_iter().zip(state.moments).map(history))
                .collect(),
        )
    }

    /// Moves each parameter that has a gradient, and leaves the others alone.
    pub fn step<M: Module>(
        &mut self,
        learning_rate: f64,
        model: M,
        gradients: impl ParameterGradients,
    ) -> M {
        model.map(&mut Stepper {
            adam: self,
            learning_rate,
            gradients,
            #[cfg(feature = "wgpu")]
            batch: Default::default(),
        })
    }
}

struct Stepper<'a, G> {
    adam: &'a mut FusedAdam,
    learning_rate: f64,
    gradients: G,
    #[cfg(feature = "wgpu")]
    batch: crate::gpu::AdamBatch,
}

impl<G: ParameterGradients> ModuleMapper for Stepper<'_, G> {
    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let Some(gradient) = self.gradients.take(&parameter) else { return parameter };
        let history = self.adam.0.entry(parameter.id).or_default();
        let (moments, rates) = history.advance(self.learning_rate, &gradient);
        parameter.map(|weights| {
            let (weights, moments) = match Path::of(&gradient) {
                Path::Cpu => cpu::adam_step(weights, moments, gradient, rates),
                #[cfg(feature = "wgpu")]
                Path::Gpu => self.batch.step(weights, moments, gradient, rates),
                Path::Portable => portable_step(weights, moments, gradient, rates),
            };
            history.moments = Some(moments);
            weights
        })
    }
}

impl History {
    /// Before the first step they are 0. They come on the device of `like`.
    fn take_moments<const D: usize>(&mut self, like: &Tensor<D>) -> [Tensor<1>; 2] {
        match self.moments.take() {
            Some(moments) if moments[0].device() == like.device() => moments,
            Some(moments) => moments.map(|moment| moment.to_device(&like.device())),
            None => {
                self.decays = [1.0; 2];
                [(); 2].map(|()| like.zeros_like().reshape([-1]))
            }
        }
    }

    /// Counts a step, and takes out the moments, on the device of the gradient.
    fn advance<const D: usize>(
        &mut self,
        rate: f64,
        gradient: &Tensor<D>,
    ) -> ([Tensor<1>; 2], Rates) {
        let moments = self.take_moments(gradient);
        self.decays = [0, 1].map(|k| self.decays[k] * f64::from(BETAS[k]));
        let (first, second) = (1.0 - self.decays[0], (1.0 - self.decays[1]).sqrt());
        let (step, epsilon) = ((rate * second / first) as f32, EPSILON * second as f32);
        (moments, Rates { betas: BETAS, step, epsilon })
    }
}

fn portable_step<const D: usize>(
    weights: Tensor<D>,
    [first, second]: [Tensor<1>; 2],
    gradient: Tensor<D>,
    Rates { betas: [beta_1, beta_2], step, epsilon }: Rates,
) -> (Tensor<D>, [Tensor<1>; 2]) {
    let gradient: Tensor<1> = gradient.reshape([-1]);
    let first = first * beta_1 + gradient.clone() * (1.0 - beta_1);
    let second = second * beta_2 + gradient.square() * (1.0 - beta_2);
    let change = first.clone() * step / (second.clone().sqrt() + epsilon);
    let change = change.reshape(weights.dims());
    (revalued(weights, |values| values - change), [first, second])
}

/// Changes the values of a parameter off the tape, and leaves it tracked as it was.
pub(crate) fn revalued<const D: usize>(
    weights: Tensor<D>,
    change: impl FnOnce(Tensor<D>) -> Tensor<D>,
) -> Tensor<D> {
    let (tracked, strategy) =
        (weights.is_require_grad(), weights.gradient_checkpointing_strategy());
    let values = change(weights.inner());
    let Some(strategy) = strategy else { return values };
    values.autodiff().with_gradient_checkpointing_strategy(strategy).set_require_grad(tracked)
}
