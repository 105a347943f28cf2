//! Pairs as the input of a network, and as examples for the training loop.

use std::borrow::Cow;
use std::collections::HashSet;

use burn::Tensor;
use burn::tensor::{Device, TensorData};
use graphnets_data::{DataError, Example, Examples, Generator, Target};
use graphnets_graph::{Graph, GraphError, Level, Topology};
use graphnets_ops::{Index, gather};
use rand::{RngExt, SeedableRng};

use crate::lesson::pairs_of;
use crate::pair::compacted;
use crate::{Judgement, Pair};

/// The entities that questions can be about.
pub(super) struct Subjects {
    pub count: usize,
    pub features: Option<Tensor<2>>,
    pub relations: usize,
    pub device: Device,
}

impl Subjects {
    pub fn questions(&self, pairs: &[Pair]) -> Result<Graph, GraphError> {
        // Only the entities of these pairs need encoding. Learned vectors have fixed rows.
        let (count, pairs, features) = match &self.features {
            None => (self.count, pairs.to_vec(), None),
            Some(all) => {
                let (used, pairs) = compacted(pairs);
                let rows = Index::new(used.iter().map(|&row| row as u32).collect(), self.count)?;
                (used.len(), pairs, Some(gather(all.clone(), &rows)))
            }
        };
        let topology = Topology::new(count, pairs.iter().map(|pair| (pair.first, pair.second)))?;
        let mut one_hot = vec![0f32; pairs.len() * self.relations];
        one_hot
            .chunks_mut(self.relations)
            .zip(&pairs)
            .for_each(|(row, pair)| row[pair.relation] = 1.0);
        let one_hot = TensorData::new(one_hot, [pairs.len(), self.relations]);
        let graph = Graph::new(topology).with_edges(Tensor::from_data(one_hot, &self.device))?;
        features.into_iter().try_fold(graph, Graph::with_nodes)
    }
}

/// One example for each judgement.
pub(super) struct Exercises<'a> {
    subjects: &'a Subjects,
    judgements: &'a [Judgement],
    /// How many false pairs are guessed for each, by replacing one of its entities.
    guesses: usize,
    known: HashSet<Pair>,
    seed: u64,
}

impl<'a> Exercises<'a> {
    pub fn new(
        subjects: &'a Subjects,
        judgements: &'a [Judgement],
        guesses: usize,
        seed: u64,
    ) -> Self {
        let known = judgements.iter().filter(|_| guesses > 0).map(|x| x.pair).collect();
        Self { subjects, judgements, guesses, known, seed }
    }
}

impl Examples for Exercises<'_> {
    fn count(&self) -> usize {
        self.judgements.len()
    }

    fn example(&self, epoch: usize, position: usize) -> Result<Cow<'_, Example>, DataError> {
        self.batch(epoch, &[position]).map(Cow::Owned)
    }

    fn batch(&self, epoch: usize, positions: &[usize]) -> Result<Example, DataError> {
        let mut all: Vec<_> = positions.iter().map(|&position| self.judgements[position]).collect();
        for &position in positions.iter().filter(|_| self.guesses > 0) {
            let (pair, number) = (self.judgements[position].pair, epoch * self.count() + position);
            let mut generator = Generator::seed_from_u64(self.seed ^ number as u64);
            let guess = |turn: usize| match generator.random_range(0..self.subjects.count) {
                first if turn.is_multiple_of(2) => Pair { first, ..pair },
                second => Pair { second, ..pair },
            };
            let unknown = (0..self.guesses).map(guess).filter(|pair| !self.known.contains(pair));
            all.extend(unknown.map(|pair| Judgement { pair, holds: false }));
        }
        let target = Target::classes(all.iter().map(|judgement| judgement.holds.into()), 2);
        Example::new(self.subjects.questions(&pairs_of(&all))?, Level::Edges, target)
    }
}
