//! Two entities in a relation, by place or by name.

use std::fmt;

/// Whether `first` stands in a relation to `second`, such as "is larger than". The entities are
/// places in some [`Entities`](crate::Entities).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pair {
    /// The entity in the first role.
    pub first: usize,
    /// The entity in the second role.
    pub second: usize,
    /// The place of the relation among those that are learned together.
    pub relation: usize,
}

impl Pair {
    /// A pair in the first relation, or the only one.
    pub fn new(first: usize, second: usize) -> Self {
        Self { first, second, relation: 0 }
    }

    /// The same with the roles exchanged.
    pub fn reversed(self) -> Self {
        Self { first: self.second, second: self.first, ..self }
    }

    /// The same for both orders.
    pub(crate) fn unordered(self) -> Self {
        if self.first <= self.second { self } else { self.reversed() }
    }

    pub(crate) fn ends(self) -> [usize; 2] {
        [self.first, self.second]
    }

    /// The pair in a subset of the entities, if both are in it.
    pub(crate) fn renumbered(self, new_places: &[Option<usize>]) -> Option<Self> {
        Some(Self { first: new_places[self.first]?, second: new_places[self.second]?, ..self })
    }
}

/// For each of `count` entities, its place in `subset`.
pub(crate) fn places_in(subset: &[usize], count: usize) -> Vec<Option<usize>> {
    let mut places = vec![None; count];
    subset.iter().enumerate().for_each(|(new, &old)| places[old] = Some(new));
    places
}

/// The entities that occur in some pairs, and the pairs with places among those alone.
pub(crate) fn compacted(pairs: &[Pair]) -> (Vec<usize>, Vec<Pair>) {
    let mut used: Vec<usize> = pairs.iter().flat_map(|pair| pair.ends()).collect();
    used.sort_unstable();
    used.dedup();
    let places = places_in(&used, used.last().map_or(0, |last| last + 1));
    (used, pairs.iter().filter_map(|pair| pair.renumbered(&places)).collect())
}

/// A pair, and whether its relation holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Judgement {
    /// What is judged.
    pub pair: Pair,
    /// The truth.
    pub holds: bool,
}

impl From<Pair> for Judgement {
    fn from(pair: Pair) -> Self {
        Self { pair, holds: true }
    }
}

/// A pair by its names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NamedPair {
    /// The entity in the first role.
    pub first: String,
    /// The entity in the second role.
    pub second: String,
    /// It can be left out where there is only one.
    pub relation: Option<String>,
    /// Whether the relation holds. In a question it means nothing.
    pub holds: bool,
}

impl NamedPair {
    /// A pair that holds, and names no relation.
    pub fn new(first: impl Into<String>, second: impl Into<String>) -> Self {
        Self { first: first.into(), second: second.into(), relation: None, holds: true }
    }

    /// Names the relation.
    pub fn with_relation(self, relation: impl Into<String>) -> Self {
        Self { relation: Some(relation.into()), ..self }
    }

    /// States whether the relation holds.
    pub fn with_holds(self, holds: bool) -> Self {
        Self { holds, ..self }
    }

    pub(crate) fn names(&self) -> [&str; 2] {
        [&self.first, &self.second]
    }
}

impl fmt::Display for NamedPair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}({}, {})", self.relation.as_deref().unwrap_or(""), self.first, self.second)
    }
}
