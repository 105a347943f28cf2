//! What is a function's value between and beyond the points that are known?

use std::ops::RangeInclusive;

use faer::{Col, Side};
use graphnets_data::{Generator, Target};
use graphnets_graph::{Graph, GraphError, Level};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_distr::StandardNormal;

use super::problem::{Problem, complete_graph};
use crate::logs::ln_sum;
use crate::{Factor, GaussianProcess, Kernel, Series, StructureError, Term};

/// Points from 0 to 1 on a function from one of the [`kernels`]. Every fourth is asked for.
pub(super) struct Curve {
    points: Vec<(f64, f64)>,
}

fn is_asked(point: usize) -> bool {
    point % 4 == 3
}

/// Smooth, uneven and periodic, each with a constant or with a line too.
fn kernels() -> Vec<Kernel> {
    let shapes = [
        Factor::SquaredExponential { length: 0.1 },
        Factor::SquaredExponential { length: 0.3 },
        Factor::RationalQuadratic { length: 0.15, alpha: 0.5 },
        Factor::Periodic { period: 0.3, length: 1.2 },
    ];
    let kernel = |shape, slope| {
        let terms =
            [(0.5, vec![]), (0.7, vec![shape]), (slope, vec![Factor::Linear { origin: 0.5 }])];
        Kernel {
            terms: terms.map(|(variance, factors)| Term { variance, factors }).into(),
            noise: 0.01,
        }
    };
    shapes.iter().flat_map(|&shape| [0.0, 6.0].map(|slope| kernel(shape, slope))).collect()
}

impl Problem for Curve {
    const NAME: &str = "functions";
    const LEVEL: Level = Level::Nodes;
    const TRAINING_ENTITIES: RangeInclusive<usize> = 8..=20;
    const TEST_ENTITIES: usize = 24;
    const SETS: [usize; 2] = [9600, 1000];

    fn random(entities: usize, generator: &mut Generator) -> Self {
        let kernel = kernels().choose(generator).cloned().expect("there are eight");
        let x: Vec<f64> = (0..entities).map(|_| generator.random()).collect();
        let root = kernel.covariance(&x).llt(Side::Lower).expect("there is noise");
        let y = root.L() * Col::from_fn(entities, |_| generator.sample::<f64, _>(StandardNormal));
        Self { points: x.iter().copied().zip(y.iter().copied()).collect() }
    }

    fn graph(&self) -> Result<Graph, GraphError> {
        let known =
            |point: usize| if is_asked(point) { [0.0; 2] } else { [1.0, self.points[point].1] };
        let edge = |[from, to]: [usize; 2]| {
            let ([given, y], apart) = (known(from), self.points[to].0 - self.points[from].0);
            [4.0 * apart, (apart.abs() + 0.01).ln() + 1.5, given, y]
        };
        let node =
            |point: usize| [4.0 * self.points[point].0 - 2.0, known(point)[0], known(point)[1]];
        complete_graph(self.points.len(), edge, node, [1.0])
    }

    fn target(&self) -> Target {
        Target::rows(self.points.iter().map(|point| [point.1 as f32]))
            .with_mask((0..self.points.len()).map(is_asked))
    }

    /// The mean over the kernels, weighted by their posterior.
    fn bayesian(&self) -> Result<Vec<Vec<f32>>, StructureError> {
        let series =
            Series::new((0..self.points.len()).filter(|&x| !is_asked(x)).map(|x| self.points[x]))?;
        let processes: Vec<_> = kernels()
            .into_iter()
            .map(|x| GaussianProcess::around(0.0, &series, x))
            .collect::<Result<_, _>>()?;
        let (total, places) = (
            ln_sum(processes.iter().map(GaussianProcess::log_likelihood)),
            self.points.iter().map(|x| x.0).collect::<Vec<_>>(),
        );
        let mut means = vec![vec![0.0]; places.len()];
        for process in &processes {
            let weight = (process.log_likelihood() - total).exp();
            means
                .iter_mut()
                .zip(process.predict(&places))
                .for_each(|(mean, [x, _])| mean[0] += (weight * x) as f32);
        }
        Ok(means)
    }
}
