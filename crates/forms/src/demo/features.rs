//! Which entities have a latent feature in common?

use std::ops::RangeInclusive;

use faer::Mat;
use graphnets_data::{Generator, Target};
use graphnets_graph::{Graph, GraphError, Level};
use rand::RngExt;
use rand_distr::{Poisson, StandardNormal};

use super::forms::Table;
use super::problem::{Problem, complete_graph, pairs};
use crate::{LatentFeatures, Measurements, Sampling, StructureError};

const COLUMNS: usize = 16;

/// Rows from the Indian buffet process with α from 0.5 to 2, a base and weights of spread 1, and noise of 0.3 to 0.8.
pub(super) struct Rows {
    cells: Mat<f64>,
    /// The number of features that each two share.
    shared: Mat<f64>,
}

impl Problem for Rows {
    const NAME: &str = "features";
    const LEVEL: Level = Level::Edges;
    const TRAINING_ENTITIES: RangeInclusive<usize> = 8..=18;
    const TEST_ENTITIES: usize = 24;
    const SETS: [usize; 2] = [6400, 200];

    fn random(entities: usize, generator: &mut Generator) -> Self {
        let (alpha, noise) = (generator.random_range(0.5..2.0), generator.random_range(0.3..0.8));
        let mut owners: Vec<Vec<usize>> = Vec::new();
        for entity in 0..entities {
            for owners in &mut owners {
                owners
                    .extend((generator.random_range(0..=entity) < owners.len()).then_some(entity));
            }
            let new: f64 =
                generator.sample(Poisson::new(alpha / (entity + 1) as f64).expect("it is above 0"));
            owners.extend(vec![vec![entity]; new as usize]);
        }
        let owned = Mat::from_fn(entities, owners.len(), |entity, x| {
            f64::from(owners[x].contains(&entity))
        });
        let mut normal =
            |rows| Mat::from_fn(rows, COLUMNS, |_, _| generator.sample::<f64, _>(StandardNormal));
        Self {
            cells: Mat::<f64>::ones(entities, 1) * normal(1)
                + &owned * normal(owners.len())
                + normal(entities) * noise,
            shared: &owned * owned.transpose(),
        }
    }

    fn graph(&self) -> Result<Graph, GraphError> {
        let (entities, products) = (self.cells.nrows(), Table::products(self.cells.as_ref()));
        let centred =
            &self.cells - Mat::full(entities, entities, 1.0 / entities as f64) * &self.cells;
        let centred = Table::products(centred.as_ref());
        let edge = |[a, b]: [usize; 2]| {
            [
                products[(a, b)] - 2.0,
                2.0 * centred[(a, b)],
                Table::squared_distance(&products, [a, b]).ln(),
            ]
        };
        complete_graph(entities, edge, |x| [products[(x, x)].ln(), centred[(x, x)].ln()], [1.0])
    }

    fn target(&self) -> Target {
        Target::classes(
            pairs(self.cells.nrows()).map(|[a, b]| usize::from(self.shared[(a, b)] > 0.0)),
            2,
        )
    }

    fn bayesian(&self) -> Result<Vec<Vec<f32>>, StructureError> {
        let found = LatentFeatures::find(
            &Measurements::from_cells(self.cells.clone()),
            &Sampling::default(),
        )?;
        Ok(pairs(self.cells.nrows()).map(|[a, b]| vec![0.5, found.shared(a, b) as f32]).collect())
    }
}
