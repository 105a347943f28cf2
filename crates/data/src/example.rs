//! Graphs with targets, stored or generated.

use std::borrow::{Borrow, Cow};

use graphnets_graph::{ByLevel, Graph, Level};
use rand::SeedableRng;
use rayon::prelude::*;

use crate::{DataError, Target};

/// An input graph, with a target for one or more of its levels.
#[derive(Debug, Clone)]
pub struct Example {
    graph: Graph,
    pairs: Option<Graph>,
    targets: ByLevel<Target>,
}

impl Example {
    /// A graph whose output at `level` should be `target`.
    pub fn new(graph: Graph, level: Level, target: Target) -> Result<Self, DataError> {
        Self { graph, pairs: None, targets: ByLevel::default() }.with_target(level, target)
    }

    /// A graph, and questions about pairs of its nodes. These are the edges of `pairs`, which has the
    /// same nodes, and the target has a row for each. A model answers with `forward_pairs`.
    pub fn of_pairs(graph: Graph, pairs: Graph, target: Target) -> Result<Self, DataError> {
        Self { graph, pairs: Some(pairs), targets: ByLevel::default() }
            .with_target(Level::Edges, target)
    }

    /// Sets the target of one more level.
    pub fn with_target(self, level: Level, target: Target) -> Result<Self, DataError> {
        target.check(level, self.pairs.as_ref().unwrap_or(&self.graph).topology().count(level))?;
        Ok(Self { targets: self.targets.with(level, target), ..self })
    }

    /// The input.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The pairs that it asks about, if it does.
    pub fn pairs(&self) -> Option<&Graph> {
        self.pairs.as_ref()
    }

    /// The targets.
    pub fn targets(&self) -> &ByLevel<Target> {
        &self.targets
    }

    /// The examples as one. They need the same widths, and the same kinds of target.
    pub fn batch(examples: &[impl Borrow<Self>]) -> Result<Self, DataError> {
        let graph = Graph::batch(examples.iter().map(|example| &example.borrow().graph))?;
        let mut targets = examples.first().map(|x| x.borrow().targets.clone()).unwrap_or_default();
        for (example, more) in examples.iter().enumerate().skip(1) {
            for level in Level::ALL {
                let alike = match (&mut targets[level], &more.borrow().targets[level]) {
                    (Some(target), Some(more)) => target.append(more),
                    (target, more) => target.is_none() && more.is_none(),
                };
                if !alike || more.borrow().pairs.is_some() != examples[0].borrow().pairs.is_some() {
                    return Err(DataError::UnlikeTargets { example, level });
                }
            }
        }
        let pairs: Vec<_> = examples.iter().filter_map(|x| x.borrow().pairs.as_ref()).collect();
        let pairs = (!pairs.is_empty()).then(|| Graph::batch(pairs)).transpose()?;
        Ok(Self { graph, pairs, targets })
    }
}

/// Examples that a training loop can ask for in any order: a slice, a `Vec`, or [`Generated`].
pub trait Examples {
    /// The number of examples in one epoch.
    fn count(&self) -> usize;

    /// The example at a position below the count. The same arguments give the same example.
    fn example(&self, epoch: usize, position: usize) -> Result<Cow<'_, Example>, DataError>;

    /// The examples at these positions, as one.
    fn batch(&self, epoch: usize, positions: &[usize]) -> Result<Example, DataError> {
        let examples = positions.iter().map(|&position| self.example(epoch, position));
        Example::batch(&examples.collect::<Result<Vec<_>, _>>()?)
    }
}

impl<T: AsRef<[Example]> + ?Sized> Examples for T {
    fn count(&self) -> usize {
        self.as_ref().len()
    }

    fn example(&self, _: usize, position: usize) -> Result<Cow<'_, Example>, DataError> {
        Ok(Cow::Borrowed(&self.as_ref()[position]))
    }
}

/// The random generator behind [`Generated`], splits and shuffles. Its sequence is the same on
/// every platform.
pub type Generator = rand::rngs::Xoshiro256PlusPlus;

/// Synthetic examples, fresh in every epoch and never stored. A batch is made on all threads.
#[derive(Debug, Clone)]
pub struct Generated<F> {
    count: usize,
    seed: u64,
    generate: F,
}

impl<F: Fn(&mut Generator) -> Result<Example, DataError> + Sync> Generated<F> {
    /// `count` examples an epoch. Each is made from a generator of its own, which the seed, the
    /// epoch and the position fix.
    pub fn new(count: usize, seed: u64, generate: F) -> Self {
        Self { count, seed, generate }
    }
}

impl<F: Fn(&mut Generator) -> Result<Example, DataError> + Sync> Examples for Generated<F> {
    fn count(&self) -> usize {
        self.count
    }

    fn example(&self, epoch: usize, position: usize) -> Result<Cow<'_, Example>, DataError> {
        (self.generate)(&mut generator_for(self.seed, epoch, position)).map(Cow::Owned)
    }

    fn batch(&self, epoch: usize, positions: &[usize]) -> Result<Example, DataError> {
        let examples: Vec<_> = positions.par_iter().map(|&x| self.example(epoch, x)).collect();
        Example::batch(&examples.into_iter().collect::<Result<Vec<_>, _>>()?)
    }
}

pub(crate) fn generator_for(seed: u64, epoch: usize, position: usize) -> Generator {
    let mix = |seed: u64, more: usize| {
        rand::Rng::next_u64(&mut Generator::seed_from_u64(seed)) ^ more as u64
    };
    Generator::seed_from_u64(mix(mix(seed, epoch), position))
}
