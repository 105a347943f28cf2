//! Bayesian models that discover structure in a table of entities.
//!
//! | To find | Use |
//! |---|---|
//! | The form of the whole: a chain, a ring, a tree, a grid… | [`FormSearch`] on [`Observations`] |
//! | Clusters | [`Clustering`] |
//! | Latent features that entities share | [`LatentFeatures`] |
//! | A function: trends, periods and noise | [`KernelSearch`] on a [`Series`] |
//!
//! ```
//! use graphnets_forms::{Form, FormSearch, Measurements, Observations};
//!
//! // Each hour is like those next to it.
//! let alike = |a: f64, b: f64| (0.6 * ((a - b) * std::f64::consts::TAU / 8.0).cos() - 0.6).exp();
//! let hours = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0];
//! let table = Measurements::from_rows(&hours.map(|a| hours.map(|b| alike(a, b))))?;
//! let ranking = FormSearch::default().rank(&Observations::similarities(&table)?)?;
//! assert_eq!(ranking[0].hypothesis.form, Form::Ring);
//! # Ok::<(), graphnets_forms::StructureError>(())
//! ```

mod climb;
mod clusters;
mod demo;
mod error;
mod features;
mod forms;
mod functions;
mod logs;
mod measurements;
mod moments;
mod sampling;

pub use clusters::Clustering;
pub use demo::run_demo;
pub use error::StructureError;
pub use features::LatentFeatures;
pub use forms::{ClusterGraph, Fit, Form, FormSearch, Hypothesis, Node, Observations};
pub use functions::{Factor, GaussianProcess, Kernel, KernelSearch, Series, Term};
pub use measurements::{Measurements, TableLayout};
pub use sampling::Sampling;
