//! How unlike the entities are. This only guides proposals, and is no part of a score.

use faer::{Mat, Side};

const COMPONENTS: usize = 7;

#[derive(Debug, Clone)]
pub(in crate::forms) struct Distances {
    squares: Mat<f64>,
    /// Low for entities that are likely neighbours.
    ties: Mat<f64>,
    components: Vec<Vec<f64>>,
}

impl Distances {
    pub fn new(squares: Mat<f64>, ties: Option<Mat<f64>>) -> Self {
        let count = squares.nrows();
        let means: Vec<_> = squares.col_iter().map(|column| column.sum() / count as f64).collect();
        let mean = means.iter().sum::<f64>() / count as f64;
        let products =
            Mat::from_fn(count, count, |a, b| means[a] + means[b] - mean - squares[(a, b)]);
        let vectors =
            products.self_adjoint_eigen(Side::Lower).map_or(products, |x| x.U().to_owned());
        let columns = vectors.col_iter().rev().map(|column| column.iter().copied().collect());
        let mut components: Vec<_> = columns.take(COMPONENTS).collect();
        components.resize(components.len().max(3), vec![0.0; count]);
        Self { ties: ties.unwrap_or_else(|| squares.clone()), squares, components }
    }

    pub fn entities(&self) -> usize {
        self.squares.nrows()
    }

    pub fn tie(&self, a: usize, b: usize) -> f64 {
        self.ties[(a, b)]
    }

    /// Three or more principal coordinates, the widest first.
    pub fn components(&self) -> &[Vec<f64>] {
        &self.components
    }

    /// The entities, from the nearest to this one.
    pub fn nearest(&self, entity: usize) -> Vec<usize> {
        let mut others: Vec<_> = (0..self.entities()).collect();
        others.sort_by(|&a, &b| self.squares[(entity, a)].total_cmp(&self.squares[(entity, b)]));
        others
    }

    /// Two or more members, cut where they fall most clearly apart on the line between two poles.
    pub fn halves(&self, members: &[usize], [from, to]: [usize; 2]) -> [Vec<usize>; 2] {
        let along = |entity: usize| self.squares[(entity, from)] - self.squares[(entity, to)];
        let mut members = members.to_vec();
        members.sort_by(|&a, &b| along(a).total_cmp(&along(b)));
        let count = members.len() as f64;
        let (mean, mut below) = (members.iter().map(|&x| along(x)).sum::<f64>() / count, 0.0);
        let spreads = (1..members.len()).map(|cut| {
            below += along(members[cut - 1]) - mean;
            (below * below / (cut as f64 * (count - cut as f64)), cut)
        });
        let cut = spreads.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(1, |best| best.1);
        [members.split_off(cut), members]
    }
}
