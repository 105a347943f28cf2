//! Structures to start from, other than a single cluster.

use super::Distances;
use crate::forms::grammar::{Grammar, Production};
use crate::forms::structure::Structure;

/// A hierarchy with one entity at each node: the shortest tree that spans them.
pub(super) fn spanning(distances: &Distances, root: usize) -> Structure {
    let count = distances.entities();
    let mut tree = Structure::whole([Grammar::Hierarchy, Grammar::Point], count);
    let mut waiting: Vec<_> = (0..count).filter(|&x| x != root).map(|x| [x, root]).collect();
    let apart = |&[a, b]: &[usize; 2]| distances.tie(a, b);
    while let Some(next) =
        (0..waiting.len()).min_by(|&a, &b| apart(&waiting[a]).total_cmp(&apart(&waiting[b])))
    {
        let [entity, parent] = waiting.swap_remove(next);
        let production = Production::After(tree.places[parent][0]);
        tree = tree.with_node(0, production, &[entity]);
        for pair in waiting.iter_mut().filter(|pair| apart(&[pair[0], entity]) < apart(pair)) {
            pair[1] = entity;
        }
    }
    tree
}

/// The clusters of one structure in another form, as near as may be to how they were arranged.
pub(super) fn recast(source: &Structure, grammars: [Grammar; 2], turned: bool) -> Structure {
    let mut target = Structure::whole(grammars, source.places.len());
    (target.stalks, target.sigma) = (source.stalks.clone(), source.sigma);
    for axis in target.axes() {
        let from = axis ^ usize::from(turned);
        let factor = &source.factors[from];
        let walk = match factor.grammar {
            Grammar::Partition => (0..factor.nodes).map(|node| (node, None)).collect(),
            _ => factor.walk(factor.root(), None),
        };
        let (mut images, mut last) = (vec![0; factor.nodes], 0);
        for &(node, link) in &walk[1..] {
            let parent =
                link.map_or(last, |x| images[factor.links[x].ends.iter().sum::<usize>() - node]);
            let productions = match grammars[axis] {
                Grammar::Hierarchy => vec![Production::After(parent)],
                Grammar::Tree => target.factors[axis].productions_at(parent),
                _ => vec![target.factors[axis].production_at_end()],
            };
            last = target.grow(axis, productions[0]);
            images[node] = last;
        }
        target.forget_lengths(axis);
        target
            .places
            .iter_mut()
            .zip(&source.places)
            .for_each(|(cell, old)| cell[axis] = images[old[from]]);
    }
    target.tidied()
}
