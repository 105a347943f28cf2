//! Examples to learn from, and the files that they come from.
//!
//! An [`Example`] is a graph with [`Target`]s. From files, [`GraphTables`] reads the columns,
//! [`Labels`] is the one to predict, a [`Split`] divides it, and an [`Encoding`] that is fitted
//! to the training part turns the tables into examples.

mod column;
mod csv_folder;
mod encoding;
mod error;
mod example;
mod feature;
mod labels;
mod split;
mod table;
mod tables;
mod target;
mod tu_folder;

pub use encoding::{ColumnRole, Encoding};
pub use error::DataError;
pub use example::{Example, Examples, Generated, Generator};
pub use labels::{Labels, Meaning, Prediction, Task};
pub use split::{Split, Subset};
pub use table::Table;
pub use tables::GraphTables;
pub use target::{Answers, Target, best_class};
