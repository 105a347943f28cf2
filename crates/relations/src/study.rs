//! Drawing training and test pairs at random, run after run.

use std::collections::HashSet;

use graphnets_data::Generator;
use graphnets_train::each_run;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use crate::candidates::{Candidates, Kind};
use crate::error::require;
use crate::lesson::Continuum;
use crate::{Evidence, Findings, Judgement, Lesson, RelationError, RelationModel, Trial};

/// The training pairs that are drawn from ratings, unless another number is asked for.
const RATED_PAIRS: usize = 100;

/// What is new in the test.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Split {
    /// The pairs, as in the paper. Remembering entities is enough to do well.
    #[default]
    Pairs,
    /// Both entities of every pair. A fifth of the entities are held out, features and all.
    Entities,
}

/// How to test a model. The pairs of a run depend on these settings alone, so models can be
/// compared run by run.
#[derive(Debug, Clone, PartialEq)]
pub struct Study {
    /// What is new in the test.
    pub split: Split,
    /// For each relation. The default is 100 from ratings, and else all that the test can spare.
    pub train_pairs: Option<usize>,
    /// How many of the training pairs join two categories. The rest are then shared equally among
    /// the categories, and the test has as many pairs of each kind. By default categories are ignored.
    pub cross_pairs: Option<usize>,
    /// The most pairs to test for each relation. Comparisons are also tested in reverse.
    pub test_pairs: usize,
    /// The least difference of two ratings that makes a pair. Ties never do.
    pub min_gap: f64,
    /// If not empty, each run takes this many entities of these categories and no others. With
    /// [`Split::Entities`], it tests as many others.
    pub sample: Vec<(String, usize)>,
    /// The number of runs.
    pub runs: usize,
    /// The seed of everything random.
    pub seed: u64,
}

impl Default for Study {
    fn default() -> Self {
        let (split, train_pairs, cross_pairs, sample) = Default::default();
        Self {
            split,
            train_pairs,
            cross_pairs,
            test_pairs: 5000,
            min_gap: 0.0,
            sample,
            runs: 10,
            seed: 0,
        }
    }
}

/// The data of one run.
#[derive(Debug, Clone)]
pub struct Draw {
    /// What the model may learn from.
    pub lesson: Lesson,
    /// What it is asked, by places among the entities of the evidence.
    pub test: Vec<Judgement>,
}

impl Study {
    /// Trains and tests a model once for each run.
    pub fn run<M: RelationModel>(
        &self,
        config: &M::Config,
        evidence: &Evidence,
    ) -> Result<Findings, RelationError> {
        require(self.runs > 0, "a study needs 1 run or more")?;
        let runs = each_run::<_, RelationError>(self.runs, M::runs_side_by_side(config), |run| {
            let Draw { lesson, test } = self.draw(evidence, run)?;
            let trials = if test.is_empty() || lesson.judgements.is_empty() {
                Vec::new()
            } else {
                Trial::all(&M::learn(config, &lesson)?, evidence, &test)?
            };
            Ok((lesson.judgements.len(), trials))
        })?;
        Findings::new(evidence, runs)
    }

    /// The training and test pairs of one run.
    pub fn draw(&self, evidence: &Evidence, run: usize) -> Result<Draw, RelationError> {
        let seed = Generator::seed_from_u64(self.seed).random::<u64>() ^ run as u64;
        let generator = &mut Generator::seed_from_u64(seed);
        let [seen, tested] = self.divide_entities(evidence, generator)?;
        self.draw_among(evidence, &seen, Some(&tested), generator)
    }

    /// A lesson for a model that is to be used: no entity is held out. It has all example pairs.
    /// From ratings it has `train_pairs`, or else 20 for each entity, up to 64,000.
    pub fn lesson(&self, evidence: &Evidence) -> Result<Lesson, RelationError> {
        let generator = &mut Generator::seed_from_u64(self.seed);
        let unlimited = Self { min_gap: self.min_gap, ..Self::default() };
        let study = if evidence.ratings.is_empty() || self.train_pairs.is_none() {
            &unlimited
        } else {
            self
        };
        Ok(study.draw_among(evidence, &evidence.mentioned(), None, generator)?.lesson)
    }

    /// Unless their number is set, makes a ninth of the training pairs cross-category, as in the paper.
    pub fn with_papers_share_of_cross_pairs(self) -> Self {
        let ninth = self.train_pairs.unwrap_or(RATED_PAIRS).div_ceil(9);
        Self { cross_pairs: self.cross_pairs.or(Some(ninth)), ..self }
    }

    /// The entities of training, and those of the test.
    fn divide_entities(
        &self,
        evidence: &Evidence,
        generator: &mut Generator,
    ) -> Result<[Vec<usize>; 2], RelationError> {
        let (mut all, parts) =
            (evidence.mentioned(), 1 + usize::from(self.split == Split::Entities));
        all.shuffle(generator);
        let (mut seen, mut unseen) = (Vec::new(), Vec::new());
        if self.sample.is_empty() {
            unseen = all
                .split_off(all.len() - (parts - 1) * all.len().div_ceil(5).max(2).min(all.len()));
            seen.clone_from(&all);
        }
        for (category, count) in &self.sample {
            let (members, needed) =
                (evidence.entities().in_category(category, &all), count.saturating_mul(parts));
            let rule = format!(
                "{needed} entities of the category `{category}` are needed, but there are {}",
                members.len()
            );
            require(members.len() >= needed, &rule)?;
            require(!members.iter().any(|x| seen.contains(x)), "a category is sampled twice")?;
            seen.extend(&members[..*count]);
            unseen.extend(&members[*count..needed]);
        }
        Ok([seen.clone(), if parts == 1 { seen } else { unseen }])
    }

    fn draw_among(
        &self,
        evidence: &Evidence,
        seen: &[usize],
        tested: Option<&[usize]>,
        generator: &mut Generator,
    ) -> Result<Draw, RelationError> {
        require(self.min_gap >= 0.0, "the gap must be 0 or more")?;
        require(self.train_pairs != Some(0), "training needs 1 pair or more")?;
        let (kinds, shares_pairs) = (self.kinds(evidence, seen)?, tested == Some(seen));
        let (mut training, mut test) = (Vec::new(), Vec::new());
        for (relation, name) in evidence.relations().iter().enumerate() {
            let candidates =
                |among, kind| Candidates::new(evidence, relation, among, kind, self.min_gap);
            let (most, mut tests) = (self.test_pairs.div_ceil(kinds.len()), Vec::new());
            for &(kind, asked) in &kinds {
                let pool = candidates(seen, kind);
                let found = pool.count();
                let spare = if shares_pairs { found - found.div_ceil(5) } else { found };
                let usual = match tested {
                    // A relation with hardly any listed pairs is learned, and not tested.
                    _ if evidence.ratings.is_empty() => spare.max(1).min(found),
                    Some(_) => spare.clamp(1, RATED_PAIRS),
                    None => spare.min(20 * seen.len()).clamp(1, 64_000),
                };
                // The default number of pairs gives way where a category is small.
                let share = |share: usize| {
                    if self.train_pairs.is_none() { share.min(spare) } else { share }
                };
                let count = asked.map_or(usual, share);
                let needs_test = shares_pairs
                    && kind == Kind::Any
                    && (asked.is_some() || !evidence.ratings.is_empty());
                let needed = count.saturating_add(usize::from(needs_test));
                if found < needed {
                    let kind = if kind == Kind::Any { String::new() } else { format!("{kind} ") };
                    let purpose = if needed > count { "training and a test" } else { "training" };
                    let kind = format!("{kind}pairs of `{name}` for {purpose}");
                    return Err(RelationError::TooFewPairs { kind, needed, found });
                }
                let mut drawn = pool.draw(count + if shares_pairs { most } else { 0 }, generator);
                let rest = drawn.split_off(count);
                training.extend(drawn);
                tests.push(match tested {
                    Some(unseen) if !shares_pairs => candidates(unseen, kind).draw(most, generator),
                    _ => rest,
                });
            }
            let equal = tests.iter().map(Vec::len).filter(|&count| count > 0).min().unwrap_or(0);
            test.extend(tests.into_iter().flat_map(|pairs| pairs.into_iter().take(equal)));
        }
        // A list may hold a pair twice, or in both orders.
        let taught: HashSet<_> = training.iter().map(|x| x.pair.unordered()).collect();
        test.retain(|x| !taught.contains(&x.pair.unordered()));
        let known = with_predicate_examples(evidence, seen);
        let lesson = Lesson {
            seed: generator.random(),
            studied: seen.len(),
            ..evidence.whole.reduced(&known, &training)
        };
        Ok(Draw { lesson, test })
    }

    /// The kinds of pair, each with the number to train on if that is set.
    fn kinds<'a>(
        &self,
        evidence: &'a Evidence,
        seen: &[usize],
    ) -> Result<Vec<(Kind<'a>, Option<usize>)>, RelationError> {
        let Some(cross) = self.cross_pairs else { return Ok(vec![(Kind::Any, self.train_pairs)]) };
        let categories = evidence.entities().categories(seen)?;
        let within = self.train_pairs.unwrap_or(RATED_PAIRS).checked_sub(cross);
        require(within.is_some(), "there cannot be more cross-category pairs than training pairs")?;
        let (within, count) = (within.unwrap_or(0), categories.len());
        let shares = (0..count).map(|place| Some(within.saturating_add(place) / count));
        Ok(categories
            .into_iter()
            .map(Kind::Within)
            .zip(shares)
            .chain([(Kind::Across, Some(cross))])
            .collect())
    }
}

/// Adds the entities that only teach a predicate, and so are never tested.
fn with_predicate_examples(evidence: &Evidence, seen: &[usize]) -> Vec<usize> {
    let mut taken: HashSet<usize> = evidence.mentioned().into_iter().collect();
    let listed = evidence.whole.continua.iter().filter(|x| matches!(x, Continuum::Listed(_)));
    let more = listed.flat_map(|x| x.extremes().concat()).filter(|&entity| taken.insert(entity));
    seen.iter().copied().chain(more).collect()
}
