//! Times one step of the benchmark model through the public API. `docs/performance.md` defines it.

mod exported;
mod workload;

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

use clap::{Parser, ValueEnum};
use graphnets::ops::{Execution, FusedAdam, Recompute, mean_square};
use graphnets::prelude::*;
use safetensors::SafeTensors;
use serde_json::json;
use workload::Workload;

/// Prints one line of JSON for each workload.
#[derive(Parser)]
struct Arguments {
    /// A name in benches/peers/workloads.json, or a JSON object of that form [default: every name]
    workload: Option<String>,
    #[arg(long, default_value = "train")]
    mode: Mode,
    /// How long to repeat the step
    #[arg(long, default_value_t = 2.0)]
    seconds: f64,
    /// Take the weights and inputs from a file of `peers.py --export`, by its absolute path
    #[arg(long, value_name = "FILE")]
    weights: Option<PathBuf>,
    /// Force recomputing in the backward pass on or off
    #[arg(long)]
    recompute: Option<bool>,
    /// cpu, gpu or ndarray
    #[arg(long, default_value = "cpu")]
    device: DeviceChoice,
    /// Take the path made of burn's own operations
    #[arg(long)]
    portable: bool,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Mode {
    Train,
    Infer,
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Arguments::parse();
    let recompute = match arguments.recompute {
        None => Recompute::WhenLarge,
        Some(true) => Recompute::Always,
        Some(false) => Recompute::Never,
    };
    let execution =
        Execution::default().with_recompute(recompute).with_portable(arguments.portable);
    let opened = open(&arguments)?;
    for name in arguments.workload.clone().map_or_else(Workload::names, |name| vec![name]) {
        println!("{}", execution.run(|| measure(&name, &arguments, &opened))?);
    }
    Ok(())
}

/// The device and its description.
fn open(arguments: &Arguments) -> Result<(Device, String), Box<dyn Error>> {
    // Opening the GPU our way turns off burn's fusing of kernels, which the portable path gains by.
    #[cfg(feature = "wgpu")]
    if arguments.portable && arguments.device == DeviceChoice::Gpu {
        let (device, setup) = Device::wgpu_options().init_with_setup()?;
        return Ok((device, format!("{}, with burn's fusion", setup.adapter.get_info().name)));
    }
    Ok((arguments.device.open()?, arguments.device.describe()?))
}

fn measure(
    name: &str,
    arguments: &Arguments,
    (device, described): &(Device, String),
) -> Result<serde_json::Value, Box<dyn Error>> {
    let workload = Workload::parse(name)?;
    let mut inputs = workload.inputs(device)?;
    let mut core = workload.core().init(inputs[0].widths(), &mut Init::new(0, device))?;
    if let Some(path) = &arguments.weights {
        let bytes = std::fs::read(path)?;
        let file = SafeTensors::deserialize(&bytes)?;
        inputs = vec![exported::input(&file, &workload, device)?];
        core = exported::weights(&file, core)?;
    }
    let trains = arguments.mode == Mode::Train;
    let mut model = Some(if trains { core.train() } else { core });
    let mut adam = FusedAdam::new();
    let mut inputs = inputs.iter().cycle();

    let mut step = || -> Result<(f32, f64), Box<dyn Error>> {
        let (start, mut core) = (Instant::now(), model.take().expect("a step puts the model back"));
        let loss = loss(core.forward(inputs.next().expect("there is an input"))?);
        if trains {
            core = adam.step(1e-4, core, loss.backward());
        }
        model = Some(core);
        let loss = loss.into_scalar();
        if arguments.device == DeviceChoice::Gpu {
            device.sync()?;
        }
        Ok((loss, start.elapsed().as_secs_f64()))
    };
    let (first_loss, _) = step()?;
    step()?;
    #[cfg(feature = "wgpu")]
    let launches = (arguments.device == DeviceChoice::Gpu)
        .then(|| graphnets::ops::count_launches(device, || drop(step())).count);
    #[cfg(not(feature = "wgpu"))]
    let launches = None::<usize>;
    let (mut times, start) = (Vec::new(), Instant::now());
    while times.len() < 3 || start.elapsed().as_secs_f64() < arguments.seconds {
        times.push(step()?.1);
    }
    times.sort_by(f64::total_cmp);
    let median = (times[times.len() / 2] + times[(times.len() - 1) / 2]) / 2.0;
    let operations = 2 * workload.multiply_adds() * if trains { 3 } else { 1 };
    let rounded = |value: f64| (value * 1e4).round() / 1e4;
    Ok(json!({
        "workload": name,
        "mode": if trains { "train" } else { "infer" },
        "device": described,
        "launches": launches,
        "median_ms": rounded(1e3 * median),
        "min_ms": rounded(1e3 * times[0]),
        "gflops": (operations as f64 / median / 1e9).round(),
        "peak_rss_mb": peak_rss_mb(),
        "first_loss": rounded(first_loss.into()),
    }))
}

fn loss(output: Graph) -> Tensor<1> {
    let terms = output.attributes().iter().map(|(_, attribute)| mean_square(attribute.clone()));
    terms.reduce(|sum, term| sum + term).expect("the graph has attributes")
}

/// Only Linux tells it.
fn peak_rss_mb() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kilobytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(kilobytes.trim_end_matches("kB").trim().parse::<u64>().ok()? / 1024)
}
