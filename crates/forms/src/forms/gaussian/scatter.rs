//! Features or similarities as the likelihood reads them.

use std::collections::BTreeMap;

use faer::{Mat, MatRef, Side};

use super::lanes::{LANES, Lanes};
use crate::logs::LN_TAU;
use crate::moments::mean;

/// Columns in which the same entities are observed. All that matters of them is their number and
/// XXᵀ, so no more columns are kept than there are entities.
#[derive(Debug, Clone)]
struct Group {
    seen: Vec<bool>,
    features: f64,
    columns: Mat<f64>,
}

/// Some of a group's columns, with what it observes and their share of its features.
type Part<'a> = (&'a Vec<bool>, f64, MatRef<'a, f64>);

/// Eight groups, or parts of groups, side by side.
#[derive(Debug, Clone)]
pub(super) struct Block {
    /// For each entity, 1 where it is not observed.
    pub hidden: Vec<Lanes>,
    pub features: Lanes,
    pub width: usize,
    /// `width` columns for each entity, with 0 where it is not observed.
    pub values: Vec<Lanes>,
    /// The sum of their squares.
    pub squares: Vec<Lanes>,
}

#[derive(Debug, Clone)]
pub(in crate::forms) struct Scatter {
    pub(super) blocks: Vec<Block>,
    pub features: f64,
    pub(super) constant: f64,
}

impl Scatter {
    /// Centres on the mean of all cells, and scales so that the largest covariance in the largest
    /// group is 1. NaN is missing. Some cell must differ from the others.
    pub fn of_features(cells: MatRef<f64>, distances: &Mat<f64>) -> Self {
        let mean = mean(cells.col_iter().flat_map(|column| column.iter().copied()));
        let mut patterns = BTreeMap::<Vec<bool>, Vec<usize>>::new();
        for (place, column) in cells.col_iter().enumerate() {
            patterns.entry(column.iter().map(|x| !x.is_nan()).collect()).or_default().push(place);
        }
        patterns.retain(|seen, _| seen.contains(&true));
        let mut groups: Vec<_> = patterns
            .into_iter()
            .map(|(seen, places)| {
                let centred =
                    |row, x: usize| if seen[row] { cells[(row, places[x])] - mean } else { 0.0 };
                let columns = Mat::from_fn(seen.len(), places.len(), centred);
                Group { features: places.len() as f64, columns, seen }
            })
            .collect();
        let scale = largest_variance(&groups);
        for group in &mut groups {
            group.columns /= scale.sqrt();
            if group.columns.ncols() > cells.nrows() {
                group.columns = root((&group.columns * group.columns.transpose()).as_ref());
            }
        }
        Self::new(groups, &(distances / scale))
    }

    /// The matrix stands for the covariance of so many features.
    pub fn of_similarities(matrix: MatRef<f64>, features: f64, distances: &Mat<f64>) -> Self {
        let columns = root((matrix * features).as_ref());
        Self::new(vec![Group { seen: vec![true; matrix.nrows()], features, columns }], distances)
    }

    /// The same covariances, with the weight of so many features.
    pub fn weighing(&self, features: f64) -> Self {
        let (share, mut blocks) = (features / self.features, self.blocks.clone());
        for block in &mut blocks {
            block.features = block.features * share;
            block.values.iter_mut().for_each(|value| *value = *value * share.sqrt());
            block.squares.iter_mut().for_each(|square| *square = *square * share);
        }
        Self { blocks, features, constant: self.constant * share }
    }

    pub fn halved(&self) -> Self {
        self.weighing(self.features / 2.0)
    }

    fn new(mut groups: Vec<Group>, distances: &Mat<f64>) -> Self {
        let entities = distances.nrows();
        let features = groups.iter().map(|group| group.features).sum::<f64>();
        let cells =
            groups.iter().map(|x| x.features * x.seen.iter().filter(|&&x| x).count() as f64);
        let constant = -0.5 * LN_TAU * cells.sum::<f64>();
        // The normaliser has the form of a group in which nothing is observed, with the sign changed.
        groups.push(Group {
            seen: vec![false; entities],
            features: -features,
            columns: Mat::zeros(entities, 0),
        });

        // Wide groups are cut into parts, to fill the lanes of as few blocks as the groups need.
        let parts = |group: &Group, width: usize| group.columns.ncols().div_ceil(width).max(1);
        let lanes = (groups.len() + 4).next_multiple_of(LANES);
        let fits = |&width: &usize| groups.iter().map(|x| parts(x, width)).sum::<usize>() <= lanes;
        let width = (1..).find(fits).expect("whole groups fit");
        let mut lanes: Vec<_> = groups
            .iter()
            .flat_map(|group| {
                let features = group.features / parts(group, width) as f64;
                (0..parts(group, width)).map(move |part| {
                    let count = width.min(group.columns.ncols() - part * width);
                    (&group.seen, features, group.columns.subcols(part * width, count))
                })
            })
            .collect();
        lanes.sort_by_key(|lane| std::cmp::Reverse(lane.2.ncols()));

        let blur = blur_of_twins(distances);
        let block = |lanes: &[Part]| {
            let across = |value: &dyn Fn(&Part) -> f64| {
                Lanes(std::array::from_fn(|lane| lanes.get(lane).map_or(0.0, value)))
            };
            let (width, rows) = (lanes[0].2.ncols(), 0..entities);
            let value = |row: usize, column: usize| {
                across(&|x| if x.0[row] && column < x.2.ncols() { x.2[(row, column)] } else { 0.0 })
            };
            let square = |row: usize| {
                across(&|x| {
                    if x.0[row] { x.2.row(row).squared_norm_l2() + x.1 * blur[row] } else { 0.0 }
                })
            };
            Block {
                hidden: rows.clone().map(|row| across(&|x| f64::from(!x.0[row]))).collect(),
                features: across(&|x| x.1),
                width,
                values: rows
                    .clone()
                    .flat_map(|row| (0..width).map(move |x| (row, x)))
                    .map(|(row, x)| value(row, x))
                    .collect(),
                squares: rows.map(square).collect(),
            }
        };
        Self { blocks: lanes.chunks(LANES).map(block).collect(), features, constant }
    }
}

/// The largest variance in the group of most columns, unless that is 0.
fn largest_variance(groups: &[Group]) -> f64 {
    let within = |group: &Group| {
        let squares = group.columns.row_iter().map(|row| row.squared_norm_l2());
        (group.features, squares.fold(0.0, f64::max) / group.features)
    };
    let candidates = groups.iter().map(within).filter(|&(_, variance)| variance > 1e-20);
    candidates.reduce(|a, b| if a < b { b } else { a }).map_or(1.0, |(_, variance)| variance)
}

/// X for which XXᵀ is the matrix, which may be singular.
fn root(matrix: MatRef<f64>) -> Mat<f64> {
    let eigen = matrix.self_adjoint_eigen(Side::Lower).expect("the entries are finite");
    eigen.U() * eigen.S().column_vector().map(|value| value.max(0.0).sqrt()).as_diagonal()
}

/// Entities that never differ would have edges of length 0 and an infinite score. They get a little
/// variance of their own, so that they seem half as far apart as the nearest pair that differs.
fn blur_of_twins(distances: &Mat<f64>) -> Vec<f64> {
    const NONE: f64 = 1e-9;
    let entries = distances.col_iter().flat_map(|column| column.iter().copied());
    let least = entries.filter(|&distance| distance > NONE).fold(1.0, f64::min);
    let has_twin = |entity| distances.col(entity).iter().filter(|&&x| x <= NONE).count() > 1;
    (0..distances.nrows()).map(|entity| if has_twin(entity) { least / 8.0 } else { 0.0 }).collect()
}
