//! Supervised training, scores, saved models, and a default model for graphs in files.

mod checkpoint;
mod clipping;
pub mod demo;
mod ensemble;
mod error;
mod exchange;
mod experiment;
mod file_error;
mod history;
mod loss;
mod model_file;
mod penalty;
mod runs;
mod schedule;
mod scores;
mod table_model;
mod tally;
mod trainer;

pub use clipping::clip_global_norm;
pub use ensemble::Ensemble;
pub use error::TrainError;
pub use exchange::{export_safetensors, import_safetensors};
pub use experiment::{Config, Experiment, Kind, ModelConfig, Protocol, TrainingConfig};
pub use file_error::FileError;
pub use history::{Epoch, Trained};
pub use loss::{given_and_wanted, loss};
pub use model_file::{DescribedWeights, ModelFile, load_weights, save_described, save_weights};
pub use runs::each_run;
pub use schedule::Schedule;
pub use scores::{Criterion, Metric, Scores, evaluate, predict};
pub use table_model::TableModel;
pub use trainer::Trainer;
