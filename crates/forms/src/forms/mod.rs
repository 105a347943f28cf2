//! The discovery of structural form (Kemp and Tenenbaum 2008).
//!
//! A graph S of clusters has the score ln P(D | S) + ln P(S | F). Each form F is searched, and the
//! highest score names the form of the data.

mod discovery;
mod drawing;
mod fit;
mod form;
mod gaussian;
mod grammar;
mod graph;
mod observations;
mod prior;
mod relational;
mod report;
mod search;
mod signature;
mod similarity;
mod structure;
mod synthetic;

pub use discovery::FormSearch;
pub use fit::{Fit, Node};
pub use form::{Form, Hypothesis};
pub use graph::ClusterGraph;
pub use observations::Observations;
