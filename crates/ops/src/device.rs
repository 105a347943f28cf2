//! Choosing a device, and the limits of one.

use std::fmt;
use std::str::FromStr;

use burn::Tensor;
use burn::tensor::{Device, Element};

/// Why a device cannot be used.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message explains its fields")]
pub enum DeviceError {
    /// The name is not that of a [`DeviceChoice`].
    #[error("there is no device `{0}`; choose cpu, gpu or ndarray")]
    Unknown(String),
    /// The device's Cargo feature is off.
    #[error("this build cannot use the device `{device}`; build it with `--features {feature}`")]
    NotBuilt { device: DeviceChoice, feature: &'static str },
    /// wgpu found nothing to run on.
    #[error(
        "no GPU can be used; install its Vulkan, Metal or DirectX 12 driver, or use the CPU ({0})"
    )]
    NoAdapter(String),
    /// The GPU must be set up before its first tensor.
    #[error("burn's GPU backend is already running; open the GPU before making any tensor on it")]
    Started,
    /// A tensor does not fit in one of the adapter's buffers.
    #[error(
        "a tensor of {rows} rows and {width} columns is past this GPU's limit of {} MiB for one \
         buffer; use smaller batches or widths, or the CPU",
        limit >> 20
    )]
    TooLarge { rows: usize, width: usize, limit: u64 },
    /// The device could not compute a tensor. A GPU says so only when a result is read.
    #[error(
        "the device failed; if a tensor is too large, use smaller batches or widths, or the CPU ({0})"
    )]
    Failed(String),
}

/// A device by its name on the command line.
///
/// ```
/// use graphnets_ops::DeviceChoice;
///
/// let device = "cpu".parse::<DeviceChoice>()?.open()?;
/// assert_eq!(device, burn::tensor::Device::flex());
/// # Ok::<(), graphnets_ops::DeviceError>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DeviceChoice {
    /// burn-flex, with our kernels.
    #[default]
    Cpu,
    /// The fastest adapter of wgpu, with our kernels. It needs the feature `wgpu`.
    Gpu,
    /// burn-ndarray, on the portable path. It needs the feature `ndarray`.
    Ndarray,
}

/// Something that wgpu can run on.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Adapter {
    /// The name that its driver gives.
    pub name: String,
    /// Such as `vulkan` or `metal`.
    pub interface: String,
    /// Whether it only imitates a GPU, on the CPU.
    pub software: bool,
}

impl DeviceChoice {
    /// Every choice, whether or not this build has it.
    pub const ALL: [Self; 3] = [Self::Cpu, Self::Gpu, Self::Ndarray];

    /// The device, with gradients off. Only `Gpu` touches the GPU.
    pub fn open(self) -> Result<Device, DeviceError> {
        match self {
            Self::Cpu => Ok(Device::flex()),
            Self::Gpu => open_gpu().map(|(device, _)| device),
            #[cfg(feature = "ndarray")]
            #[expect(deprecated, reason = "it is the second backend of the portable path")]
            Self::Ndarray => Ok(Device::ndarray()),
            #[cfg(not(feature = "ndarray"))]
            Self::Ndarray => Err(DeviceError::NotBuilt { device: self, feature: "ndarray" }),
        }
    }

    /// What the device runs on, in words, or why it cannot be used.
    pub fn describe(self) -> Result<String, DeviceError> {
        self.open()?;
        Ok(match self {
            Self::Cpu => {
                format!("{} threads, {}", rayon::current_num_threads(), crate::instruction_set())
            }
            Self::Gpu => open_gpu()?.1.to_string(),
            Self::Ndarray => "the CPU, without our kernels".into(),
        })
    }
}

fn open_gpu() -> Result<(Device, Adapter), DeviceError> {
    #[cfg(feature = "wgpu")]
    return crate::gpu::open();
    #[cfg(not(feature = "wgpu"))]
    Err(DeviceError::NotBuilt { device: DeviceChoice::Gpu, feature: "wgpu" })
}

impl Adapter {
    /// All on this machine, or none without the feature `wgpu`.
    pub fn all() -> Vec<Self> {
        #[cfg(feature = "wgpu")]
        return crate::gpu::adapters();
        #[cfg(not(feature = "wgpu"))]
        Vec::new()
    }
}

/// Call this before making an `f32` tensor. If the device cannot hold it, the surrounding
/// [`within_limits`] gives [`DeviceError::TooLarge`].
///
/// # Panics
/// With that error's message, outside `within_limits`.
#[cfg_attr(not(feature = "wgpu"), expect(unused_variables))]
pub fn insist_on_fit(device: &Device, shape: &[usize]) {
    #[cfg(feature = "wgpu")]
    crate::gpu::insist_on_device_fit(device, shape);
}

/// Calls `work`, and gives [`DeviceError::TooLarge`] if one of our operations in it needs a tensor
/// that its device cannot hold. Without this, such an operation panics. Blocks use it.
pub fn within_limits<R>(work: impl FnOnce() -> R) -> Result<R, DeviceError> {
    #[cfg(feature = "wgpu")]
    return crate::gpu::catch_too_large(work);
    #[cfg(not(feature = "wgpu"))]
    Ok(work())
}

/// The values of a tensor, row after row. It waits for the device.
pub fn read_back<E: Element, const D: usize>(tensor: Tensor<D>) -> Result<Vec<E>, DeviceError> {
    if tensor.dims().contains(&0) {
        return Ok(Vec::new());
    }
    let data = tensor.try_into_data().map_err(|cause| DeviceError::Failed(cause.to_string()))?;
    Ok(data.iter().collect())
}

impl fmt::Display for DeviceChoice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["cpu", "gpu", "ndarray"][*self as usize])
    }
}

impl FromStr for DeviceChoice {
    type Err = DeviceError;

    fn from_str(name: &str) -> Result<Self, DeviceError> {
        let known = Self::ALL.into_iter().find(|choice| choice.to_string() == name);
        known.ok_or_else(|| DeviceError::Unknown(name.into()))
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let software = if self.software { ", in software" } else { "" };
        write!(f, "{} through {}{software}", self.name, self.interface)
    }
}
