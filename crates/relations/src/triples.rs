//! Facts such as (alga, isa, entity), and ranking the entities that could complete them.

use std::collections::HashSet;

use graphnets_data::Generator;
use graphnets_train::each_run;
use rand::SeedableRng;
use rand::seq::SliceRandom;

use crate::findings::credit;
use crate::lesson::pairs_of;
use crate::{
    Entities, Evidence, Judgement, Lesson, NamedPair, Pair, RelationError, RelationModel, Runs,
};

/// The most pairs that are scored for one part. Past that, only some of its triples are ranked.
const MOST_SCORED: usize = 20_000_000;

/// True triples, divided into training, validation and test. Whatever is not listed may be false.
#[derive(Debug, Clone)]
pub struct Triples {
    /// Its examples are those of training.
    evidence: Evidence,
    /// For validation, and for the test.
    held_out: [Vec<Judgement>; 2],
}

/// Filtered ranks of the true entity, for both ends of each triple. Other true answers are left out
/// of the ranking, and ties share their places.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Ranks {
    /// How many triples were ranked.
    pub triples: usize,
    /// The mean reciprocal rank.
    pub mrr: Runs,
    /// The share of ranks of 1.
    pub hits_at_1: Runs,
    /// The share of ranks up to 10.
    pub hits_at_10: Runs,
}

impl Triples {
    /// From the triples of training, validation and the test. Without `entities`, there are no
    /// features, and the graph model learns a vector for each name.
    pub fn new(
        entities: Option<Entities>,
        parts: [&[NamedPair]; 3],
    ) -> Result<Self, RelationError> {
        let names = parts.into_iter().flatten().flat_map(NamedPair::names);
        let entities =
            entities.map_or_else(|| Entities::from_vectors(names.map(|name| (name, []))), Ok)?;
        let mut evidence = Evidence::empty(entities, false);
        let mut listed = HashSet::new();
        let [training, validation, test] = parts.map(|part| {
            evidence
                .resolve(part)
                .into_iter()
                .filter(|x| x.holds && listed.insert(x.pair))
                .collect::<Vec<_>>()
        });
        let usable = !training.is_empty();
        evidence.whole.judgements = training;
        Ok(Self { evidence: evidence.checked(usable)?, held_out: [validation, test] })
    }

    /// Holds out a random tenth of the training triples for the test, if it has none.
    pub fn with_test(mut self, seed: u64) -> Self {
        let training = &mut self.evidence.whole.judgements;
        if self.held_out[1].is_empty() {
            training.shuffle(&mut Generator::seed_from_u64(seed));
            self.held_out[1] = training.split_off(training.len() - training.len() / 10);
        }
        self
    }

    /// The entities, the relations and the training triples.
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// A lesson with the triples of all three parts, for a model that is to be used.
    pub fn lesson(&self, seed: u64) -> Lesson {
        Lesson { judgements: self.all().copied().collect(), seed, ..self.evidence.whole.clone() }
    }

    /// Trains a model `runs` times, and ranks the validation and the test triples, where there are any.
    pub fn rank<M: RelationModel>(
        &self,
        config: &M::Config,
        runs: usize,
        seed: u64,
    ) -> Result<[Option<Ranks>; 2], RelationError> {
        let known: HashSet<Pair> = self.all().map(|judgement| judgement.pair).collect();
        let parts = self.held_out.each_ref().map(|part| {
            let mut pairs = pairs_of(part);
            pairs.shuffle(&mut Generator::seed_from_u64(seed));
            pairs.truncate(MOST_SCORED.div_ceil(2 * self.evidence.entities().count()));
            pairs
        });
        let found = each_run::<_, RelationError>(runs, M::runs_side_by_side(config), |run| {
            let seed = seed.rotate_left(32) ^ ((run as u64) << 8);
            let model = M::learn(config, &Lesson { seed, ..self.evidence.whole.clone() })?;
            parts.iter().map(|part| self.ranks(&model, part, &known)).collect::<Result<Vec<_>, _>>()
        })?;
        Ok([0, 1].map(|part| {
            let each = |score: fn(f64) -> f64| {
                Runs(
                    found
                        .iter()
                        .map(|run| Runs(run[part].iter().copied().map(score).collect()).mean())
                        .collect(),
                )
            };
            (runs > 0 && !parts[part].is_empty()).then(|| Ranks {
                triples: parts[part].len(),
                mrr: each(f64::recip),
                hits_at_1: each(|rank| f64::from(rank <= 1.0)),
                hits_at_10: each(|rank| f64::from(rank <= 10.0)),
            })
        }))
    }

    fn all(&self) -> impl Iterator<Item = &Judgement> {
        self.evidence.whole.judgements.iter().chain(self.held_out.iter().flatten())
    }

    fn ranks(
        &self,
        model: &impl RelationModel,
        truths: &[Pair],
        known: &HashSet<Pair>,
    ) -> Result<Vec<f64>, RelationError> {
        let (entities, mut ranks) = (self.evidence.entities(), Vec::new());
        for truths in truths.chunks(8192usize.div_ceil(entities.count())) {
            let contest = |truth: Pair, role| {
                let rivals = (0..entities.count()).map(|x| {
                    if role == 0 { Pair { first: x, ..truth } } else { Pair { second: x, ..truth } }
                });
                [truth].into_iter().chain(rivals.filter(|rival| !known.contains(rival))).collect()
            };
            let contests: Vec<Vec<Pair>> =
                truths.iter().flat_map(|&truth| [0, 1].map(|role| contest(truth, role))).collect();
            let mut answers = model.probabilities(entities, &contests.concat())?.into_iter();
            for contest in &contests {
                let own = answers.next().expect("a model answers every pair");
                ranks.push(
                    1.0 + answers
                        .by_ref()
                        .take(contest.len() - 1)
                        .map(|rival| credit(rival, own))
                        .sum::<f64>(),
                );
            }
        }
        Ok(ranks)
    }
}
