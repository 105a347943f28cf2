//! The known comparisons of one relation as a graph, and what follows from it.

use std::collections::BTreeMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use serde::{Deserialize, Serialize};

use super::standings::{Standing, standings, trust};
use crate::pair::compacted;
use crate::{Entities, Pair, RelationError};

/// The least logit of a pair that a chain of comparisons implies: a probability of 0.95.
const IMPLIED: f64 = 3.0;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Comparisons {
    /// Each entity's group, and its standing. Entities that contradictions put in a cycle share a group.
    entities: BTreeMap<String, (usize, Standing)>,
    /// From a group to a lesser one, which has a lower number. They are sorted.
    links: Vec<(usize, usize)>,
    /// The factor from a logit to a difference of standings.
    trust: f64,
}

impl Comparisons {
    /// From true pairs, the network's logits for them, and its optimism if that is known.
    pub fn new(
        entities: &Entities,
        pairs: &[Pair],
        logits: &[f64],
        optimism: Option<f64>,
    ) -> Result<Self, RelationError> {
        let (used, pairs) = compacted(pairs);
        let graph = DiGraph::<(), (), usize>::from_edges(
            pairs.iter().map(|pair| (pair.first, pair.second)),
        );
        let mut groups = vec![0; used.len()];
        for (group, members) in kosaraju_scc(&graph).into_iter().enumerate() {
            members.into_iter().for_each(|member| groups[member.index()] = group);
        }
        let mut links: Vec<_> =
            pairs.iter().map(|pair| (groups[pair.first], groups[pair.second])).collect();
        links.sort_unstable();
        links.dedup();
        let names = used.iter().map(|&entity| entities.name(entity).to_owned());
        let trust = trust(logits, optimism);
        let differences: Vec<_> = logits.iter().map(|logit| trust * logit).collect();
        let known = groups.into_iter().zip(standings(used.len(), &pairs, &differences)?);
        Ok(Self { entities: names.zip(known).collect(), links, trust })
    }

    /// Corrects the network's logits for some pairs. A pair and its reverse stay opposite.
    pub fn corrected(&self, entities: &Entities, pairs: &[Pair], logits: Vec<f64>) -> Vec<f64> {
        let known: Vec<_> = pairs
            .iter()
            .map(|pair| pair.ends().map(|x| self.entities.get(entities.name(x))))
            .collect();
        let standings =
            known.iter().map(|ends| ends.map(|end| end.map_or(Standing::UNKNOWN, |x| x.1)));
        let mut logits: Vec<_> = standings
            .zip(logits)
            .map(|(ends, logit)| Standing::logit(ends, self.trust * logit))
            .collect();
        let groups = known
            .iter()
            .enumerate()
            .filter_map(|(place, [first, second])| Some(((*first)?.0, (*second)?.0, place)));
        // A chain can only run from the higher number to the lower.
        let mut asked: Vec<_> = groups
            .filter(|(a, b, _)| a != b)
            .map(|(a, b, place)| (a.min(b), a.max(b), place, a > b))
            .collect();
        asked.sort_unstable();
        for block in asked.chunk_by(|a, b| a.0 / 64 == b.0 / 64) {
            let reached = self.reaching(block[0].0 / 64);
            for &(_, _, place, holds) in
                block.iter().filter(|(lower, higher, ..)| reached[*higher] >> (lower % 64) & 1 == 1)
            {
                logits[place] =
                    if holds { logits[place].max(IMPLIED) } else { logits[place].min(-IMPLIED) };
            }
        }
        logits
    }

    /// For each group, a bit for each of the 64 groups of a block that it has a chain to.
    fn reaching(&self, block: usize) -> Vec<u64> {
        let own = |group: usize| if group / 64 == block { 1 << (group % 64) } else { 0 };
        let mut reached: Vec<u64> = (0..self.entities.len()).map(own).collect();
        self.links.iter().for_each(|&(higher, lower)| reached[higher] |= reached[lower]);
        reached
    }
}
