//! Running a check on each backend, and comparing what comes out.

use graphnets::burn::module::{ModuleVisitor, Param};
use graphnets::burn::tensor::Gradients;
use graphnets::ops::Execution;
use graphnets::prelude::*;

pub fn cpu() -> Device {
    Device::flex().autodiff()
}

pub fn portable<R>(work: impl FnOnce() -> R) -> R {
    Execution::default().with_portable(true).run(work)
}

/// Every CPU backend that is built, with gradients on.
pub fn devices() -> Vec<Device> {
    #[cfg(feature = "ndarray")]
    #[expect(deprecated, reason = "it is the second backend that we test on")]
    return vec![cpu(), Device::ndarray().autodiff()];
    #[cfg(not(feature = "ndarray"))]
    vec![cpu()]
}

/// A missing adapter fails the test.
#[cfg(feature = "wgpu")]
pub fn gpu() -> Device {
    DeviceChoice::Gpu.open().unwrap().autodiff()
}

/// Runs the check on the CPU and GPU kernels, and on the portable path of the CPU backends.
pub fn on_every_path(check: impl Fn(&Device)) {
    println!("CPU kernels");
    check(&cpu());
    #[cfg(feature = "wgpu")]
    {
        println!("GPU kernels");
        check(&gpu());
    }
    for device in devices() {
        println!("portable path on {device:?}");
        portable(|| check(&device));
    }
}

pub fn with_threads<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().iter().collect()
}

/// Every attribute, one after another.
pub fn all_values(graph: &Graph) -> Vec<f32> {
    graph.attributes().iter().flat_map(|(_, attribute)| values(attribute.clone())).collect()
}

/// The tolerance is relative to the largest expected value, or to 1 if that is more.
#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32], tolerance: f32) {
    assert_eq!(found.len(), expected.len());
    let scale = expected.iter().fold(1f32, |most, value| most.max(value.abs()));
    for (place, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            approx::abs_diff_eq!(found, expected, epsilon = tolerance * scale),
            "value {place} is {found}, not {expected}"
        );
    }
}

#[track_caller]
pub fn assert_error<T>(result: Result<T, impl std::fmt::Display>, phrases: &[&str]) {
    let message = result.err().expect("an error").to_string();
    assert!(
        phrases.iter().all(|phrase| message.contains(phrase)),
        "{message:?} lacks one of {phrases:?}"
    );
}

/// A parameter's path and values, and its gradient if it has one.
pub struct Weight {
    pub path: String,
    pub values: Vec<f32>,
    pub gradient: Option<Vec<f32>>,
}

pub fn weights(model: &impl Module, gradients: Option<&Gradients>) -> Vec<Weight> {
    struct Collector<'a>(Vec<String>, Vec<Weight>, Option<&'a Gradients>);
    impl ModuleVisitor for Collector<'_> {
        fn enter_module(&mut self, name: &str, _: &str) {
            self.0.push(name.into());
        }

        fn exit_module(&mut self, _: &str, _: &str) {
            self.0.pop();
        }

        fn visit_float<const D: usize>(&mut self, param: &Param<Tensor<D>>) {
            let gradient = self.2.and_then(|gradients| param.grad(gradients)).map(values);
            self.1.push(Weight { path: self.0.join("."), values: values(param.val()), gradient });
        }
    }
    let mut collector = Collector(Vec::new(), Vec::new(), gradients);
    model.visit(&mut collector);
    collector.1
}

pub fn weight_values(model: &impl Module) -> Vec<f32> {
    weights(model, None).into_iter().flat_map(|weight| weight.values).collect()
}

/// A loss in which every value has a weight of its own, so that no error cancels.
pub fn probe(tensors: impl IntoIterator<Item = Tensor<2>>) -> Tensor<1> {
    let terms = tensors.into_iter().map(|tensor| {
        let [rows, width] = tensor.dims();
        let weights = (0..rows * width).map(|place| (place as f32 * 0.7 + 1.0).sin()).collect();
        let weights = Tensor::from_data(TensorData::new(weights, [rows, width]), &tensor.device());
        (tensor * weights).sum()
    });
    terms.reduce(|sum, term| sum + term).unwrap()
}

/// The outputs, and then the gradients of [`probe`] for the inputs and the weights.
pub fn outputs_and_gradients(model: &impl GraphNetwork, graph: &Graph) -> Vec<f32> {
    let track = |graph: Graph, (level, x): (Level, &Tensor<2>)| {
        graph.with(level, x.clone().detach().require_grad()).unwrap()
    };
    let graph = graph.attributes().iter().fold(graph.clone(), track);
    let output = model.forward(&graph).unwrap();
    let gradients = probe(output.attributes().iter().map(|(_, x)| x.clone())).backward();
    let of_inputs = graph
        .attributes()
        .iter()
        .flat_map(|(_, x)| x.grad(&gradients).map(values).unwrap_or_default());
    let of_weights =
        weights(model, Some(&gradients)).into_iter().flat_map(|x| x.gradient.unwrap_or_default());
    all_values(&output).into_iter().chain(of_inputs).chain(of_weights).collect()
}
