//! Tests of the library through its public API. Names that start with `case_` are small
//! inputs of the kinds that break graph libraries.

mod aggregation;
mod blocks;
mod container;
mod cores;
mod custom_parts;
mod fused_update;
#[cfg(feature = "wgpu")]
mod gpu;
mod jraph;
mod laws;
mod links;
mod manual;
mod named_models;
mod paths;
mod readers;
#[cfg(feature = "relations")]
mod relations;
mod samples;
mod saved_files;
#[cfg(feature = "forms")]
mod structure;
mod tables;
mod training;
