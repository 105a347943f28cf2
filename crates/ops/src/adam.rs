//! burn's Adam, with a kernel of its own on the CPU.

use burn::Tensor;
use burn::optim::{Adam, AdamConfig, AdamState, AdaptiveMomentumState, ModuleOptimizer, Optimizer};
use burn::tensor::Device;

use crate::cpu;
use crate::execution::takes_cpu_kernels;

const BETAS: [f32; 2] = [0.9, 0.999];
const EPSILON: f32 = 1e-8;

/// Adam with β = (0.9, 0.999) and ε = 10⁻⁸, as a burn optimiser.
///
/// It has the state of burn's Adam, and is burn's Adam on every device but the CPU. There it
/// updates each tensor in one pass instead of a dozen.
#[derive(Clone)]
pub struct FusedAdam(Adam);

/// The constants of one step, with the bias corrections folded in.
#[derive(Clone, Copy)]
pub(crate) struct Rates {
    pub betas: [f32; 2],
    pub step: f32,
    pub epsilon: f32,
}

impl FusedAdam {
    /// The optimiser, for a whole module.
    pub fn init() -> ModuleOptimizer {
        let config = AdamConfig::new().with_beta_1(BETAS[0]).with_beta_2(BETAS[1]);
        Self(config.with_epsilon(EPSILON).build()).into()
    }
}

impl Optimizer for FusedAdam {
    type State<const D: usize> = AdamState<D>;

    fn step<const D: usize>(
        &self,
        rate: f64,
        weights: Tensor<D>,
        gradient: Tensor<D>,
        state: Option<AdamState<D>>,
    ) -> (Tensor<D>, Option<AdamState<D>>) {
        let AdaptiveMomentumState { time, moment_1, moment_2, .. } = match state {
            Some(state) if takes_cpu_kernels(&weights) => state.momentum,
            _ => return self.0.step(rate, weights, gradient, state),
        };
        let [first, second] = BETAS.map(|beta| 1.0 - beta.powi(time as i32 + 1));
        let (step, epsilon) = (rate as f32 * second.sqrt() / first, EPSILON * second.sqrt());
        let rates = Rates { betas: BETAS, step, epsilon };
        let [weights, moment_1, moment_2] =
            cpu::adam_step([weights, moment_1, moment_2], gradient, rates);
        (weights, Some(AdamState::new(AdaptiveMomentumState::new(time + 1, moment_1, moment_2))))
    }

    fn to_device<const D: usize>(state: AdamState<D>, device: &Device) -> AdamState<D> {
        if state.momentum.moment_1.device() == *device {
            state
        } else {
            Adam::to_device(state, device)
        }
    }
}
