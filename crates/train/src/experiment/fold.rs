//! Training the candidates of one split, and keeping the best.

use std::path::PathBuf;
use std::sync::Arc;

use burn::tensor::Device;
use graphnets_cores::EncodeProcessDecode;
use graphnets_data::{Encoding, GraphTables, Labels, Split};
use graphnets_graph::Level;

use super::Experiment;
use super::parts::Parts;
use super::recipe::{Recipe, Situation};
use crate::scores::{batches, tally};
use crate::tally::Tally;
use crate::{Criterion, TrainError, Trained, Trainer, each_run};

/// One split, and what to train on it.
pub(super) struct Fold {
    pub split: Split,
    encoding: Encoding,
    recipes: Vec<Recipe>,
    admits_baseline: bool,
}

/// A model that did best on the validation rows.
pub(super) struct Winner<'a> {
    pub recipe: &'a Recipe,
    pub encoding: Encoding,
    pub trained: Trained<EncodeProcessDecode>,
    pub validation: Tally,
    pub test: Tally,
}

pub(super) struct Outcome<'a> {
    pub model: Arc<Winner<'a>>,
    pub baseline: Arc<Winner<'a>>,
    /// Whether the baseline had both the better metric and the lower loss on the validation rows.
    pub edges_mislead: bool,
}

/// What all folds share.
pub(super) struct Setting<'a> {
    pub experiment: &'a Experiment,
    pub tables: &'a GraphTables,
    pub labels: &'a Labels,
    pub device: &'a Device,
    pub trainer: Trainer,
}

impl Fold {
    pub fn new(setting: &Setting, split: Split) -> Result<Self, TrainError> {
        let Setting { experiment, tables, labels, .. } = *setting;
        let encoding = Encoding::fit(tables, labels, &split, &experiment.columns)?;
        let config = experiment.config.clone().unwrap_or_default();
        let situation = Situation::new(tables, labels, &split, &encoding);
        let (recipes, admits_baseline) =
            (situation.recipes(&config)?, situation.admits_baseline(&config));
        Ok(Self { split, encoding, recipes, admits_baseline })
    }

    /// Finds what is wrong with a config, before anything is written.
    pub fn check(&self, setting: &Setting) -> Result<(), TrainError> {
        let recipe = &self.recipes[0];
        let model = recipe.build(&self.encoding_for(recipe, setting.tables), 0, &Device::flex())?;
        recipe.training.applied_to(setting.trainer.clone()).check(&model, 1)
    }

    /// Whether models may train side by side: small steps keep few threads busy, but each model in
    /// progress holds its own activations, and each fold its own copy of the data.
    pub fn is_small(&self, Setting { tables, device, .. }: &Setting) -> bool {
        const MOST_ROWS: usize = 250_000;
        const MOST_VALUES: usize = 10_000_000;
        let rows = Level::ALL.map(|level| tables.count(level));
        let values = self
            .encoding
            .widths()
            .iter()
            .map(|(level, width)| tables.count(level) * width)
            .sum::<usize>();
        **device == Device::flex()
            && rows.iter().sum::<usize>() <= MOST_ROWS
            && values <= MOST_VALUES
    }

    fn encoding_for(&self, recipe: &Recipe, tables: &GraphTables) -> Encoding {
        let encoding = self.encoding.clone();
        if recipe.positions { encoding.with_positions(tables) } else { encoding }
    }

    pub fn run(
        &self,
        setting: &Setting,
        checkpoint: impl Fn(&str) -> PathBuf + Sync,
    ) -> Result<Outcome<'_>, TrainError> {
        let Setting { tables, labels, device, .. } = *setting;
        let parts = |encoding: &Encoding| {
            Parts::new(tables, labels, &self.split, encoding, setting.experiment.seed())
        };
        let plain = parts(&self.encoding)?;
        let blind = plain.blind()?;
        let train = |place: usize| {
            let recipe = &self.recipes[place];
            let encoding = self.encoding_for(recipe, tables);
            let own = recipe.positions.then(|| parts(&encoding)).transpose()?;
            let Parts { training, validation, test } =
                own.as_ref().unwrap_or(if recipe.is_baseline { &blind } else { &plain });
            let trainer = recipe
                .training
                .applied_to(setting.trainer.clone())
                .with_checkpoint(checkpoint(&recipe.name));
            let trained = trainer.fit(
                recipe.build(&encoding, setting.experiment.seed(), device)?,
                training,
                validation,
            )?;
            let [validation, test] =
                [validation, test].map(|examples| tally(&trained.model, batches(examples, 32)));
            Ok(Winner { recipe, encoding, trained, validation: validation?, test: test? })
        };
        let all = each_run::<_, TrainError>(self.recipes.len(), self.is_small(setting), train)?;
        let (baselines, models) = all.into_iter().map(Arc::new).partition(|x| x.recipe.is_baseline);
        let (model, baseline) = (best(models), best(baselines));
        let edges_mislead =
            baseline.beats(&model, Criterion::Metric) && baseline.beats(&model, Criterion::Loss);
        let model = if edges_mislead && self.admits_baseline { baseline.clone() } else { model };
        Ok(Outcome { model, baseline, edges_mislead })
    }

    /// Whether this is the text of a config that a run on this fold may have written.
    pub fn wrote(&self, config: &[u8]) -> bool {
        self.recipes.iter().any(|recipe| recipe.config().to_toml().as_bytes() == config)
    }
}

impl Winner<'_> {
    fn beats(&self, other: &Self, criterion: Criterion) -> bool {
        let scores = self.trained.best().validation.zip(other.trained.best().validation);
        scores.is_some_and(|(own, other)| criterion.prefers(&own, &other))
    }
}

fn best(candidates: Vec<Arc<Winner>>) -> Arc<Winner> {
    let criterion = candidates[0].recipe.training.criterion.unwrap_or_default();
    let best = candidates
        .into_iter()
        .reduce(|best, next| if next.beats(&best, criterion) { next } else { best });
    best.expect("each fold has a model and a baseline")
}
