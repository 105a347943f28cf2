//! The adapter's limit on the size of one buffer.
//!
//! Operations and a user's φ return plain tensors, and only they know what they will allocate. So
//! a tensor that is too large unwinds, silently, to the block that called them.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use burn::tensor::Device;
use cubecl::client::Client;

use super::adapter::cube_device;
use crate::DeviceError;

thread_local!(static CATCHING: Cell<bool> = const { Cell::new(false) });

pub(crate) fn insist_on_device_fit(device: &Device, shape: &[usize]) {
    if let Some((device, (&width, rest))) = cube_device(device).zip(shape.split_last()) {
        insist_on_fit(&device.client(), [rest.iter().product(), width]);
    }
}

/// Unwinds unless the tensor fits. Outside [`catch_too_large`], that is a panic with the message.
pub(super) fn insist_on_fit(client: &Client, [rows, width]: [usize; 2]) {
    // The kernel's addresses have 32 bits.
    let limit = client.properties().memory.max_page_size.min(u32::MAX.into());
    if (rows as u64).saturating_mul(width as u64) > limit / size_of::<f32>() as u64 {
        let error = DeviceError::TooLarge { rows, width, limit };
        assert!(CATCHING.get() && cfg!(panic = "unwind"), "{error}");
        resume_unwind(Box::new(error));
    }
}

pub(crate) fn catch_too_large<R>(work: impl FnOnce() -> R) -> Result<R, DeviceError> {
    let outer = CATCHING.replace(true);
    let result = catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    result.map_err(|cause| *cause.downcast().unwrap_or_else(|other| resume_unwind(other)))
}
