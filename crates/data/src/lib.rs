//! Examples to learn from, and the files that they come from.
//!
//! An [`Example`] is a graph with [`Target`]s. From files, [`GraphTables`] reads the columns,
//! [`Labels`] are those to predict, a [`Split`] divides them, and an [`Encoding`] that is fitted
//! to the training part turns the tables into examples, and a model's outputs into [`Predictions`].

mod encoding;
mod error;
mod example;
mod labels;
mod links;
mod meaning;
mod predictions;
mod read;
mod split;
mod split_column;
mod structure;
mod summary;
mod table;
mod tables;
mod target;
mod text;

pub use encoding::{ColumnChoice, ColumnRole, Encoding};
pub use error::DataError;
pub use example::{Example, Examples, Generated, Generator};
pub use labels::{Labels, Task};
pub use links::{LinkExamples, LinkGraph};
pub use meaning::Meaning;
pub use predictions::{Prediction, Predictions};
pub use read::Format;
pub use split::{Split, Subset};
pub use structure::Structure;
pub use table::{Table, csv_text, is_among, is_missing_number, read_number};
pub use tables::GraphTables;
pub use target::{Answers, Target, best_class};
