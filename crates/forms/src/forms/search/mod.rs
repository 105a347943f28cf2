//! The one search, for every form and every kind of data: local moves, from several starts, and
//! again after random kicks.

mod distances;
mod moves;
mod rewiring;
mod slicing;
mod starts;
mod surroundings;

use graphnets_data::Generator;
use hashbrown::{HashMap, HashSet};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};

pub(super) use distances::Distances;
use moves::{Move, Neighbourhood};
use slicing::Slicing;
use surroundings::Surroundings;

use super::grammar::Grammar;
use super::prior::Prior;
use super::structure::Structure;

/// A smaller gain is within the error of fitting.
const LEAST_GAIN: f64 = 5e-3;
/// The random slicings of which a start is the best.
const SLICINGS: usize = 100;

type Hasher = foldhash::fast::FixedState;

/// ln P(D | S), for one kind of data.
pub(super) trait Likelihood {
    /// How many of the best at a glance are worth fitting.
    fn finalists(&self) -> usize;

    /// A quick guess, by which similar structures are ranked.
    fn glance(&mut self, structure: &Structure) -> f64;

    /// Fits the lengths. Once it is clear that the result will be below `bar`, it may be a guess.
    fn fit(&mut self, structure: &mut Structure, bar: f64) -> f64;

    /// Makes lengths of one kind equal, or frees them. Free lengths can hide a wrong arrangement.
    fn tie_lengths(&mut self, _tied: bool) {}
}

#[derive(Debug, Clone)]
pub(super) struct Scored {
    pub structure: Structure,
    pub score: f64,
}

impl Scored {
    pub fn best(all: impl IntoIterator<Item = Self>) -> Option<Self> {
        all.into_iter().max_by(|a, b| a.score.total_cmp(&b.score))
    }
}

pub(super) struct Search<'a> {
    likelihood: Box<dyn Likelihood + 'a>,
    grammars: [Grammar; 2],
    directed: bool,
    prior: Prior,
    distances: &'a Distances,
    generator: Generator,
    /// The scores so far, by signature.
    known: HashMap<u64, f64, Hasher>,
    /// Moves that gained nothing, with their surroundings at the time.
    settled: HashSet<(Move, u64), Hasher>,
}

impl<'a> Search<'a> {
    pub fn new(
        likelihood: Box<dyn Likelihood + 'a>,
        (grammars, directed): ([Grammar; 2], bool),
        prior: Prior,
        distances: &'a Distances,
        generator: Generator,
    ) -> Self {
        let (known, settled) = Default::default();
        Self { likelihood, grammars, directed, prior, distances, generator, known, settled }
    }

    /// A local optimum. The kind of start takes turns with the attempt's number.
    pub fn attempt(&mut self, number: usize) -> Scored {
        let product = self.grammars[1] != Grammar::Point;
        let lined = matches!(self.grammars[0], Grammar::Chain | Grammar::Ring);
        self.likelihood.tie_lengths(true);
        let start = match number % if product { 8 } else { 2 + usize::from(lined) } {
            0 => self.grown(),
            1 if !product => {
                let root = self.generator.random_range(0..self.distances.entities());
                self.scored(starts::recast(
                    &starts::spanning(self.distances, root),
                    self.grammars,
                    false,
                ))
            }
            _ => self.sliced(),
        };
        // A product would lose rows before the entities had found their places in them.
        let early = |change: &Move| !(product && change.resizes());
        let rough = self.descend_by(start, early);
        self.likelihood.tie_lengths(false);
        self.known.clear();
        self.settled.clear();
        let start = self.scored(rough.structure);
        let placed = self.descend_by(start, early);
        self.descend(placed)
    }

    /// A local optimum near what was found for another form.
    pub fn borrow_from(&mut self, other: &Structure) -> Scored {
        let turns = if self.grammars[1] == Grammar::Point { 1 } else { 2 };
        let starts =
            (0..turns).map(|turn| self.scored(starts::recast(other, self.grammars, turn == 1)));
        let start = Scored::best(starts).expect("there is a turn");
        self.descend(start)
    }

    /// Kicks the structure so many times, and keeps the best that it falls back to.
    pub fn improve(&mut self, mut best: Scored, kicks: usize) -> Scored {
        let mut current = best.clone();
        for _ in 0..kicks {
            let kicked = self.kicked(current.structure.clone());
            let start = self.scored(kicked);
            let next = self.descend(start);
            if next.score > current.score + self.generator.random::<f64>().ln() {
                current = next;
            }
            if current.score > best.score {
                best = current.clone();
            }
        }
        self.settled.clear();
        self.descend(best)
    }

    /// The best of some random slicings, nudged for as long again.
    fn sliced(&mut self) -> Scored {
        let mut best: Option<(Slicing, Scored)> = None;
        let cells = self.distances.entities() as f64 * self.generator.random_range(0.4..1.3);
        for number in 0..2 * SLICINGS {
            let slicing = match &best {
                Some((slicing, _)) if number >= SLICINGS => slicing.nudged(&mut self.generator),
                _ => Slicing::random(
                    self.grammars,
                    cells,
                    self.distances.components(),
                    &mut self.generator,
                ),
            };
            let bar = best.as_ref().map_or(f64::NEG_INFINITY, |best| best.1.score);
            if let Some(better) = self.best_of(vec![slicing.structure()], 1, bar) {
                best = Some((slicing, better));
            }
        }
        best.map_or_else(|| self.grown(), |best| best.1)
    }

    /// From one cluster, the best split and then the entities' moves, for as long as that gains.
    fn grown(&mut self) -> Scored {
        let mut current = self.scored(Structure::whole(self.grammars, self.distances.entities()));
        loop {
            let (structure, mut splits) = (&current.structure, Vec::new());
            for axis in structure.axes() {
                for node in 0..structure.factors[axis].nodes {
                    let member = structure.places.iter().position(|cell| cell[axis] == node);
                    splits.extend(
                        member
                            .into_iter()
                            .flat_map(|x| self.neighbours(structure, Move::Split(x, axis))),
                    );
                }
            }
            let Some(split) = self.best_of(splits, 2 * self.likelihood.finalists(), current.score)
            else {
                return current;
            };
            current =
                self.descend_by(split, |change| matches!(change, Move::Join(_) | Move::Rewire(..)));
        }
    }

    fn descend(&mut self, start: Scored) -> Scored {
        self.descend_by(start, |_| true)
    }

    fn descend_by(&mut self, mut current: Scored, allowed: impl Fn(&Move) -> bool) -> Scored {
        loop {
            let (mut moves, before) = (Move::all(&current.structure), current.score);
            moves.retain(&allowed);
            moves.shuffle(&mut self.generator);
            let mut surroundings = Surroundings::of(&current.structure, self.directed);
            for change in moves {
                let Some(key) = surroundings.key(&current.structure, change) else { continue };
                if self.settled.contains(&key) {
                    continue;
                }
                let candidates = self.neighbours(&current.structure, change);
                match self.best_of(candidates, self.likelihood.finalists(), current.score) {
                    Some(better) => {
                        current = better;
                        surroundings = Surroundings::of(&current.structure, self.directed);
                    }
                    None => _ = self.settled.insert(key),
                }
            }
            if current.score <= before || current.score.is_nan() {
                return current;
            }
        }
    }

    /// A few fair moves in one neighbourhood, whether they gain or not.
    fn kicked(&mut self, mut structure: Structure) -> Structure {
        let nearest =
            self.distances.nearest(self.generator.random_range(0..structure.places.len()));
        for _ in 0..self.generator.random_range(2..=5) {
            let entity = nearest[self.generator.random_range(0..nearest.len().min(6))];
            let mut moves: Vec<_> = Move::around(entity, &structure).collect();
            moves.extend(Move::all(&structure).into_iter().filter(|change| {
                matches!(*change, Move::Rewire(link, axis) if structure.factors[axis].links[link].ends.contains(&structure.places[entity][axis]))
            }));
            let change = *moves.choose(&mut self.generator).expect("an entity has moves");
            let candidates = self.neighbours(&structure, change);
            let mut ranked = self.ranked(candidates, f64::NEG_INFINITY);
            if !ranked.is_empty() {
                structure =
                    ranked.swap_remove(self.generator.random_range(0..ranked.len().min(4))).0;
            }
        }
        structure
    }

    fn neighbours(&mut self, of: &Structure, change: Move) -> Vec<Structure> {
        let Self { directed, distances, ref mut generator, .. } = *self;
        Neighbourhood { of, directed, distances, generator }.by(change)
    }

    /// The candidates that may beat the bar, each once with its signature, the best at a glance first.
    fn ranked(&mut self, candidates: Vec<Structure>, bar: f64) -> Vec<(Structure, u64)> {
        let (mut seen, mut ranked) = (HashSet::<u64, Hasher>::default(), Vec::new());
        for candidate in candidates {
            let signature = candidate.signature(self.directed);
            if seen.insert(signature)
                && self.known.get(&signature).is_none_or(|&x| x > bar + LEAST_GAIN)
            {
                let glance = self.likelihood.glance(&candidate) + self.prior.of(&candidate);
                ranked.push((glance, Box::new((candidate, signature))));
            }
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        ranked.into_iter().map(|(_, candidate)| *candidate).collect()
    }

    fn best_of(
        &mut self,
        candidates: Vec<Structure>,
        finalists: usize,
        mut bar: f64,
    ) -> Option<Scored> {
        let mut best = None;
        for (mut structure, signature) in self.ranked(candidates, bar).into_iter().take(finalists) {
            let prior = self.prior.of(&structure);
            let score = self.likelihood.fit(&mut structure, bar - prior) + prior;
            self.known.insert(signature, score);
            if score > bar + LEAST_GAIN {
                (bar, best) = (score, Some(Scored { structure, score }));
            }
        }
        best
    }

    fn scored(&mut self, mut structure: Structure) -> Scored {
        let score =
            self.likelihood.fit(&mut structure, f64::NEG_INFINITY) + self.prior.of(&structure);
        self.known.insert(structure.signature(self.directed), score);
        Scored { structure, score }
    }
}
