//! Relations as graph networks over pairs.

mod comparisons;
mod identity;
mod network;
mod questions;
mod recipe;
mod standings;

use burn::module::Module;
use burn::tensor::Device;
use graphnets_blocks::{GraphNetwork, Init};
use graphnets_data::Generator;
use graphnets_ops::{read_back, within_limits};
use graphnets_train::each_run;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::lesson::{pairs_of, renumbered};
use crate::model::{by_relation, sigmoid};
use crate::{Entities, Lesson, Pair, RelationError, RelationModel};
use comparisons::Comparisons;
use identity::Identity;
use network::{Design, Network, Scorer};
use questions::Exercises;
use recipe::Recipe;

/// The settings of a [`GraphModel`]. Its size and its training follow from the lesson.
#[derive(Debug, Clone)]
pub struct GraphConfig {
    /// Where the network trains and runs.
    pub device: Device,
    /// Whether comparisons are also inferred from the known ones, through the graph of them all.
    pub transitive: bool,
    /// Overrides the number of passes over the pairs.
    pub epochs: Option<usize>,
    /// Scores a pair as DistMult does (Yang et al. 2015), in place of the pair graph. That is a
    /// baseline, which cannot tell the two orders of a pair apart.
    pub distmult: bool,
}

impl Default for GraphConfig {
    fn default() -> Self {
        Self { device: Device::flex(), transitive: true, epochs: None, distmult: false }
    }
}

/// Each pair is a graph: two nodes, an edge each way, and the relation in the global.
///
/// One model learns all relations of a lesson. For comparisons, p(a, b) + p(b, a) = 1 whatever the
/// weights. Entities without features get learned vectors.
#[derive(Debug, Clone)]
pub struct GraphModel {
    pub(crate) description: Description,
    /// An ensemble, whose logits are averaged.
    pub(crate) networks: Vec<Network>,
}

/// All of a model but its weights.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Description {
    design: Design,
    identity: Identity,
    /// For each relation, or none if the features alone decide.
    comparisons: Vec<Comparisons>,
    /// With few comparisons: for each relation, how much its accuracy on them overstates that on new entities.
    optimisms: Vec<f64>,
    members: usize,
}

impl Description {
    /// An ensemble of the right shape, for saved weights to go into.
    pub fn untrained(&self, device: &Device) -> Result<Vec<Network>, RelationError> {
        (0..self.members).map(|_| self.design.build(0, device)).collect()
    }
}

impl Design {
    fn build(&self, seed: u64, device: &Device) -> Result<Network, RelationError> {
        Ok(within_limits(|| self.init(&mut Init::new(seed, device)))??)
    }
}

impl GraphModel {
    /// Infers from these comparisons in place of the lesson's, without training again. Each pair
    /// must hold.
    pub fn with_comparisons(
        mut self,
        entities: &Entities,
        known: &[Pair],
    ) -> Result<Self, RelationError> {
        require(
            self.description.design.scorer == Scorer::Comparison,
            "only comparisons are transitive",
        )?;
        let of_relation = |relation| {
            let pairs: Vec<_> =
                known.iter().copied().filter(|pair| pair.relation == relation).collect();
            Comparisons::new(
                entities,
                &pairs,
                &self.logits(entities, &pairs)?,
                self.description.optimisms.get(relation).copied(),
            )
        };
        self.description.comparisons = (0..self.description.design.relations)
            .map(of_relation)
            .collect::<Result<_, RelationError>>()?;
        Ok(self)
    }

    /// The networks' logits, before the known comparisons correct them.
    fn logits(&self, entities: &Entities, pairs: &[Pair]) -> Result<Vec<f64>, RelationError> {
        const AT_ONCE: usize = 8192;
        let device = self.networks.devices().swap_remove(0);
        let mut logits = vec![0.0; pairs.len()];
        for (pairs, logits) in pairs.chunks(AT_ONCE).zip(logits.chunks_mut(AT_ONCE)) {
            let (subjects, pairs) = self.description.identity.subjects(
                entities,
                pairs,
                self.description.design.relations,
                &device,
            )?;
            let questions = subjects.questions(&pairs)?;
            for network in &self.networks {
                let answers = within_limits(|| network.forward(&questions))??.edges()?;
                let answers: Vec<f64> = read_back(answers)?;
                let yes = answers.into_iter().skip(1).step_by(2);
                logits
                    .iter_mut()
                    .zip(yes)
                    .for_each(|(sum, x)| *sum += x / self.networks.len() as f64);
            }
        }
        Ok(logits)
    }
}

impl RelationModel for GraphModel {
    type Config = GraphConfig;

    fn learn(config: &GraphConfig, lesson: &Lesson) -> Result<Self, RelationError> {
        let Lesson { entities, comparative, .. } = lesson;
        require(
            !(config.distmult && *comparative),
            "DistMult is symmetric, so it cannot learn a comparison",
        )?;
        require(!lesson.judgements.is_empty(), "training needs 1 pair or more")?;
        let identity = Identity::of(entities)?;
        let (device, relations, known) =
            (config.device.clone().inner(), lesson.relations.len(), pairs_of(&lesson.judgements));
        let (subjects, pairs) = identity.subjects(entities, &known, relations, &device)?;
        let judgements = renumbered(&lesson.judgements, pairs);
        let Recipe { design, members, guesses, trainer, optimisms } =
            Recipe::new(config, lesson, &identity, subjects.count)?;
        let networks =
            each_run::<_, RelationError>(members, Self::runs_side_by_side(config), |member| {
                let seed = Generator::seed_from_u64(lesson.seed ^ member as u64).random();
                let network = design.build(seed, &device)?;
                let exercises = Exercises::new(&subjects, &judgements, guesses, seed);
                Ok(trainer.clone().with_seed(seed).fit(network, &exercises, &[])?.model)
            })?;
        let description =
            Description { design, identity, comparisons: Vec::new(), optimisms, members };
        let model = Self { description, networks };
        if *comparative && config.transitive {
            model.with_comparisons(entities, &known)
        } else {
            Ok(model)
        }
    }

    fn probabilities(
        &self,
        entities: &Entities,
        pairs: &[Pair],
    ) -> Result<Vec<f64>, RelationError> {
        let logits = match &self.description.comparisons[..] {
            [] => self.logits(entities, pairs)?,
            each => by_relation(each, pairs, |known, pairs| {
                Ok(known.corrected(entities, pairs, self.logits(entities, pairs)?))
            })?,
        };
        Ok(logits.into_iter().map(sigmoid).collect())
    }

    fn runs_side_by_side(config: &GraphConfig) -> bool {
        config.device.clone().inner() == Device::flex()
    }
}
