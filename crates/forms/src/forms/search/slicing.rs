//! Chains, rings and their products, from cutting the entities' principal coordinates into slices.

use std::f64::consts::TAU;

use graphnets_data::Generator;
use rand::RngExt;

use crate::forms::grammar::Grammar;
use crate::forms::structure::Structure;

/// A chain slices one coordinate, and a ring the angle in the plane of two.
#[derive(Debug, Clone)]
pub(super) struct Slicing {
    grammars: [Grammar; 2],
    /// Three or more orthogonal coordinates. The factors take them from the front.
    views: Vec<Vec<f64>>,
    sizes: [usize; 2],
}

impl Slicing {
    /// With about so many cells.
    pub fn random(
        grammars: [Grammar; 2],
        cells: f64,
        components: &[Vec<f64>],
        generator: &mut Generator,
    ) -> Self {
        let power =
            if grammars[1] == Grammar::Point { 1.0 } else { generator.random_range(0.2..0.8) };
        let rows = cells.powf(power).round().max(1.0);
        let sizes = [rows, (cells / rows).round().max(1.0)].map(|size| size as usize);
        let mut slicing = Self { grammars, views: components.to_vec(), sizes };
        let last = usize::from(grammars[1] == Grammar::Ring) + 1;
        // A long side has several components before the short side has one.
        if generator.random_bool(0.5) {
            slicing.views.swap(last, generator.random_range(last..components.len()));
        }
        // Sides of one length mix their components.
        if generator.random_bool(0.5) {
            slicing.turn([0, 1], generator.random_range(0.0..TAU));
        }
        if grammars[1] == Grammar::Ring {
            slicing.views.swap(0, generator.random_range(0..3));
        }
        slicing
    }

    /// The same, seen from a little aside.
    pub fn nudged(&self, generator: &mut Generator) -> Self {
        let (mut nudged, used) = (self.clone(), generator.random_range(0..3));
        let other = (used + generator.random_range(1..self.views.len())) % self.views.len();
        nudged.turn([used, other], generator.random_range(-0.8_f64..0.8).powi(3));
        nudged
    }

    fn turn(&mut self, plane: [usize; 2], angle: f64) {
        let (sin, cos) = angle.sin_cos();
        let [first, second] = self.views.get_disjoint_mut(plane).expect("a plane has two views");
        for (x, y) in first.iter_mut().zip(second) {
            (*x, *y) = (cos * *x + sin * *y, cos * *y - sin * *x);
        }
    }

    pub fn structure(&self) -> Structure {
        let (mut views, entities) = (self.views.iter(), self.views[0].len());
        let mut view = || views.next().expect("there are three views");
        let coordinates = self.grammars.map(|grammar| match grammar {
            Grammar::Ring => view().iter().zip(view()).map(|(y, &x)| y.atan2(x)).collect(),
            Grammar::Point => vec![0.0; entities],
            _ => view().clone(),
        });
        let [rows, columns] = [0, 1].map(|axis| slices(&coordinates[axis], self.sizes[axis]));
        let places = rows.into_iter().zip(columns).map(<[usize; 2]>::from).collect();
        let stalks = Structure::whole(self.grammars, entities).stalks;
        Structure { places, stalks, ..Structure::lattice(self.grammars, self.sizes) }.tidied()
    }
}

/// k-means on a line, from slices of one size.
fn slices(coordinates: &[f64], count: usize) -> Vec<usize> {
    let mut sorted = coordinates.to_vec();
    sorted.sort_by(f64::total_cmp);
    let mut borders: Vec<_> =
        (1..count).map(|slice| sorted[slice * sorted.len() / count]).collect();
    let slice_of = |borders: &[f64], x: f64| borders.partition_point(|&border| border <= x);
    for _ in 0..3 {
        let groups = sorted.chunk_by(|&a, &b| slice_of(&borders, a) == slice_of(&borders, b));
        let means: Vec<_> = groups.map(|x| x.iter().sum::<f64>() / x.len() as f64).collect();
        borders = means.array_windows().map(|[low, high]| low.midpoint(*high)).collect();
    }
    coordinates.iter().map(|&x| slice_of(&borders, x)).collect()
}
