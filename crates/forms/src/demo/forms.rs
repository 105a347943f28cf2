//! Which form did these features come from?

use std::ops::RangeInclusive;

use faer::linalg::solvers::DenseSolveCore;
use faer::{Mat, MatRef, Side};
use graphnets_data::{Generator, Target};
use graphnets_graph::{Graph, GraphError, Level};
use rand::RngExt;

use super::problem::{Problem, complete_graph, pairs};
use crate::moments::{mean, mean_and_spread};
use crate::{ClusterGraph, Form, FormSearch, Measurements, Observations, StructureError};

/// Features cannot tell an order from a chain.
pub(super) const FORMS: [Form; 7] = {
    use Form::*;
    [Partition, Chain, Ring, Hierarchy, Tree, Grid, Cylinder]
};
/// The binary logarithm of the number of features is uniform here.
pub(super) const DOUBLINGS: RangeInclusive<f64> = 4.0..=10.0;

/// Features from a graph from the prior of one of the [`FORMS`].
pub(super) struct Table {
    pub form: usize,
    pub cells: Mat<f64>,
}

impl Table {
    pub fn of_form(
        form: usize,
        [entities, features]: [usize; 2],
        generator: &mut Generator,
    ) -> Self {
        let graph =
            ClusterGraph::random(FORMS[form], entities, generator).expect("the size is in range");
        Self { form, cells: graph.sample_features(features, generator).cells().to_owned() }
    }

    /// The mean product of each two rows.
    pub fn products(cells: MatRef<f64>) -> Mat<f64> {
        cells * cells.transpose() / cells.ncols() as f64
    }

    pub fn squared_distance(products: &Mat<f64>, [a, b]: [usize; 2]) -> f64 {
        products[(a, a)] + products[(b, b)] - 2.0 * products[(a, b)]
    }
}

impl Problem for Table {
    const NAME: &str = "forms";
    const LEVEL: Level = Level::Globals;
    const TRAINING_ENTITIES: RangeInclusive<usize> = 8..=13;
    const TEST_ENTITIES: usize = 16;
    const SETS: [usize; 2] = [32_000, 200];

    fn random(entities: usize, generator: &mut Generator) -> Self {
        let (form, features) =
            (generator.random_range(0..FORMS.len()), generator.random_range(DOUBLINGS).exp2());
        Self::of_form(form, [entities, features as usize], generator)
    }

    /// The inputs are statistics that any table has, and none is made for a form. Messages along
    /// edges cannot compare two rows of distances, so each pair is told how its two differ.
    fn graph(&self) -> Result<Graph, GraphError> {
        let ((entities, features), mut products) =
            (self.cells.shape(), Self::products(self.cells.as_ref()));
        let distances =
            Mat::from_fn(entities, entities, |a, b| Self::squared_distance(&products, [a, b]));
        let (usual, root) =
            (mean(pairs(entities).map(|[a, b]| distances[(a, b)])), (features as f64).sqrt());
        let (distances, centring) = (
            distances / usual,
            Mat::from_fn(entities, entities, |a, b| f64::from(a == b) - 1.0 / entities as f64),
        );
        let centred = &centring * &products * &centring / usual;
        let spectrum =
            centred.self_adjoint_eigenvalues(Side::Lower).expect("the entries are finite");
        (0..entities).for_each(|entity| products[(entity, entity)] += usual / features as f64);
        let precision = products.llt(Side::Lower).expect("the ridge is positive").inverse() * usual;

        let edge = |[a, b]: [usize; 2]| {
            let (partial, distance) = (
                -precision[(a, b)] / (precision[(a, a)] * precision[(b, b)]).sqrt(),
                distances[(a, b)],
            );
            let others = (0..entities).filter(|&c| c != a && c != b);
            let [shift, spread] =
                mean_and_spread(others.map(|c| distances[(a, c)] - distances[(b, c)]));
            [
                2.0 * distance - 2.0,
                distance.ln(),
                5.0 * centred[(a, b)],
                5.0 * partial,
                (partial * root).asinh(),
                (-5.0 * precision[(a, b)]).asinh(),
                3.0 * shift,
                4.0 * spread - 1.5,
                spread.ln() + 1.5,
                (spread * root / distance.sqrt()).ln() - 1.0,
            ]
        };
        let node = |x: usize| [(products[(x, x)] / usual).ln(), precision[(x, x)].ln() - 1.0];
        let globals: [_; 8] = std::array::from_fn(|place| match place {
            0 => (features as f64 / 128.0).ln(),
            1 => usual.ln(),
            _ => (spectrum[entities + 1 - place] / entities as f64).ln() + 3.0,
        });
        complete_graph(entities, edge, node, globals)
    }

    fn target(&self) -> Target {
        Target::classes([self.form], FORMS.len())
    }

    fn bayesian(&self) -> Result<Vec<Vec<f32>>, StructureError> {
        let data = Observations::of_draws(&Measurements::from_cells(self.cells.clone()));
        let ranking = FormSearch { forms: FORMS.into(), distinct: true, ..FormSearch::default() }
            .rank(&data)?;
        let score = |form: &Form| {
            ranking
                .iter()
                .find(|fit| fit.hypothesis.form == *form)
                .map(|fit| (fit.score - ranking[0].score) as f32)
        };
        Ok(vec![FORMS.iter().filter_map(score).collect()])
    }
}
