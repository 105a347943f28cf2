//! Named things with feature vectors.

use std::collections::{BTreeSet, HashMap};

use crate::RelationError;

/// Entities, each with a name, a vector of features and perhaps a category. Pairs refer to them by
/// their places here.
#[derive(Debug, Clone, Default)]
pub struct Entities {
    features: Vec<String>,
    members: Vec<Entity>,
    places: HashMap<String, usize>,
}

#[derive(Debug, Clone)]
struct Entity {
    name: String,
    vector: Vec<f64>,
    category: Option<String>,
}

impl Entities {
    /// No entities yet, with features of these names.
    pub fn new(features: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { features: features.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Entities from their names and vectors. The features are named 1, 2 and so on.
    pub fn from_vectors(
        vectors: impl IntoIterator<Item = (impl Into<String>, impl Into<Vec<f64>>)>,
    ) -> Result<Self, RelationError> {
        let vectors: Vec<(String, Vec<f64>)> =
            vectors.into_iter().map(|(name, vector)| (name.into(), vector.into())).collect();
        let width = vectors.first().map_or(0, |(_, vector)| vector.len());
        let mut entities = Self::new((1..=width).map(|number| number.to_string()));
        vectors.into_iter().try_for_each(|(name, vector)| entities.add(name, vector).map(drop))?;
        Ok(entities)
    }

    /// Adds an entity, and returns its place. A name may come again only with the same vector.
    pub fn add(
        &mut self,
        name: impl Into<String>,
        vector: Vec<f64>,
    ) -> Result<usize, RelationError> {
        let name = name.into();
        let cause = match self.find(&name) {
            _ if vector.len() != self.features.len() => {
                format!("has {} features instead of {}", vector.len(), self.features.len())
            }
            _ if !vector.iter().all(|&x| (x as f32).is_finite()) => {
                "has a feature that is NaN, infinite or too large for a 32-bit float".into()
            }
            Some(place) if self.vector(place) == vector => return Ok(place),
            Some(_) => "occurs twice, with different features".into(),
            None => {
                self.places.insert(name.clone(), self.members.len());
                self.members.push(Entity { name, vector, category: None });
                return Ok(self.members.len() - 1);
            }
        };
        Err(RelationError::BadEntity { name, cause })
    }

    /// Puts an entity in a category.
    pub fn set_category(&mut self, place: usize, category: impl Into<String>) {
        self.members[place].category = Some(category.into());
    }

    /// The number of entities.
    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// The names of the features.
    pub fn features(&self) -> &[String] {
        &self.features
    }

    /// The place of the entity with this name.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.places.get(name).copied()
    }

    /// The name of the entity at a place.
    pub fn name(&self, place: usize) -> &str {
        &self.members[place].name
    }

    /// Its features.
    pub fn vector(&self, place: usize) -> &[f64] {
        &self.members[place].vector
    }

    /// Its category.
    pub fn category(&self, place: usize) -> Option<&str> {
        self.members[place].category.as_deref()
    }

    /// The places of entities that must all be here.
    pub(crate) fn places_of<'a>(
        &self,
        names: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<Vec<usize>, RelationError> {
        let missing: BTreeSet<_> = names.clone().filter(|name| self.find(name).is_none()).collect();
        match missing.first() {
            None => Ok(names.filter_map(|name| self.find(name)).collect()),
            Some(&name) if self.features.is_empty() => {
                Err(RelationError::UnknownEntity(name.into()))
            }
            Some(_) => {
                Err(RelationError::NoFeatures(missing.into_iter().map(String::from).collect()))
            }
        }
    }

    pub(crate) fn needed_category(&self, place: usize) -> Result<&str, RelationError> {
        self.category(place).ok_or_else(|| RelationError::NoCategory(self.name(place).into()))
    }

    /// The categories of these entities, in alphabetical order. Each needs one.
    pub(crate) fn categories(&self, among: &[usize]) -> Result<BTreeSet<&str>, RelationError> {
        among.iter().map(|&place| self.needed_category(place)).collect()
    }

    pub(crate) fn all(&self) -> Vec<usize> {
        (0..self.count()).collect()
    }

    pub(crate) fn in_category(&self, category: &str, among: &[usize]) -> Vec<usize> {
        among.iter().copied().filter(|&place| self.category(place) == Some(category)).collect()
    }

    /// The entities at these places, which must differ.
    pub(crate) fn subset(&self, places: &[usize]) -> Self {
        let members: Vec<_> = places.iter().map(|&place| self.members[place].clone()).collect();
        let places = members.iter().map(|member| member.name.clone()).zip(0..).collect();
        Self { features: self.features.clone(), members, places }
    }
}
