//! A model that answers by names, and its file.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;

use burn::tensor::Device;
use graphnets_train::{DescribedWeights, save_described};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::any_model::AnyModel;
use crate::error::require;
use crate::graph::Description;
use crate::{
    Entities, GraphModel, Lesson, ModelConfig, NamedPair, Pair, RelationError, RelationModel,
};

const KIND: &str = "relations";

/// Any of our models, with the names of its relations and features. It can be saved.
#[derive(Debug, Clone)]
pub struct Judge {
    names: Names,
    model: AnyModel,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Names {
    relations: Vec<String>,
    features: Vec<String>,
    /// Those of the training entities, since they often come with the ratings.
    categories: BTreeMap<String, String>,
}

/// What a file holds beside its tensors.
#[derive(Serialize, Deserialize)]
struct Stored {
    names: Names,
    model: AnyModel<Description>,
}

impl Judge {
    /// Reads a saved model. Only a graph model uses the device.
    pub fn load(path: impl AsRef<Path>, device: &Device) -> Result<Self, RelationError> {
        let (Stored { names, model }, weights) = DescribedWeights::open(path.as_ref(), KIND)?;
        let model = model.map_graph(|description| {
            Ok(GraphModel { networks: weights.fill(description.untrained(device)?)?, description })
        })?;
        Ok(Self { names, model })
    }

    /// Writes the model. The file appears whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), RelationError> {
        let (Self { names, model }, mut networks) = (self.clone(), Vec::new());
        let model = model.map_graph(|graph| {
            networks = graph.networks;
            Ok(graph.description)
        })?;
        Ok(save_described(&networks, KIND, &Stored { names, model }, path)?)
    }

    /// Refuses a path that holds something else, such as one of the inputs.
    pub(crate) fn check_replaceable(path: &Path) -> Result<(), RelationError> {
        let taken = path.metadata().is_ok_and(|file| file.len() > 0)
            && DescribedWeights::open::<IgnoredAny>(path, KIND).is_err();
        require(
            !taken,
            &format!(
                "{} is not a model of relations, so saving will not replace it",
                path.display()
            ),
        )
    }

    /// The names of the relations.
    pub fn relations(&self) -> &[String] {
        &self.names.relations
    }

    /// The names of the features. There are none if it learned from triples alone.
    pub fn features(&self) -> &[String] {
        &self.names.features
    }

    /// For each question, the probability that its relation holds. `entities` needs the features
    /// that the model learned from, by name and in any order, for the entities that are asked about.
    pub fn ask(
        &self,
        entities: &Entities,
        questions: &[NamedPair],
    ) -> Result<Vec<f64>, RelationError> {
        let asked = self.asked_about(entities, questions)?;
        let pair = |question: &NamedPair| {
            let relation = match (&question.relation, self.names.relations.len()) {
                (None, 1) => Some(0),
                (name, _) => {
                    self.names.relations.iter().position(|known| Some(known) == name.as_ref())
                }
            };
            let [first, second] =
                question.names().map(|name| asked.find(name).expect("all were added"));
            Ok(Pair {
                first,
                second,
                relation: relation
                    .ok_or_else(|| RelationError::UnknownRelation(self.names.relations.clone()))?,
            })
        };
        self.probabilities(
            &asked,
            &questions.iter().map(pair).collect::<Result<Vec<_>, RelationError>>()?,
        )
    }

    /// The entities of the questions, with their features in the model's order.
    fn asked_about(
        &self,
        entities: &Entities,
        questions: &[NamedPair],
    ) -> Result<Entities, RelationError> {
        let names: BTreeSet<&str> = questions.iter().flat_map(NamedPair::names).collect();
        if self.names.features.is_empty() {
            return Entities::from_vectors(names.into_iter().map(|name| (name, [])));
        }
        let places = entities.places_of(names.iter().copied())?;
        let columns: HashMap<_, usize> = entities.features().iter().zip(0..).collect();
        let column = |name| {
            columns
                .get(name)
                .ok_or_else(|| RelationError::OtherFeatures(format!("`{name}` is missing")))
        };
        let columns = self.names.features.iter().map(column).collect::<Result<Vec<_>, _>>()?;
        // Vectors have only numbers as names, so a longer one would pass for the same features.
        if self.names.features[0] == "1"
            && entities.features().contains(&(self.names.features.len() + 1).to_string())
        {
            let cause = format!(
                "there are {} instead of {}",
                entities.features().len(),
                self.names.features.len()
            );
            return Err(RelationError::OtherFeatures(cause));
        }
        let mut asked = Entities::new(&self.names.features);
        for (name, old) in names.into_iter().zip(places) {
            let new = asked
                .add(name, columns.iter().map(|&&column| entities.vector(old)[column]).collect())?;
            if let Some(category) =
                self.names.categories.get(name).map(String::as_str).or(entities.category(old))
            {
                asked.set_category(new, category);
            }
        }
        Ok(asked)
    }
}

impl RelationModel for Judge {
    type Config = ModelConfig;

    fn learn(config: &ModelConfig, lesson: &Lesson) -> Result<Self, RelationError> {
        let entities = &lesson.entities;
        let category =
            |entity| Some((entities.name(entity).into(), entities.category(entity)?.into()));
        let names = Names {
            relations: lesson.relations.clone(),
            features: entities.features().to_vec(),
            categories: (0..entities.count()).filter_map(category).collect(),
        };
        Ok(Self { names, model: AnyModel::learn(config, lesson)? })
    }

    fn probabilities(
        &self,
        entities: &Entities,
        pairs: &[Pair],
    ) -> Result<Vec<f64>, RelationError> {
        self.model.probabilities(entities, pairs)
    }

    fn runs_side_by_side(config: &ModelConfig) -> bool {
        AnyModel::runs_side_by_side(config)
    }
}
