//! Relations as graph networks over pairs.

mod comparisons;
mod network;
mod questions;
mod recipe;
mod standings;

use std::collections::BTreeMap;

use burn::Tensor;
use burn::tensor::{Device, TensorData};
use graphnets_blocks::{GraphNetwork, Init, ModelError};
use graphnets_data::Generator;
use graphnets_ops::{insist_on_fit, read_back, within_limits};
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::lesson::{pairs_of, renumbered};
use crate::model::{by_relation, each_run, sigmoid};
use crate::pair::compacted;
use crate::preparation::Preparation;
use crate::{Centring, Entities, Lesson, Pair, RelationError, RelationModel};
use comparisons::Comparisons;
pub(crate) use network::Network;
use network::{Design, Scorer};
use questions::{Exercises, Subjects};
use recipe::Recipe;

/// The factor that gives prepared vectors a typical length of 8, however many features they have.
fn feature_scale(features: usize) -> f64 {
    8.0 / (features as f64).sqrt()
}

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
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct GraphModel {
    design: Design,
    identity: Identity,
    /// For each relation, or none if the features alone decide.
    comparisons: Vec<Comparisons>,
    /// With few comparisons: for each relation, how much its accuracy on them overstates that on new entities.
    optimisms: Vec<f64>,
    members: usize,
    /// An ensemble, whose logits are averaged.
    #[serde(skip)]
    pub(crate) networks: Vec<Network>,
}

/// How the network tells entities apart.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Identity {
    Features(Preparation),
    /// The row of each entity's learned vector.
    Names(BTreeMap<String, usize>),
}

impl GraphModel {
    /// Infers from these comparisons in place of the lesson's, without training again. Each pair
    /// must hold.
    pub fn with_comparisons(
        mut self,
        entities: &Entities,
        known: &[Pair],
    ) -> Result<Self, RelationError> {
        require(self.design.scorer == Scorer::Comparison, "only comparisons are transitive")?;
        let of_relation = |relation| {
            let pairs: Vec<_> =
                known.iter().copied().filter(|pair| pair.relation == relation).collect();
            Comparisons::new(
                entities,
                &pairs,
                &self.logits(entities, &pairs)?,
                self.optimisms.get(relation).copied(),
            )
        };
        self.comparisons =
            (0..self.design.relations).map(of_relation).collect::<Result<_, RelationError>>()?;
        Ok(self)
    }

    /// An ensemble of the right shape, for saved weights to go into.
    pub(crate) fn untrained(&self, device: &Device) -> Result<Vec<Network>, ModelError> {
        (0..self.members).map(|_| self.design.init(&mut Init::new(0, device))).collect()
    }

    /// The networks' logits, before the known comparisons correct them.
    fn logits(&self, entities: &Entities, pairs: &[Pair]) -> Result<Vec<f64>, RelationError> {
        const AT_ONCE: usize = 8192;
        let device = burn::module::Module::devices(&self.networks).swap_remove(0);
        let mut logits = vec![0.0; pairs.len()];
        for (pairs, logits) in pairs.chunks(AT_ONCE).zip(logits.chunks_mut(AT_ONCE)) {
            let (subjects, pairs) =
                self.identity.subjects(entities, pairs, self.design.relations, &device)?;
            let questions = subjects.questions(&pairs)?;
            for network in &self.networks {
                let answers = within_limits(|| network.forward(&questions))
                    .map_err(ModelError::from)??
                    .edges()?;
                let answers: Vec<f64> = read_back(answers).map_err(ModelError::from)?;
                let yes = answers.into_iter().skip(1).step_by(2);
                logits.iter_mut().zip(yes).for_each(|(sum, x)| *sum += x / self.members as f64);
            }
        }
        Ok(logits)
    }
}

impl Identity {
    /// The entities of some pairs as the network reads them, and the pairs with places among those.
    fn subjects(
        &self,
        entities: &Entities,
        pairs: &[Pair],
        relations: usize,
        device: &Device,
    ) -> Result<(Subjects, Vec<Pair>), RelationError> {
        let (used, pairs) = compacted(pairs);
        let subjects =
            |count, features| Subjects { count, features, relations, device: device.clone() };
        match self {
            Self::Features(preparation) => {
                let shape = [used.len(), preparation.kept.len()];
                within_limits(|| insist_on_fit(device, &shape)).map_err(ModelError::from)?;
                let scale = feature_scale(shape[1]);
                let values = preparation
                    .rows(entities, &used)?
                    .iter()
                    .flatten()
                    .map(|x| (x * scale) as f32)
                    .collect();
                Ok((
                    subjects(
                        used.len(),
                        Some(Tensor::from_data(TensorData::new(values, shape), device)),
                    ),
                    pairs,
                ))
            }
            Self::Names(rows) => {
                let names = used.iter().map(|&entity| entities.name(entity));
                let row = |name: &str| {
                    rows.get(name)
                        .map(|&row| Some(row))
                        .ok_or_else(|| RelationError::UnknownEntity(name.into()))
                };
                let places = names.map(row).collect::<Result<Vec<_>, _>>()?;
                Ok((
                    subjects(rows.len(), None),
                    pairs.iter().filter_map(|pair| pair.renumbered(&places)).collect(),
                ))
            }
        }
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
        let identity = match entities.features().len() {
            0 => {
                let names =
                    (0..entities.count()).map(|entity| (entities.name(entity).to_owned(), entity));
                Identity::Names(names.collect())
            }
            count => Identity::Features(Preparation::fit(entities, &Centring::Standard, count)?),
        };
        let (device, relations, known) =
            (config.device.clone().inner(), lesson.relations.len(), pairs_of(&lesson.judgements));
        let (subjects, pairs) = identity.subjects(entities, &known, relations, &device)?;
        let judgements = renumbered(&lesson.judgements, pairs);
        let Recipe { design, members, guesses, trainer, optimisms } =
            Recipe::new(config, lesson, &identity, subjects.count)?;
        let networks = each_run(members, Self::runs_side_by_side(config), |member| {
            let seed = Generator::seed_from_u64(lesson.seed ^ member as u64).random();
            let network = within_limits(|| design.init(&mut Init::new(seed, &device)))
                .map_err(ModelError::from)??;
            let exercises = Exercises::new(&subjects, &judgements, guesses, seed);
            Ok(trainer.clone().with_seed(seed).fit(network, &exercises, &[])?.model)
        })?;
        let model =
            Self { design, identity, comparisons: Vec::new(), optimisms, members, networks };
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
        let logits = match &self.comparisons[..] {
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
