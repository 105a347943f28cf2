//! Graphs from the prior, and features from graphs.

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, Side};
use graphnets_data::Generator;
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::{Exp1, StandardNormal};

use super::gaussian::MEAN_LENGTH;
use super::grammar::Production;
use super::prior::by_size;
use super::structure::Structure;
use super::{ClusterGraph, Form, Hypothesis};
use crate::logs::draw;
use crate::{Measurements, StructureError};

impl ClusterGraph {
    /// A draw from the form's prior for 6 to 200 entities, among its
    /// [`distinct`](super::FormSearch::distinct) graphs.
    pub fn random(
        form: Form,
        entities: usize,
        generator: &mut Generator,
    ) -> Result<Self, StructureError> {
        StructureError::check_size("a random graph", "entities", [6, 200], entities)?;
        let (sizes, masses): (Vec<_>, Vec<_>) =
            by_size(Hypothesis::of_features(form), entities, true).into_iter().unzip();
        let sizes = sizes[draw(&masses, generator)];
        let (mut structure, homes) = arrangement(form, sizes, generator);
        let [rows, columns] = sizes.map(|size| onto(entities, size, generator));
        structure.places =
            rows.into_iter().zip(columns).map(|(row, column)| [homes[row], column]).collect();
        structure.stalks.resize(entities, 0.0);
        // A shorter edge would make the field's matrix all but singular.
        let mut lengths =
            std::iter::repeat_with(|| (MEAN_LENGTH * generator.sample::<f64, _>(Exp1)).max(1e-3));
        structure.set_lengths(lengths.next().map_or(1.0, f64::recip), lengths);
        Ok(structure.graph(false))
    }

    /// A chain, a ring, a grid or a cylinder of so many rows and columns, without entities.
    pub(crate) fn lattice(form: Form, sizes: [usize; 2]) -> Self {
        Structure::lattice(form.grammars(), sizes).graph(false)
    }

    /// Over the entities and then the clusters.
    pub(super) fn precision(&self) -> Mat<f64> {
        let entities = self.members.len();
        let mut precision = Mat::<f64>::zeros(entities + self.clusters, entities + self.clusters);
        let stalks = self
            .members
            .iter()
            .enumerate()
            .map(|(entity, &(home, length))| ([entity, entities + home], length));
        for ([a, b], length) in stalks
            .chain(self.links.iter().map(|&(ends, length)| (ends.map(|x| entities + x), length)))
        {
            for (entry, sign) in [((a, a), 1.0), ((b, b), 1.0), ((a, b), -1.0), ((b, a), -1.0)] {
                precision[entry] += sign / length;
            }
        }
        (0..entities).for_each(|entity| precision[(entity, entity)] += self.sigma.powi(-2));
        precision
    }

    /// Synthetic features, each of which varies smoothly over the graph.
    ///
    /// # Panics
    /// If a length or σ is not above 0, or a cluster is cut off from all entities.
    pub fn sample_features(&self, count: usize, generator: &mut Generator) -> Measurements {
        let entities = self.members.len();
        let precision = self.precision();
        let factored =
            |matrix: faer::MatRef<f64>| matrix.llt(Side::Lower).expect("the graph is sound");
        let root = factored(factored(precision.as_ref()).inverse().get(..entities, ..entities));
        Measurements::from_cells(
            root.L()
                * Mat::from_fn(entities, count, |_, _| generator.sample::<f64, _>(StandardNormal)),
        )
    }
}

/// Clusters of the form, each arrangement equally likely, and the first factor's nodes for members.
fn arrangement(
    form: Form,
    [count, columns]: [usize; 2],
    generator: &mut Generator,
) -> (Structure, Vec<usize>) {
    let (mut structure, mut homes) = (Structure::whole(form.grammars(), 0), vec![0]);
    match form {
        Form::Hierarchy => {
            // Aldous and Broder: a random walk's first steps to each node make a uniform tree.
            let (mut nodes, mut here) = ([vec![Some(0)], vec![None; count - 1]].concat(), 0);
            while homes.len() < count {
                here = *nodes[generator.random_range(0..count)].get_or_insert_with(|| {
                    homes.push(structure.grow(0, Production::After(here)));
                    homes[homes.len() - 1]
                });
            }
            if !structure.factors[0].branches() {
                return arrangement(form, [count, columns], generator);
            }
        }
        Form::Tree | Form::Partition | Form::Connected => homes.extend((1..count).map(|_| {
            let production =
                *structure.factors[0].productions().choose(generator).expect("there is one");
            structure.grow(0, production)
        })),
        _ => return (Structure::lattice(form.grammars(), [count, columns]), (0..count).collect()),
    }
    (structure, homes)
}

/// A cluster for each entity, uniformly among the ways that leave none empty.
fn onto(entities: usize, clusters: usize, generator: &mut Generator) -> Vec<usize> {
    // ln of the ways for so many more entities to fill so many clusters that are still empty.
    let mut ways = vec![[vec![0.0], vec![f64::NEG_INFINITY; clusters]].concat()];
    let choices = |later: &[f64], empty: usize| {
        [
            ((clusters - empty) as f64).ln() + later[empty],
            (empty as f64).ln() + later[empty.saturating_sub(1)],
        ]
    };
    for more in 0..entities {
        ways.push(
            (0..=clusters).map(|empty| crate::logs::ln_sum(choices(&ways[more], empty))).collect(),
        );
    }
    let (mut order, mut empty): (Vec<_>, _) = ((0..clusters).collect(), clusters);
    rand::seq::SliceRandom::shuffle(&mut order[..], generator);
    let mut next = |later: &Vec<f64>| {
        let opens = draw(&choices(later, empty), generator);
        empty -= opens;
        order[if opens == 1 { empty } else { generator.random_range(empty..clusters) }]
    };
    ways[..entities].iter().rev().map(&mut next).collect()
}
