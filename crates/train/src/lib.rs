//! Supervised training, scores, saved models, and a default model for graphs in files.

mod clipping;
mod default_model;
mod error;
mod experiment;
mod history;
mod loss;
mod model_file;
mod penalty;
mod runs;
mod schedule;
mod scores;
mod table_model;
mod trainer;

pub use clipping::clip_global_norm;
pub use error::TrainError;
pub use experiment::{Experiment, Protocol};
pub use history::{Epoch, Trained};
pub use loss::loss;
pub use model_file::{
    DescribedWeights, FileError, ModelFile, load_weights, save_described, save_weights,
};
pub use runs::each_run;
pub use schedule::Schedule;
pub use scores::{Metric, Scores, evaluate};
pub use table_model::TableModel;
pub use trainer::Trainer;
