//! All that a model may learn from.

use crate::error::require;
use crate::pair::places_in;
use crate::{Entities, Judgement, Pair, RelationError};

/// How many entities at each end of a scale teach a one-place predicate.
const EXTREMES: usize = 20;

/// The training data of one run. [`Study::draw`](crate::Study::draw) and
/// [`Study::lesson`](crate::Study::lesson) make one.
#[derive(Debug, Clone)]
pub struct Lesson {
    pub(crate) entities: Entities,
    pub(crate) relations: Vec<String>,
    pub(crate) judgements: Vec<Judgement>,
    pub(crate) comparative: bool,
    pub(crate) continua: Vec<Continuum>,
    /// The entities from this place on are only examples of predicates.
    pub(crate) studied: usize,
    pub(crate) seed: u64,
}

/// What is known of a scale such as size, for learning the predicates "large" and "small".
#[derive(Debug, Clone)]
pub(crate) enum Continuum {
    /// A rating for each entity that has one.
    Rated(Vec<Option<f64>>),
    /// The entities at the high end, and those at the low end.
    Listed([Vec<usize>; 2]),
}

impl Continuum {
    /// Up to `most` entities at the high end and as many at the low end, the most extreme first.
    pub fn ends(&self, most: usize) -> [Vec<usize>; 2] {
        match self {
            Self::Listed(ends) => ends.clone(),
            Self::Rated(ratings) => {
                let mut rated: Vec<_> =
                    (0..).zip(ratings).filter_map(|(k, x)| Some((k, (*x)?))).collect();
                rated.sort_by(|a, b| b.1.total_cmp(&a.1));
                let (order, count) = (rated.iter().map(|x| x.0), most.min(rated.len().div_ceil(3)));
                [order.clone().take(count).collect(), order.rev().take(count).collect()]
            }
        }
    }

    pub fn extremes(&self) -> [Vec<usize>; 2] {
        self.ends(EXTREMES)
    }

    fn among(&self, subset: &[usize], places: &[Option<usize>]) -> Self {
        match self {
            Self::Rated(ratings) => Self::Rated(subset.iter().map(|&old| ratings[old]).collect()),
            Self::Listed(ends) => Self::Listed(
                ends.each_ref().map(|end| end.iter().filter_map(|&old| places[old]).collect()),
            ),
        }
    }
}

impl Lesson {
    /// The entities that training may look at. Others are not here at all.
    pub fn entities(&self) -> &Entities {
        &self.entities
    }

    /// The names of the relations.
    pub fn relations(&self) -> &[String] {
        &self.relations
    }

    /// The examples.
    pub fn judgements(&self) -> &[Judgement] {
        &self.judgements
    }

    /// Whether the relations are comparisons. Every example then holds, and its reverse does not.
    pub fn is_comparative(&self) -> bool {
        self.comparative
    }

    /// The seed of whatever is random in learning.
    pub fn seed(&self) -> u64 {
        self.seed
    }

    /// The lesson without the other entities and their pairs.
    pub(crate) fn among(&self, subset: &[usize]) -> Self {
        self.reduced(subset, &self.judgements)
    }

    /// Other examples, and only those among some of the entities.
    pub(crate) fn reduced(&self, subset: &[usize], judgements: &[Judgement]) -> Self {
        let places = places_in(subset, self.entities.count());
        let kept = |x: &Judgement| Some(Judgement { pair: x.pair.renumbered(&places)?, ..*x });
        Self {
            entities: self.entities.subset(subset),
            relations: self.relations.clone(),
            judgements: judgements.iter().filter_map(kept).collect(),
            comparative: self.comparative,
            continua: self.continua.iter().map(|x| x.among(subset, &places)).collect(),
            studied: subset.iter().take_while(|&&entity| entity < self.studied).count(),
            seed: self.seed,
        }
    }

    pub(crate) fn of_relation(&self, relation: usize) -> Vec<Judgement> {
        self.judgements.iter().copied().filter(|x| x.pair.relation == relation).collect()
    }

    /// Whether a false pair must be guessed, as for the triples of a knowledge graph.
    pub(crate) fn lacks_negatives(&self) -> bool {
        !self.comparative && self.judgements.iter().all(|judgement| judgement.holds)
    }

    /// What a linear model needs.
    pub(crate) fn require_features_and_negatives(&self) -> Result<(), RelationError> {
        require(
            !self.entities.features().is_empty(),
            "this model needs features; only `graph` and `distmult` do without",
        )?;
        require(
            !self.lacks_negatives(),
            "this model needs comparisons, or false examples too; only `graph` and `distmult` do without",
        )
    }
}

/// The examples of a comparison, and then their reverses as false ones.
pub(crate) fn with_reverses(judgements: &[Judgement]) -> Vec<Judgement> {
    let reverse = |x: &Judgement| Judgement { pair: x.pair.reversed(), holds: !x.holds };
    judgements.iter().copied().chain(judgements.iter().map(reverse)).collect()
}

pub(crate) fn pairs_of(judgements: &[Judgement]) -> Vec<Pair> {
    judgements.iter().map(|judgement| judgement.pair).collect()
}

/// The same truths, for the same pairs under other places.
pub(crate) fn renumbered(judgements: &[Judgement], pairs: Vec<Pair>) -> Vec<Judgement> {
    pairs.into_iter().zip(judgements).map(|(pair, x)| Judgement { pair, ..*x }).collect()
}
