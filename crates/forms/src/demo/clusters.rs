//! Which points share a cluster?

use std::ops::RangeInclusive;

use faer::{Mat, Side};
use graphnets_data::{Generator, Target};
use graphnets_graph::{Graph, GraphError, Level};
use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};

use super::problem::{Problem, complete_graph, pairs};
use crate::clusters::{LN_STRENGTHS, ROOM};
use crate::moments::mean_and_spread;
use crate::{Clustering, Measurements, Sampling, StructureError};

/// Points in the plane, from the mixture's prior.
pub(super) struct Points {
    places: Vec<[f64; 2]>,
    labels: Vec<usize>,
}

impl Problem for Points {
    const NAME: &str = "clusters";
    const LEVEL: Level = Level::Edges;
    const TRAINING_ENTITIES: RangeInclusive<usize> = 10..=24;
    const TEST_ENTITIES: usize = 32;
    const SETS: [usize; 2] = [4800, 300];

    fn random(entities: usize, generator: &mut Generator) -> Self {
        let (alpha, strength) =
            (generator.sample::<f64, _>(Exp1), generator.random_range(LN_STRENGTHS).exp());
        let mut labels: Vec<usize> = Vec::new();
        for item in 0..entities {
            let beside = generator.random_range(0.0..item as f64 + alpha) as usize;
            labels.push(labels.get(beside).copied().unwrap_or(item));
        }
        let mut normal = |rows, columns| {
            Mat::from_fn(rows, columns, |_, _| generator.sample::<f64, _>(StandardNormal))
        };
        let mut places = vec![[0.0; 2]; entities];
        for cluster in (0..entities).filter(|&item| labels[item] == item) {
            // The precision is Wishart, with five degrees of freedom.
            let draws = normal(2, 5) / (2.0 * strength).sqrt();
            let root =
                (&draws * draws.transpose()).llt(Side::Lower).expect("five draws span the plane");
            let centre = normal(2, 1) * (ROOM / strength).sqrt();
            for item in (0..entities).filter(|&item| labels[item] == cluster) {
                let mut place = &centre + normal(2, 1);
                root.L().transpose().solve_upper_triangular_in_place(&mut place);
                places[item] = [place[(0, 0)], place[(1, 0)]];
            }
        }
        Self { places, labels }
    }

    fn graph(&self) -> Result<Graph, GraphError> {
        let scales =
            [0, 1].map(|axis| mean_and_spread(self.places.iter().map(|place| place[axis])));
        let place = |item: usize| {
            [0, 1].map(|axis| (self.places[item][axis] - scales[axis][0]) / scales[axis][1])
        };
        let edge = |pair: [usize; 2]| {
            let [[x, y], [to_x, to_y]] = pair.map(place);
            let (x, y) = (to_x - x, to_y - y);
            [x, y, 0.5 * (x * x + y * y + 1e-4).ln()]
        };
        complete_graph(self.places.len(), edge, place, [scales[0][1].ln(), scales[1][1].ln()])
    }

    fn target(&self) -> Target {
        Target::classes(
            pairs(self.labels.len()).map(|[a, b]| usize::from(self.labels[a] == self.labels[b])),
            2,
        )
    }

    fn bayesian(&self) -> Result<Vec<Vec<f32>>, StructureError> {
        let found =
            Clustering::of_draws(&Measurements::from_rows(&self.places)?, &Sampling::default())?;
        Ok(pairs(self.labels.len()).map(|[a, b]| vec![0.5, found.together(a, b) as f32]).collect())
    }
}
