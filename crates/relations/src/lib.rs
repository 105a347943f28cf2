//! Learning relations such as "larger" from a few example pairs, and judging new pairs.
//!
//! [`Evidence`] holds [`Entities`] and their ratings or example pairs. A [`Study`] draws a
//! [`Lesson`] from it, and any [`RelationModel`] learns from that: a [`GraphModel`], [`Bart`],
//! [`Hierarchical`] BART or the [`Logistic`] baseline. A [`Judge`] is any of them, by name and in a file.
//!
//! ```
//! use graphnets_relations::*;
//!
//! let vectors = [("whale", [9.0, 0.0]), ("horse", [4.0, 1.0]), ("cat", [1.0, 1.0]), ("ant", [0.1, 0.0])];
//! let entities = Entities::from_vectors(vectors)?;
//! let larger = [NamedPair::new("whale", "horse"), NamedPair::new("horse", "cat")];
//! let lesson = Study::default().lesson(&Evidence::from_pairs(entities.clone(), &larger)?)?;
//!
//! let judge = Judge::learn(&ModelConfig::Graph(GraphConfig::default()), &lesson)?;
//! assert!(judge.ask(&entities, &[NamedPair::new("whale", "ant")])?[0] > 0.5);
//! # Ok::<(), RelationError>(())
//! ```

mod any_model;
mod bart;
mod candidates;
mod demo;
mod entities;
mod error;
mod evidence;
mod files;
mod findings;
mod graph;
mod inquiry;
mod judge;
mod lesson;
mod logistic;
mod model;
mod pair;
mod preparation;
mod ranker;
mod study;
mod triples;

pub use any_model::ModelConfig;
pub use bart::{
    Bart, BartConfig, Cluster, Hierarchical, Magnitude, Magnitudes, Pole, Regression, Weights,
};
pub use demo::{RelationsDemo, synthetic_world};
pub use entities::Entities;
pub use error::RelationError;
pub use evidence::{Evidence, Scale};
pub use files::{EvidenceFiles, FeatureFiles, Source, read_pairs};
pub use findings::{Findings, Runs, Trial};
pub use graph::{GraphConfig, GraphModel};
pub use inquiry::Inquiry;
pub use judge::Judge;
pub use lesson::Lesson;
pub use logistic::Logistic;
pub use model::RelationModel;
pub use pair::{Judgement, NamedPair, Pair};
pub use preparation::Centring;
pub use study::{Draw, Split, Study};
pub use triples::{Ranks, Triples};
