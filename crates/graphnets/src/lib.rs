//! Composable graph-network blocks (Battaglia et al. 2018) on burn.
//!
//! This is the one crate to add. The [`prelude`] has what most programs need.
//!
//! ```
//! use graphnets::prelude::*;
//!
//! let device = Device::flex();
//! let graph = Graph::new(Topology::new(3, [(0, 1), (1, 2)])?)
//!     .with_nodes(Tensor::from_data([[1.0], [2.0], [3.0]], &device))?;
//!
//! let config = BlockConfig::full(MlpConfig::new([16, 8]));
//! let block = config.init(graph.widths(), &mut Init::new(0, &device))?;
//! assert_eq!(block.forward(&graph)?.globals()?.dims(), [1, 8]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | Module | Holds |
//! |---|---|
//! | [`graph`] | The container, its builders, batches, petgraph and serde |
//! | [`blocks`] | Update functions, aggregations, the block, and the named models |
//! | [`cores`] | Shared, unshared and recurrent cores, and encode-process-decode |
//! | [`data`] | Examples, targets and file readers |
//! | [`train`] | The training loop, scores and saved models |
//! | [`ops`] | Gathers and segment reductions, for parts of your own |
//! | [`report`] | Figures and pictures |
//! | `forms` | Bayesian forms, clusters, features and functions, with the feature `forms` |
//! | `relations` | Pair graphs and BART, with the feature `relations` |
//! | `tasks` | Generated tasks and demos, with the feature `tasks` |

pub use graphnets_blocks as blocks;
pub use graphnets_cores as cores;
pub use graphnets_data as data;
#[cfg(feature = "forms")]
pub use graphnets_forms as forms;
pub use graphnets_graph as graph;
pub use graphnets_ops as ops;
#[cfg(feature = "relations")]
pub use graphnets_relations as relations;
pub use graphnets_report as report;
#[cfg(feature = "tasks")]
pub use graphnets_tasks as tasks;
pub use graphnets_train as train;
pub use {burn, petgraph, rand};

/// The types and traits that most programs need. It also names `burn`, which burn's derive
/// macros expect to find.
pub mod prelude {
    pub use burn;
    pub use burn::Tensor;
    pub use burn::module::Module;
    pub use burn::tensor::{Device, TensorData};
    pub use rand::{RngExt, SeedableRng};

    pub use crate::blocks::{
        Aggregate, Aggregation, Block, BlockConfig, EdgeBlockConfig, GlobalBlockConfig,
        GraphNetwork, Init, Input, InputWidths, Inputs, Mlp, MlpConfig, ModelError,
        NodeBlockConfig, Output, Update, UpdateConfig,
    };
    pub use crate::cores::{
        Core, CoreConfig, EncodeProcessDecode, EncodeProcessDecodeConfig, Recurrent,
        RecurrentConfig,
    };
    pub use crate::data::{DataError, Example, Examples, Generated, Generator, Target};
    pub use crate::graph::{Graph, GraphError, Level, Topology, Widths};
    pub use crate::ops::{Activation, DeviceChoice, Index, Reduction};
    pub use crate::train::{
        ModelFile, Schedule, TrainError, Trainer, evaluate, load_weights, predict, save_weights,
    };
}
