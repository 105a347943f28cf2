//! Cutting a link of a factor, and joining the parts in another way.

use rand::RngExt;

use super::moves::Neighbourhood;
use crate::forms::grammar::{Grammar, Production};
use crate::forms::structure::Structure;

impl Neighbourhood<'_> {
    pub(super) fn rewirings(&mut self, axis: usize, link: usize) -> Vec<Structure> {
        match self.of.factors[axis].grammar {
            Grammar::Chain | Grammar::Ring => self.reorderings(axis, link),
            _ => [0, 1].into_iter().flat_map(|end| self.graftings(axis, link, end)).collect(),
        }
    }

    /// One end of the link goes to any other place on its own side.
    fn graftings(&self, axis: usize, link: usize, end: usize) -> Vec<Structure> {
        let factor = &self.of.factors[axis];
        let (side, root) = (factor.walk(factor.links[link].ends[end], Some(link)), factor.root());
        let graft = |&(node, way): &(usize, Option<usize>)| {
            let (way, mut changed) = (way?, self.of.clone());
            let node = match factor.grammar {
                Grammar::Tree => changed.grow(axis, Production::Within(way)),
                _ => node,
            };
            changed.factors[axis].links[link].ends[end] = node;
            if self.directed {
                changed.factors[axis].hang_from(root);
            }
            Some(changed)
        };
        let mut found: Vec<_> = side.iter().filter_map(graft).collect();
        if self.directed && end == 1 {
            // The lower part goes on top: as it hangs, or above the old root.
            let [mut turned, mut raised] = [self.of.clone(), self.of.clone()];
            let child = factor.links[link].ends[1];
            turned.factors[axis].hang_from(child);
            raised.factors[axis].links[link].ends = [child, root];
            found.extend([turned, raised]);
        }
        found
    }

    /// A stretch that starts or ends at the link is reversed, or changes places with the next.
    fn reorderings(&mut self, axis: usize, link: usize) -> Vec<Structure> {
        let factor = &self.of.factors[axis];
        let mut line = factor.line();
        let cut = line.iter().position(|&node| node == factor.links[link].ends[1]).unwrap_or(0);
        let cut = if factor.grammar == Grammar::Ring {
            line.rotate_left(cut);
            0
        } else {
            cut
        };
        let mut lines = Vec::new();
        for other in (0..=line.len()).filter(|other| other.abs_diff(cut) > 1) {
            let stretch = cut.min(other)..cut.max(other);
            let mut changed = [line.clone(), line.clone(), line.clone()];
            changed[0][stretch.clone()].reverse();
            for (line, turn) in changed[1..].iter_mut().zip([false, !self.directed]) {
                let (stretch, first) =
                    (&mut line[stretch.clone()], self.generator.random_range(1..stretch.len()));
                if turn {
                    stretch[..first].reverse();
                }
                stretch.rotate_left(first);
            }
            lines.extend(changed);
        }
        line.rotate_left(cut);
        lines.push(line);
        lines.iter().map(|line| self.of.clone().with_line(axis, line)).collect()
    }
}
