//! The pairs that a run can draw from. Ratings imply too many to list.

use std::collections::HashSet;
use std::fmt;

use graphnets_data::Generator;
use rand::seq::index::sample;

use crate::{Entities, Evidence, Judgement, Pair};

/// Which categories the entities of a pair are from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Kind<'a> {
    Any,
    Within(&'a str),
    Across,
}

impl<'a> Kind<'a> {
    /// `Any` if an entity has no category.
    pub fn of(entities: &'a Entities, pair: Pair) -> Self {
        match pair.ends().map(|entity| entities.category(entity)) {
            [Some(first), Some(second)] if first == second => Self::Within(first),
            [Some(_), Some(_)] => Self::Across,
            _ => Self::Any,
        }
    }
}

impl fmt::Display for Kind<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Any => f.write_str("any"),
            Self::Within(category) => write!(f, "{category}-{category}"),
            Self::Across => f.write_str("cross-category"),
        }
    }
}

pub(crate) enum Candidates {
    Listed(Vec<Judgement>),
    Rated {
        relation: usize,
        /// Lists of entities, each in rising order of rating.
        lowers: Vec<Vec<usize>>,
        highers: Vec<Higher>,
    },
}

/// An entity, which is above the first entities of one list.
pub(crate) struct Higher {
    entity: usize,
    list: usize,
    /// The number of pairs up to and with its own.
    end: usize,
}

impl Candidates {
    /// The pairs of one relation and kind among some entities. Rated ones differ by `gap` or more.
    pub fn new(
        evidence: &Evidence,
        relation: usize,
        among: &[usize],
        kind: Kind,
        gap: f64,
    ) -> Self {
        let entities = evidence.entities();
        let Some(ratings) = evidence.ratings.get(relation) else {
            let among: HashSet<_> = among.iter().collect();
            let mut all = evidence.whole.of_relation(relation);
            all.retain(|x| x.pair.ends().iter().all(|end| among.contains(end)));
            all.retain(|x| kind == Kind::Any || Kind::of(entities, x.pair) == kind);
            return Self::Listed(all);
        };
        let mut rated: Vec<_> = among.iter().filter_map(|&k| Some((k, ratings[k]?))).collect();
        rated.sort_by(|a, b| a.1.total_cmp(&b.1));
        let part = |wanted: &dyn Fn(Option<&str>) -> bool| -> Vec<(usize, f64)> {
            rated.iter().copied().filter(|&(k, _)| wanted(entities.category(k))).collect()
        };
        let blocks = match kind {
            Kind::Any => vec![[rated.clone(), rated.clone()]],
            Kind::Within(name) => vec![[(); 2].map(|()| part(&|x| x == Some(name)))],
            Kind::Across => (entities.categories(among).unwrap_or_default().into_iter())
                .map(|name| [part(&|x| x == Some(name)), part(&|x| x != Some(name))])
                .collect(),
        };
        // A difference that equals the gap in decimals may fall just short of it in floats.
        let gap = gap * (1.0 - 1e-9);
        let (mut lowers, mut highers, mut end) = (Vec::new(), Vec::new(), 0);
        for [firsts, seconds] in blocks {
            for (entity, rating) in firsts {
                end += seconds.partition_point(|&(_, low)| low < rating && rating - low >= gap);
                highers.push(Higher { entity, list: lowers.len(), end });
            }
            lowers.push(seconds.into_iter().map(|(entity, _)| entity).collect());
        }
        Self::Rated { relation, lowers, highers }
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Listed(all) => all.len(),
            Self::Rated { highers, .. } => highers.last().map_or(0, |last| last.end),
        }
    }

    /// Up to `most` of them, in random order and none twice.
    pub fn draw(&self, most: usize, generator: &mut Generator) -> Vec<Judgement> {
        sample(generator, self.count(), most.min(self.count()))
            .iter()
            .map(|k| self.get(k))
            .collect()
    }

    fn get(&self, number: usize) -> Judgement {
        match self {
            Self::Listed(all) => all[number],
            &Self::Rated { relation, ref lowers, ref highers } => {
                let higher = &highers[highers.partition_point(|higher| higher.end <= number)];
                let second = lowers[higher.list][higher.end - 1 - number];
                Pair { first: higher.entity, second, relation }.into()
            }
        }
    }
}
