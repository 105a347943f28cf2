//! Finding and opening a GPU.

use std::sync::LazyLock;

use burn::backend::DispatchDevice;
use burn::tensor::Device;
use burn::tensor::wgpu::wgpu::{AdapterInfo, Backends, DeviceType, Instance};
use burn_cubecl::CubeDevice;
use burn_cubecl::fusion::{BUILTIN_NAMES, remove};

use super::kernel::SHARED_BYTES;
use crate::{Adapter, DeviceError};

pub(super) fn cube_device(device: &Device) -> Option<CubeDevice> {
    match device.as_dispatch().clone().inner() {
        DispatchDevice::Cube(device) => Some(device),
        _ => None,
    }
}

pub(crate) fn is_cube(device: &Device) -> bool {
    cube_device(device).is_some()
}

fn described(info: AdapterInfo) -> Adapter {
    let (interface, software) = (info.backend.to_string(), info.device_type == DeviceType::Cpu);
    Adapter { name: info.name, interface, software }
}

/// burn can start a device only once.
pub(crate) fn open() -> Result<(Device, Adapter), DeviceError> {
    static OPENED: LazyLock<Result<(Device, Adapter), DeviceError>> = LazyLock::new(|| {
        // burn's fuser joins an operation on no rows with one on a single row, and then leaves the
        // latter unwritten. A graph without edges has both.
        BUILTIN_NAMES.iter().try_for_each(|name| remove(name)).map_err(|_| DeviceError::Started)?;
        let opened = Device::wgpu_options().init_with_setup();
        let (device, setup) = opened.map_err(|error| DeviceError::NoAdapter(error.to_string()))?;
        let limits = setup.adapter.limits();
        if (limits.max_compute_workgroup_storage_size as usize) < SHARED_BYTES
            || limits.max_storage_buffers_per_shader_stage < 16
        {
            let cause = "the adapter has too little shared memory, or binds too few buffers";
            return Err(DeviceError::NoAdapter(cause.into()));
        }
        Ok((device, described(setup.adapter.get_info())))
    });
    OPENED.clone()
}

pub(crate) fn adapters() -> Vec<Adapter> {
    let found = cubecl::future::block_on(Instance::default().enumerate_adapters(Backends::all()));
    found.iter().map(|adapter| described(adapter.get_info())).collect()
}
