//! Tests of the library through its public API. Names that start with `case_` follow the list of
//! small inputs that break graph libraries in `docs/architecture.md`.

mod aggregation;
mod blocks;
mod container;
mod cores;
mod custom_parts;
mod fused_update;
mod jraph;
mod laws;
mod named_models;
mod paths;
mod samples;
mod saved_files;
mod tables;
mod training;
