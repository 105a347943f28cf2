//! Blocks composed into whole models: cores of several steps, recurrence over time, and
//! encode-process-decode.

mod core;
mod encode_process_decode;
mod recurrent;

pub use self::core::{Core, CoreConfig};
pub use encode_process_decode::{EncodeProcessDecode, EncodeProcessDecodeConfig};
pub use recurrent::{Recurrent, RecurrentConfig};
