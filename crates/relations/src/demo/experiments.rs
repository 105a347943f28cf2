//! One run of the paper's experiments, for one relation.

use super::RelationsDemo;
use crate::candidates::Kind;
use crate::findings::mean;
use crate::{
    Bart, BartConfig, Draw, Evidence, GraphModel, Hierarchical, Judgement, Lesson, Logistic,
    RelationError, RelationModel, Split, Study, Trial,
};

/// The training pairs within each category.
const WITHIN: usize = 40;
/// The pairs of the second level.
const SECOND: usize = 10;
pub(super) const CROSS_PAIRS: [usize; 6] = [0, 1, 2, 4, 7, SECOND];
pub(super) const MODELS: [&str; 4] = ["hierarchical", "flat", "graph", "logistic"];
/// Pairs are sorted by the difference of their ratings into this many equal groups.
pub(super) const DISTANCE_BINS: usize = 5;

/// Accuracies, in which categories come in the order of the sample.
pub(super) struct Run {
    /// Flat BART, trained on the first category alone, on that one and on the other.
    pub one_category: [f64; 2],
    /// For each of [`MODELS`]: within each category, and across them.
    pub by_kind: [[f64; 3]; 4],
    /// For hierarchical and flat BART across categories, at each of [`CROSS_PAIRS`].
    pub curves: [Vec<f64>; 2],
    /// Across categories, with a second level from pairs of the first category, the second, both,
    /// and across them.
    pub second_level: [f64; 4],
    /// For hierarchical and flat BART, the mean difference of ratings and the accuracy in each bin.
    pub by_distance: [Vec<(f64, f64)>; 2],
    pub hierarchical: Hierarchical,
}

pub(super) fn run(
    demo: &RelationsDemo,
    evidence: &Evidence,
    sample: &[(String, usize); 2],
    number: usize,
) -> Result<Run, RelationError> {
    let study = Study {
        train_pairs: Some(2 * (WITHIN + SECOND) + SECOND),
        cross_pairs: Some(SECOND),
        test_pairs: 300,
        min_gap: demo.min_gap,
        sample: sample.to_vec(),
        seed: demo.seed,
        ..Study::default()
    };
    let Draw { lesson: drawn, test } = study.draw(evidence, number)?;
    let kinds = [Kind::Within(&sample[0].0), Kind::Within(&sample[1].0), Kind::Across];
    let sorted = |entities, all: &[Judgement]| {
        kinds.map(|kind| {
            Vec::from_iter(all.iter().copied().filter(|x| Kind::of(entities, x.pair) == kind))
        })
    };
    let ([first, second, across], tests) =
        (sorted(&drawn.entities, &drawn.judgements), sorted(evidence.entities(), &test));
    if tests.iter().any(Vec::is_empty) {
        let kind = "pairs of each kind, for training and a test,".into();
        return Err(RelationError::TooFewPairs {
            kind,
            needed: WITHIN + SECOND + 1,
            found: WITHIN + SECOND,
        });
    }
    let lesson = |cross: usize| Lesson {
        judgements: [&first[..WITHIN], &second[..WITHIN], &across[..cross]].concat(),
        ..drawn.clone()
    };
    let (whole, published, tester) =
        (lesson(SECOND), BartConfig::published(), Tester { evidence, tests });

    let hierarchical = Hierarchical::learn(&published, &whole)?;
    let with_second_level = |pairs: &[Judgement]| {
        tester.accuracy(&hierarchical.clone().with_second_level(&published, &whole, pairs)?, 2)
    };
    let flats = CROSS_PAIRS
        .iter()
        .map(|&cross| Bart::learn(&published, &lesson(cross)))
        .collect::<Result<Vec<_>, _>>()?;
    let flat = &flats[flats.len() - 1];
    let both = [&first[WITHIN..][..SECOND / 2], &second[WITHIN..][..SECOND / 2]].concat();

    // The other category has no centre of its own here, so the default centring is needed.
    let alone = Bart::learn(
        &BartConfig::default(),
        &drawn.among(&drawn.entities.in_category(&sample[0].0, &drawn.entities.all())),
    )?;
    Ok(Run {
        one_category: [tester.accuracy(&alone, 0)?, tester.accuracy(&alone, 1)?],
        by_kind: [
            tester.by_kind(&hierarchical)?,
            tester.by_kind(flat)?,
            tester.by_kind(&GraphModel::learn(&demo.graph, &whole)?)?,
            tester.by_kind(&Logistic::learn(&Split::Pairs, &whole)?)?,
        ],
        curves: [
            CROSS_PAIRS
                .iter()
                .map(|&cross| with_second_level(&across[..cross]))
                .collect::<Result<_, _>>()?,
            flats.iter().map(|flat| tester.accuracy(flat, 2)).collect::<Result<_, _>>()?,
        ],
        second_level: [
            with_second_level(&first[WITHIN..])?,
            with_second_level(&second[WITHIN..])?,
            with_second_level(&both)?,
            with_second_level(&across)?,
        ],
        by_distance: [tester.by_distance(&hierarchical)?, tester.by_distance(flat)?],
        hierarchical,
    })
}

struct Tester<'a> {
    evidence: &'a Evidence,
    /// The pairs of each kind.
    tests: [Vec<Judgement>; 3],
}

impl Tester<'_> {
    fn accuracy(&self, model: &impl RelationModel, kind: usize) -> Result<f64, RelationError> {
        Ok(mean(Trial::all(model, self.evidence, &self.tests[kind])?.iter().map(Trial::absolute))
            .unwrap_or(f64::NAN))
    }

    fn by_kind(&self, model: &impl RelationModel) -> Result<[f64; 3], RelationError> {
        Ok([self.accuracy(model, 0)?, self.accuracy(model, 1)?, self.accuracy(model, 2)?])
    }

    fn by_distance(&self, model: &impl RelationModel) -> Result<Vec<(f64, f64)>, RelationError> {
        let distance = |trial: &Trial| {
            let [first, second] =
                trial.judgement.pair.ends().map(|x| self.evidence.rating(0, x).unwrap_or(f64::NAN));
            first - second
        };
        let mut trials = Trial::all(model, self.evidence, &self.tests.concat())?;
        trials.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        let bin = |bin: usize| {
            let trials = &trials
                [bin * trials.len() / DISTANCE_BINS..(bin + 1) * trials.len() / DISTANCE_BINS];
            mean(trials.iter().map(distance))
                .zip(mean(trials.iter().map(Trial::absolute)))
                .unwrap_or((f64::NAN, f64::NAN))
        };
        Ok((0..DISTANCE_BINS).map(bin).collect())
    }
}
