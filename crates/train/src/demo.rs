//! What the built-in experiments have in common.

use std::path::PathBuf;
use std::time::Instant;

use burn::module::Module;
use burn::tensor::Device;
use graphnets_blocks::{GraphNetwork, Init};
use graphnets_data::{DataError, Example, Examples, Generated, Generator};
use graphnets_graph::{Graph, GraphError, Level, Widths};
use graphnets_report::{OutputFolder, Report};
use rand::{RngExt, SeedableRng};

use crate::{ModelFile, TrainError, Trained, Trainer, predict};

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

/// One run of a demo.
pub struct Demo<'a> {
    options: &'a DemoOptions,
    folder: &'a OutputFolder,
    start: Instant,
    /// Training, test and pictures all draw from it in turn, so they share no problem.
    pub generator: Generator,
    /// What it has found so far.
    pub report: Report,
}

impl<'a> Demo<'a> {
    /// Starts the clock.
    pub fn new(title: &str, options: &'a DemoOptions, folder: &'a OutputFolder) -> Self {
        let generator = Generator::seed_from_u64(options.seed);
        Self { options, folder, start: Instant::now(), generator, report: Report::new(title) }
    }

    /// `count` fresh examples in each epoch.
    pub fn examples<F>(&mut self, count: usize, generate: F) -> Generated<F>
    where
        F: Fn(&mut Generator) -> Result<Example, DataError> + Sync,
    {
        Generated::new(count, self.generator.random(), generate)
    }

    /// So many problems, drawn in turn.
    pub fn draws<T>(&mut self, count: usize, mut draw: impl FnMut(&mut Generator) -> T) -> Vec<T> {
        (0..count).map(|_| draw(&mut self.generator)).collect()
    }

    /// Initial weights from the seed.
    pub fn init(&self) -> Init {
        Init::new(self.options.seed, &self.options.device)
    }

    /// A trainer for the epochs that were asked for, or else these.
    pub fn trainer(&self, default_epochs: usize) -> Trainer {
        Trainer::new().with_epochs(self.options.epochs.unwrap_or(default_epochs))
    }

    /// Saves the model as `model.bpk`, and notes its size and its learning curve.
    pub fn keep(&mut self, trained: &Trained<impl ModelFile>) -> Result<(), TrainError> {
        trained.model.save(self.file("model"))?;
        self.describe(trained)
    }

    /// Lists `name.bpk` in the report, and gives its path.
    pub fn file(&mut self, name: &str) -> PathBuf {
        let path = self.folder.path().join(format!("{name}.bpk"));
        self.report.file(path.clone());
        path
    }

    /// Notes the model's size and its learning curve.
    pub fn describe(&mut self, trained: &Trained<impl Module>) -> Result<(), TrainError> {
        let count = trained.model.num_params();
        self.report.field("parameters", count).line("parameters", count);
        self.report.picture("learning-curve", trained.learning_curve()?);
        Ok(())
    }

    /// Writes the pictures and the report.
    pub fn finish(mut self) -> Result<Report, TrainError> {
        let seconds = self.start.elapsed().as_secs_f64();
        self.report.field("seed", self.options.seed).field("seconds", seconds);
        self.report.line("time", format!("{seconds:.0} s")).write(self.folder)?;
        Ok(self.report)
    }
}

/// The widths that a model needs for such examples.
pub fn widths_of(examples: &impl Examples) -> Result<Widths, DataError> {
    Ok(examples.example(0, 0)?.graph().widths())
}

/// The model's rows of one level, for all the graphs one after another.
pub fn answers(
    model: &impl GraphNetwork,
    graphs: impl IntoIterator<Item = Result<Graph, GraphError>>,
    level: Level,
) -> Result<Vec<Vec<f32>>, TrainError> {
    let (graphs, mut rows) = (graphs.into_iter().collect::<Result<Vec<_>, _>>()?, Vec::new());
    // Batches that stay in the cache are the fastest.
    let edges = graphs.iter().map(|graph| graph.topology().edge_count()).max().unwrap_or(0);
    for batch in graphs.chunks((16_384 / edges.max(1)).clamp(1, 256)) {
        rows.extend(predict(model, &Graph::batch(batch)?)?.to_rows(level)?);
    }
    Ok(rows)
}
