//! BART on second-order features (Chen, Lu and Holyoak's cross-category model).

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::clusters::clusters;
use super::{Bart, BartConfig, Cluster, Regression, Weights};
use crate::candidates::Kind;
use crate::model::by_relation;
use crate::{Entities, Judgement, Lesson, Pair, RelationError, RelationModel};

/// Each category learns its own weights, which fall into three [`Cluster`]s. An entity's weighted
/// sum over each cluster is a second-order feature, and a second BART learns from those.
///
/// With `positives_only`, as published, the second level learns from the cross-category pairs
/// alone. Otherwise it learns from all pairs, and also reads each entity's category, so that one
/// category can be larger than another on the whole.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Hierarchical {
    categories: BTreeMap<String, FirstLevel>,
    reads_categories: bool,
    /// For each relation.
    second_level: Vec<Weights>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct FirstLevel {
    bart: Bart,
    /// For each relation and feature.
    clusters: Vec<Vec<Cluster>>,
}

impl Hierarchical {
    /// A category's own model, and the cluster of each of its features in a relation.
    pub fn first_level(&self, category: &str, relation: usize) -> Option<(&Bart, &[Cluster])> {
        self.categories.get(category).map(|level| (&level.bart, &level.clusters[relation][..]))
    }

    /// Learns the second level anew, from these pairs of the lesson's entities.
    pub fn with_second_level(
        mut self,
        config: &BartConfig,
        lesson: &Lesson,
        judgements: &[Judgement],
    ) -> Result<Self, RelationError> {
        let fit = |relation| {
            let own: Vec<_> =
                judgements.iter().copied().filter(|x| x.pair.relation == relation).collect();
            let prior = Regression::new(vec![0.0; 2 * self.width()]);
            config
                .fit(prior, (&own, lesson.comparative), |pairs| self.rows(&lesson.entities, pairs))
        };
        self.second_level = (0..lesson.relations.len()).map(fit).collect::<Result<_, _>>()?;
        Ok(self)
    }

    /// The number of second-order features of one role.
    fn width(&self) -> usize {
        Cluster::ALL.len() + if self.reads_categories { self.categories.len() } else { 0 }
    }

    fn rows(&self, entities: &Entities, pairs: &[Pair]) -> Result<Vec<Vec<f64>>, RelationError> {
        /// Categories may differ by several times the spread within one.
        const CATEGORY_SCALE: f64 = 10.0;
        let row = |pair: &Pair| {
            let mut row = vec![0.0; 2 * self.width()];
            for (role, (entity, sums)) in
                pair.ends().into_iter().zip(row.chunks_mut(self.width())).enumerate()
            {
                let category = entities.needed_category(entity)?;
                let found =
                    self.categories.iter().enumerate().find(|(_, (name, _))| *name == category);
                let (place, (_, level)) =
                    found.ok_or_else(|| RelationError::NoCategory(entities.name(entity).into()))?;
                let features = level.bart.preparation.row(entities, entity)?;
                let weights = &level.bart.weights(pair.relation).mean()[role * features.len()..];
                for ((feature, weight), &cluster) in
                    features.iter().zip(weights).zip(&level.clusters[pair.relation])
                {
                    sums[cluster as usize] += feature * weight;
                }
                if self.reads_categories {
                    sums[Cluster::ALL.len() + place] = CATEGORY_SCALE;
                }
            }
            Ok(row)
        };
        pairs.iter().map(row).collect()
    }
}

impl RelationModel for Hierarchical {
    type Config = BartConfig;

    fn learn(config: &BartConfig, lesson: &Lesson) -> Result<Self, RelationError> {
        lesson.require_features_and_negatives()?;
        let (entities, all) = (&lesson.entities, lesson.entities.all());
        let first_level = |category: &str| {
            let bart = Bart::fit(config, &lesson.among(&entities.in_category(category, &all)))?;
            let clusters = bart.relations.iter().map(|weights| clusters(weights.mean())).collect();
            Ok((category.to_owned(), FirstLevel { bart, clusters }))
        };
        let categories = entities.categories(&all)?.into_iter().map(first_level);
        let categories = categories.collect::<Result<_, RelationError>>()?;
        let mut judgements = lesson.judgements.clone();
        judgements.retain(|x| !config.positives_only || Kind::of(entities, x.pair) == Kind::Across);
        let model =
            Self { categories, reads_categories: !config.positives_only, second_level: Vec::new() };
        model.with_second_level(config, lesson, &judgements)
    }

    fn probabilities(
        &self,
        entities: &Entities,
        pairs: &[Pair],
    ) -> Result<Vec<f64>, RelationError> {
        by_relation(&self.second_level, pairs, |weights, pairs| {
            Ok(weights.probabilities(&self.rows(entities, pairs)?))
        })
    }
}
