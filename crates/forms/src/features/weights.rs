//! What the rows say of the features' weights, kept up to date as one row leaves and comes back.

use crate::climb::dot;

/// The posterior of A: its means, and (ZᵀZ + ridge)⁻¹, which is its covariance over the noise's.
pub(super) struct Weights {
    pub inverse: Vec<Vec<f64>>,
    pub means: Vec<Vec<f64>>,
    pub owners: Vec<usize>,
}

impl Weights {
    /// The inverse times z, z times that, and the row less its expected value.
    pub fn predict(&self, own: &[bool], row: &[f64]) -> (Vec<f64>, f64, Vec<f64>) {
        let (mut pull, mut rest) = (vec![0.0; own.len()], row.to_vec());
        for feature in (0..own.len()).filter(|&feature| own[feature]) {
            add(&mut pull, 1.0, &self.inverse[feature]);
            add(&mut rest, -1.0, &self.means[feature]);
        }
        let doubt = dot(&pull, &own.iter().map(|&has| f64::from(has)).collect::<Vec<_>>());
        (pull, doubt, rest)
    }

    /// Adds a row, or with `sign` −1 takes it out.
    pub fn shift(&mut self, own: &[bool], row: &[f64], sign: f64) {
        let (pull, doubt, rest) = self.predict(own, row);
        for (feature, along) in pull.iter().enumerate() {
            let share = sign * along / (1.0 + sign * doubt);
            add(&mut self.inverse[feature], -share, &pull);
            add(&mut self.means[feature], share, &rest);
            self.owners[feature] =
                self.owners[feature].strict_add_signed(sign as isize * isize::from(own[feature]));
        }
    }

    pub fn add_feature(&mut self, variance: f64) {
        self.inverse.iter_mut().for_each(|row| row.push(0.0));
        self.inverse.push([vec![0.0; self.owners.len()], vec![variance]].concat());
        self.means.push(vec![0.0; self.means[0].len()]);
        self.owners.push(0);
    }
}

pub(super) fn add(sums: &mut [f64], factor: f64, terms: &[f64]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += factor * term);
}
