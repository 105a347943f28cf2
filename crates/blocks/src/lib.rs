//! The graph-network block of Battaglia et al. (2018), and the parts that it is made of.
//!
//! A [`Block`] has up to three update functions φ, which implement [`Update`], and aggregations
//! ρ between them, which implement [`Aggregate`]. A [`BlockConfig`] chooses each, and what each
//! reads. The named models, from interaction networks to GAT, are such configurations.

mod aggregate;
mod block;
mod block_config;
mod boxed;
mod columns;
mod dropout;
mod error;
mod factory;
mod init;
mod input;
mod named;
mod network;
mod stage;
mod stage_config;
mod update;

pub use aggregate::{Aggregate, Aggregation};
pub use block::Block;
pub use block_config::BlockConfig;
pub use columns::Columns;
pub use dropout::Dropout;
pub use error::ModelError;
pub use factory::Factory;
pub use init::Init;
pub use input::{Input, InputWidths, Inputs};
pub use network::{Configured, GraphNetwork};
pub use stage_config::{EdgeBlockConfig, GlobalBlockConfig, NodeBlockConfig, Output};
pub use update::{Mlp, MlpConfig, Update, UpdateConfig};
