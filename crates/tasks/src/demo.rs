//! The built-in experiments.

use burn::tensor::Device;
use graphnets_report::{OutputFolder, Report};
use graphnets_train::TrainError;

use crate::shortest_path;

/// A built-in experiment, which needs no files.
#[derive(Debug, Clone, Copy)]
pub struct Demo {
    /// What the command line calls it.
    pub name: &'static str,
    /// What it shows, in one line.
    pub summary: &'static str,
    /// Runs it, and writes its model, pictures and report to the folder.
    pub run: fn(&DemoOptions, &OutputFolder) -> Result<Report, TrainError>,
}

/// What every demo can be told.
#[derive(Debug, Clone)]
pub struct DemoOptions {
    /// The seed of the data and of the initial weights.
    pub seed: u64,
    /// Overrides the number of epochs.
    pub epochs: Option<usize>,
    /// Where the model runs.
    pub device: Device,
}

/// All demos. The first is the default.
pub const DEMOS: &[Demo] = &[Demo {
    name: "shortest-path",
    summary: "Learns to mark the shortest path between two nodes, then tries larger graphs",
    run: shortest_path::demo::run,
}];
