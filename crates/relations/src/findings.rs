//! How often a model was right.

use std::collections::BTreeMap;
use std::fmt;

use crate::candidates::Kind;
use crate::lesson::pairs_of;
use crate::{Evidence, Judgement, RelationError, RelationModel};

/// A model's answer to one test pair.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Trial {
    /// The pair and the truth.
    pub judgement: Judgement,
    /// The model's probability that it holds.
    pub probability: f64,
    /// For a comparison, the probability of the reversed pair.
    pub reverse: Option<f64>,
}

impl Trial {
    /// Asks a model about pairs of the evidence's entities.
    pub fn all(
        model: &impl RelationModel,
        evidence: &Evidence,
        test: &[Judgement],
    ) -> Result<Vec<Self>, RelationError> {
        let mut pairs = pairs_of(test);
        if evidence.whole.comparative {
            pairs.extend(test.iter().map(|x| x.pair.reversed()));
        }
        let answers = model.probabilities(evidence.entities(), &pairs)?;
        let trial = |(place, &judgement)| Self {
            judgement,
            probability: answers[place],
            reverse: answers.get(test.len() + place).copied(),
        };
        Ok(test.iter().enumerate().map(trial).collect())
    }

    /// The share of its answers that are on the right side of ½, as in the paper.
    pub fn absolute(&self) -> f64 {
        let own = credit(self.probability, 0.5);
        let own = if self.judgement.holds { own } else { 1.0 - own };
        self.reverse.map_or(own, |reverse| (own + credit(0.5, reverse)) / 2.0)
    }

    /// For a comparison, whether the true order is the more probable.
    pub fn relative(&self) -> Option<f64> {
        self.reverse.map(|reverse| credit(self.probability, reverse))
    }
}

/// A tie is as good as a guess.
pub(crate) fn credit(higher: f64, lower: f64) -> f64 {
    f64::from(higher > lower) + 0.5 * f64::from(higher == lower)
}

pub(crate) fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) =
        values.into_iter().fold((0.0, 0.0), |(sum, count), x| (sum + x, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

/// One figure from each run.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Runs(pub Vec<f64>);

impl Runs {
    /// Their mean, which is NaN if there are none.
    pub fn mean(&self) -> f64 {
        mean(self.0.iter().copied()).unwrap_or(f64::NAN)
    }

    /// Their standard deviation, or 0 for a single run.
    pub fn deviation(&self) -> f64 {
        let centre = self.mean();
        let squares: f64 = self.0.iter().map(|x| (x - centre).powi(2)).sum();
        (squares / (self.0.len().max(2) - 1) as f64).sqrt()
    }

    /// The standard error of the mean, or 0 for a single run.
    pub fn standard_error(&self) -> f64 {
        self.deviation() / (self.0.len() as f64).sqrt()
    }
}

/// As a percentage.
impl fmt::Display for Runs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1}%", 100.0 * self.mean())?;
        if self.0.len() > 1 {
            write!(f, " ± {:.1}", 100.0 * self.standard_error())
        } else {
            Ok(())
        }
    }
}

/// What a [`Study`](crate::Study) found. Runs that drew no test pair are left out.
#[derive(Debug, Clone, PartialEq)]
pub struct Findings {
    /// The mean of [`Trial::absolute`].
    pub accuracy: Runs,
    /// The mean of [`Trial::relative`], for comparisons.
    pub relative_accuracy: Option<Runs>,
    /// The accuracy for each relation.
    pub by_relation: BTreeMap<String, Runs>,
    /// The accuracy within each category and across them, if there are categories.
    pub by_kind: BTreeMap<String, Runs>,
    /// The numbers of training pairs and of test pairs in a run, on average.
    pub pairs: [usize; 2],
}

impl Findings {
    /// From each run's number of training pairs and its trials.
    pub(crate) fn new(
        evidence: &Evidence,
        mut runs: Vec<(usize, Vec<Trial>)>,
    ) -> Result<Self, RelationError> {
        runs.retain(|(_, trials)| !trials.is_empty());
        if runs.is_empty() {
            let kind = "pairs, one for training and a new one for the test,".into();
            return Err(RelationError::TooFewPairs { kind, needed: 2, found: 1 });
        }
        let each = |score: &dyn Fn(&Trial) -> Option<f64>| {
            Runs(
                runs.iter()
                    .filter_map(|(_, trials)| mean(trials.iter().filter_map(score)))
                    .collect(),
            )
        };
        let grouped = |group: &dyn Fn(&Trial) -> Option<String>| {
            let mut all = BTreeMap::<String, Runs>::new();
            for (_, trials) in &runs {
                let mut scores = BTreeMap::<String, Runs>::new();
                for (name, trial) in trials.iter().filter_map(|x| Some((group(x)?, x))) {
                    scores.entry(name).or_default().0.push(trial.absolute());
                }
                scores
                    .into_iter()
                    .for_each(|(name, x)| all.entry(name).or_default().0.push(x.mean()));
            }
            all
        };
        let kind = |x: &Trial| {
            Some(Kind::of(evidence.entities(), x.judgement.pair)).filter(|&x| x != Kind::Any)
        };
        let total = |count: fn(&(usize, Vec<Trial>)) -> usize| {
            runs.iter().map(count).sum::<usize>() / runs.len()
        };
        Ok(Self {
            accuracy: each(&|trial| Some(trial.absolute())),
            relative_accuracy: evidence.whole.comparative.then(|| each(&Trial::relative)),
            by_relation: grouped(&|x| {
                Some(evidence.relations()[x.judgement.pair.relation].clone())
            }),
            by_kind: grouped(&|x| kind(x).map(|kind| kind.to_string())),
            pairs: [total(|run| run.0), total(|run| run.1.len())],
        })
    }
}
