//! What a user knows of some relations: ratings, or example pairs.

use std::collections::{BTreeSet, HashMap};

use crate::error::require;
use crate::lesson::Continuum;
use crate::{Entities, Judgement, Lesson, NamedPair, Pair, RelationError};

/// The ratings of named entities on one scale. Its relation is "is rated above".
#[derive(Debug, Clone)]
pub struct Scale {
    /// The name of the relation.
    pub name: String,
    /// Each entity's name and rating.
    pub ratings: Vec<(String, f64)>,
}

impl Scale {
    /// A scale from its name and its ratings.
    pub fn new(name: &str, ratings: impl IntoIterator<Item = (impl Into<String>, f64)>) -> Self {
        let ratings = ratings.into_iter().map(|(entity, x)| (entity.into(), x)).collect();
        Self { name: name.into(), ratings }
    }

    /// The relation "is rated below", under another name.
    pub fn opposite(&self, name: &str) -> Self {
        Self::new(name, self.ratings.iter().map(|(entity, x)| (entity, -x)))
    }
}

/// Entities, and what is known of one or more relations between them.
#[derive(Debug, Clone)]
pub struct Evidence {
    /// All of it. With ratings, it has no pairs yet.
    pub(crate) whole: Lesson,
    /// For each relation and each entity. There are none with example pairs.
    pub(crate) ratings: Vec<Vec<Option<f64>>>,
    without_features: BTreeSet<String>,
}

impl Evidence {
    /// One comparative relation for each scale. Entities without features are left out, and named
    /// by [`without_features`](Self::without_features).
    pub fn from_ratings(entities: Entities, scales: &[Scale]) -> Result<Self, RelationError> {
        let mut evidence = Self::empty(entities, true);
        for scale in scales {
            require(
                !evidence.relations().contains(&scale.name),
                &format!("the scale `{}` is given twice", scale.name),
            )?;
            let mut ratings = vec![None; evidence.entities().count()];
            for (name, rating) in &scale.ratings {
                let Some(place) = evidence.find(name) else { continue };
                if !rating.is_finite()
                    || ratings[place].replace(*rating).is_some_and(|x| x != *rating)
                {
                    let cause = format!("needs exactly one finite rating of {}", scale.name);
                    return Err(RelationError::BadEntity { name: name.clone(), cause });
                }
            }
            evidence.whole.relations.push(scale.name.clone());
            evidence.whole.continua.push(Continuum::Rated(ratings.clone()));
            evidence.ratings.push(ratings);
        }
        let usable = evidence.ratings.iter().any(|scale| scale.iter().flatten().count() > 1);
        evidence.checked(usable)
    }

    /// Example pairs. If all hold, they are taken for [comparisons](Self::from_comparisons). If a
    /// tenth or more are false, they are [labelled](Self::from_labelled). Between those, it is an error.
    pub fn from_pairs(entities: Entities, pairs: &[NamedPair]) -> Result<Self, RelationError> {
        match pairs.iter().filter(|pair| !pair.holds).count() {
            0 => Self::from_comparisons(entities, pairs),
            few if 10 * few < pairs.len() => {
                Err(RelationError::UnclearKind { few, all: pairs.len() })
            }
            _ => Self::from_labelled(entities, pairs),
        }
    }

    /// Pairs of which exactly one order holds, as for "larger". A false pair means that its reverse holds.
    pub fn from_comparisons(
        entities: Entities,
        pairs: &[NamedPair],
    ) -> Result<Self, RelationError> {
        let mut evidence = Self::empty(entities, true);
        let true_order = |x: Judgement| if x.holds { x } else { x.pair.reversed().into() };
        evidence.whole.judgements = evidence.resolve(pairs).into_iter().map(true_order).collect();
        if let Some(pair) = pairs.iter().find(|pair| pair.first == pair.second) {
            let cause = "is compared with itself".into();
            return Err(RelationError::BadEntity { name: pair.first.clone(), cause });
        }
        let mut counts = HashMap::<Pair, usize>::new();
        evidence.whole.judgements.iter().for_each(|x| *counts.entry(x.pair).or_default() += 1);
        // People contradict each other, but are not evenly split about most pairs.
        let both = counts
            .iter()
            .filter(|(pair, count)| counts.get(&pair.reversed()) == Some(count))
            .count();
        if 2 * both > counts.len() {
            return Err(RelationError::NotComparative { both, all: counts.len() });
        }
        evidence.checked(!counts.is_empty())
    }

    /// True and false examples of any relations. A pair says nothing about its reverse.
    pub fn from_labelled(entities: Entities, pairs: &[NamedPair]) -> Result<Self, RelationError> {
        let mut evidence = Self::empty(entities, false);
        evidence.whole.judgements = evidence.resolve(pairs);
        let usable = !evidence.whole.judgements.is_empty();
        let both =
            [true, false].map(|holds| evidence.whole.judgements.iter().any(|x| x.holds == holds));
        let rule = "a relation that is no comparison needs true and false examples; give true ones alone as triples";
        require(!usable || both == [true; 2], rule)?;
        evidence.checked(usable)
    }

    /// Gives BART the entities at the high and the low end of some continua, in place of the
    /// extremes of the ratings.
    pub fn with_predicates(mut self, continua: &[[Vec<String>; 2]]) -> Self {
        let mut listed = |ends: &[Vec<String>; 2]| {
            Continuum::Listed(
                ends.each_ref().map(|end| end.iter().filter_map(|x| self.find(x)).collect()),
            )
        };
        self.whole.continua = continua.iter().map(&mut listed).collect();
        self
    }

    /// The entities that have features.
    pub fn entities(&self) -> &Entities {
        &self.whole.entities
    }

    /// The names of the relations.
    pub fn relations(&self) -> &[String] {
        &self.whole.relations
    }

    /// An entity's rating on the scale of a relation.
    pub fn rating(&self, relation: usize, entity: usize) -> Option<f64> {
        self.ratings.get(relation)?[entity]
    }

    /// The names that were left out because they have no features, in alphabetical order.
    pub fn without_features(&self) -> Vec<String> {
        self.without_features.iter().cloned().collect()
    }

    pub(crate) fn empty(entities: Entities, comparative: bool) -> Self {
        let (relations, judgements, continua) = Default::default();
        let whole = Lesson {
            studied: entities.count(),
            entities,
            relations,
            judgements,
            comparative,
            continua,
            seed: 0,
        };
        Self { whole, ratings: Vec::new(), without_features: BTreeSet::new() }
    }

    /// The pairs whose entities have features. New relations are added.
    pub(crate) fn resolve(&mut self, pairs: &[NamedPair]) -> Vec<Judgement> {
        let mut relations: HashMap<String, usize> =
            self.relations().iter().cloned().zip(0..).collect();
        let resolved = pairs.iter().filter_map(|named| {
            let [first, second] = named.names().map(|name| self.find(name));
            let ((first, second), name) =
                (first.zip(second)?, named.relation.as_deref().unwrap_or("relation"));
            let relation = *relations.entry(name.into()).or_insert_with(|| {
                self.whole.relations.push(name.into());
                self.whole.relations.len() - 1
            });
            Some(Judgement { pair: Pair { first, second, relation }, holds: named.holds })
        });
        resolved.collect()
    }

    /// The entities that are rated or occur in a pair.
    pub(crate) fn mentioned(&self) -> Vec<usize> {
        let paired = self.whole.judgements.iter().flat_map(|x| x.pair.ends());
        let rated =
            self.ratings.iter().flat_map(|scale| (0..scale.len()).filter(|&k| scale[k].is_some()));
        paired.chain(rated).collect::<BTreeSet<_>>().into_iter().collect()
    }

    fn find(&mut self, name: &str) -> Option<usize> {
        let place = self.entities().find(name);
        self.without_features.extend(place.is_none().then(|| name.to_owned()));
        place
    }

    pub(crate) fn checked(self, usable: bool) -> Result<Self, RelationError> {
        if !usable && !self.without_features.is_empty() {
            return Err(RelationError::NoFeatures(self.without_features()));
        }
        require(usable, "there is no pair of entities to learn from")?;
        Ok(self)
    }
}
