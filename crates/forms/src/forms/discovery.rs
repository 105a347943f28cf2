//! Searching all forms, on all threads.

use graphnets_data::Generator;
use rand::SeedableRng;
use rayon::prelude::*;

use super::prior::Prior;
use super::search::{Scored, Search};
use super::signature::mix;
use super::{Fit, Form, Hypothesis, Observations};
use crate::StructureError;

/// Products have the most local optima.
const MOST_STARTS: usize = 20;
const KICKS: usize = 15;
/// The other forms that each form starts from, the best first.
const LENDERS: usize = 4;
/// A form that is further behind has nothing to lend.
const BEHIND: f64 = 20.0;

/// The settings of a search. The same ones give the same result on any number of threads.
#[derive(Debug, Clone)]
pub struct FormSearch {
    /// The forms to rank. If there are none, it ranks all that the data can have.
    pub forms: Vec<Form>,
    /// Keeps each form's prior to the graphs that no simpler form has: 2 clusters or more for a
    /// partition, 3 for a chain, 4 for a ring, a tree or a hierarchy, which must branch, and 2 × 3 for
    /// a product. It needs 6 entities. The published model lets a grid be a single row.
    pub distinct: bool,
    /// Multiplies the number of starts and kicks, and so the time. It is from 1 to 1,000.
    pub effort: usize,
    /// The seed of the random choices.
    pub seed: u64,
}

impl Default for FormSearch {
    fn default() -> Self {
        Self { forms: Vec::new(), distinct: false, effort: 1, seed: 0 }
    }
}

impl FormSearch {
    /// The best graph of each form, the best first.
    pub fn rank(&self, data: &Observations) -> Result<Vec<Fit>, StructureError> {
        if !(1..=1000).contains(&self.effort) {
            return Err(StructureError::Setting("the effort must be from 1 to 1,000".into()));
        }
        let entities = data.entities().len();
        if self.distinct && entities < 6 {
            return Err(StructureError::Setting("distinct forms need 6 entities or more".into()));
        }
        self.forms.iter().try_for_each(|&form| data.hypotheses(form).map(drop))?;
        let forms = data.forms().iter().filter(|x| self.forms.is_empty() || self.forms.contains(x));
        let wanted: Vec<_> = forms.flat_map(|&form| data.hypotheses(form)).flatten().collect();
        // Features cannot tell an order from a chain, so one search serves both.
        let like = |hypothesis: Hypothesis| match hypothesis == Hypothesis::of_features(Form::Order)
        {
            true => Hypothesis::of_features(Form::Chain),
            false => hypothesis,
        };
        let mut searched: Vec<_> = wanted.iter().copied().map(like).collect();
        searched.dedup();

        let (found, mut fits) = (self.search(data, &searched), Vec::new());
        for hypothesis in wanted {
            let place =
                searched.iter().position(|&x| x == like(hypothesis)).expect("it was searched");
            let structure = found[place].structure.clone().in_order();
            let mut graph = structure.graph(hypothesis.directed);
            let score = data.evidence(hypothesis, &graph)
                + Prior::new(hypothesis, entities, self.distinct).of(&structure);
            if data.feature_count().is_none() {
                graph.members.iter_mut().for_each(|member| member.1 = 1.0);
                graph.links.iter_mut().for_each(|link| link.1 = 1.0);
            }
            let columns = (structure.axes().len() == 2).then_some(structure.factors[1].nodes);
            fits.push(Fit { hypothesis, score, graph, columns });
        }
        fits.sort_by(|a, b| b.score.total_cmp(&a.score));
        Ok(fits)
    }

    fn search(&self, data: &Observations, hypotheses: &[Hypothesis]) -> Vec<Scored> {
        let mut rounds =
            Rounds { data, hypotheses, distinct: self.distinct, seed: self.seed, best: Vec::new() };
        let starts = |own: usize| match hypotheses[own].form {
            Form::Grid | Form::Cylinder => (800 / data.entities().len()).clamp(8, MOST_STARTS),
            _ => 6,
        };
        rounds.run(MOST_STARTS * self.effort, |search, number, own, _| {
            (number < starts(own) * self.effort).then(|| search.attempt(number))
        });
        let borrow = |rounds: &mut Rounds| {
            rounds.run(LENDERS.min(hypotheses.len() - 1), |search, number, own, best| {
                let mut others: Vec<_> = (0..best.len()).filter(|&other| other != own).collect();
                others.sort_by(|&a, &b| best[b].score.total_cmp(&best[a].score));
                let other = &best[others[number]];
                (other.score > best[own].score - BEHIND)
                    .then(|| search.borrow_from(&other.structure))
            })
        };
        borrow(&mut rounds);
        let kicks = KICKS * self.effort;
        rounds.run(2, |search, _, own, best| Some(search.improve(best[own].clone(), kicks)));
        borrow(&mut rounds);
        rounds.best
    }
}

struct Rounds<'a> {
    data: &'a Observations,
    hypotheses: &'a [Hypothesis],
    distinct: bool,
    seed: u64,
    /// For each hypothesis, once a round has run.
    best: Vec<Scored>,
}

impl Rounds<'_> {
    /// So many jobs for each hypothesis. A job gets its number, its hypothesis's, and the best so far.
    fn run(
        &mut self,
        jobs: usize,
        job: impl Fn(&mut Search, usize, usize, &[Scored]) -> Option<Scored> + Sync,
    ) {
        self.seed = mix(self.seed);
        let (data, entities) = (self.data, self.data.entities().len());
        let each =
            self.hypotheses.par_iter().enumerate().with_max_len(1).map(|(own, &hypothesis)| {
                let prior = Prior::new(hypothesis, entities, self.distinct);
                let found = (0..jobs).into_par_iter().with_max_len(1).map(|number| {
                    let generator =
                        Generator::seed_from_u64(mix(self.seed ^ own as u64) ^ number as u64);
                    let shape = (hypothesis.form.grammars(), hypothesis.directed);
                    let mut search = Search::new(
                        data.likelihood(hypothesis),
                        shape,
                        prior,
                        &data.distances,
                        generator,
                    );
                    job(&mut search, number, own, &self.best)
                });
                let found: Vec<_> = found.flatten_iter().collect();
                Scored::best(found.into_iter().chain(self.best.get(own).cloned()))
                    .expect("there is a start")
            });
        self.best = each.collect();
    }
}
