//! Latent features, however many there are: the Indian buffet process.

mod buffet;
mod report;
#[cfg(test)]
mod tests;
mod weights;

use buffet::{Buffet, Feature};
use faer::Mat;

use crate::measurements::STANDARDISED;
use crate::moments::{mean, mean_and_spread};
use crate::sampling::shares;
use crate::{Measurements, Sampling, StructureError};

/// Each row of a table as a base, plus the weights of the features that its entity has, plus noise.
#[derive(Debug, Clone)]
pub struct LatentFeatures {
    table: Measurements,
    /// The most probable sample, without the column of ones.
    features: Vec<Feature>,
    weights: Vec<Vec<f64>>,
    base: Vec<f64>,
    explained: f64,
    rescaled: bool,
    samples: Vec<Vec<Feature>>,
    warnings: Vec<String>,
}

struct Sample {
    features: Vec<Feature>,
    weights: Vec<Vec<f64>>,
    joint: f64,
}

impl LatentFeatures {
    /// Finds up to 100 features among 2 to 20,000 entities. Any cell may be missing.
    pub fn find(table: &Measurements, sampling: &Sampling) -> Result<Self, StructureError> {
        StructureError::check_size(
            "the model of features",
            "entities",
            [2, 20_000],
            table.entities().len(),
        )?;
        table.check_rows()?;
        let table = table.as_numbers();
        let standardised = table.standardised_if_unequal();
        let (scaled, rescaled) = (
            standardised.as_ref().unwrap_or(&table),
            standardised.is_some().then(|| STANDARDISED.into()),
        );
        let moments = |table: &Measurements| {
            table.cells().col_iter().map(|x| mean_and_spread(x.iter().copied())).collect::<Vec<_>>()
        };
        let (own, common) = (moments(&table), moments(scaled));
        let spread = mean(common.iter().map(|[_, spread]| spread * spread)).sqrt();
        if spread.is_nan() || spread == 0.0 {
            return Err(StructureError::nothing_differs());
        }
        // Columns that never vary would make the noise seem smaller than it is.
        let varied: Vec<_> =
            (0..own.len()).filter(|&column| common[column][1] > 1e-9 * spread).collect();
        // A base near 0 tells a feature from its absence, so data is centred only if it is far from 0.
        let far = mean(varied.iter().map(|&x| common[x][0].powi(2))).sqrt() > 4.0 * spread;
        let centre = |column: usize| if far { common[column][0] } else { 0.0 };
        let data = Mat::from_fn(table.entities().len(), varied.len(), |row, x| {
            (scaled.cells()[(row, varied[x])] - centre(varied[x])) / spread
        });

        let keep = |buffet: &Buffet| Sample {
            features: buffet.features[1..].to_vec(),
            weights: buffet.mean_weights(),
            joint: buffet.joint(),
        };
        let mut chains = sampling.run(|_| Buffet::new(data.as_ref()), Buffet::sweep, keep)?;
        // A chain that stays far below another is stuck at a poor peak, of next to no mass.
        let levels = |chain: &[Sample]| mean_and_spread(chain.iter().map(|sample| sample.joint));
        let [top, swing] = chains
            .iter()
            .map(|x| levels(x))
            .max_by(|a, b| a[0].total_cmp(&b[0]))
            .expect("there are chains");
        chains.retain(|chain| levels(chain)[0] >= top - 5.0 - 2.0 * swing);
        let best = chains
            .iter()
            .flatten()
            .max_by(|a, b| a.joint.total_cmp(&b.joint))
            .expect("there are samples");

        let fitted = |row: usize, x: usize| {
            best.weights[0][x]
                + best
                    .features
                    .iter()
                    .zip(&best.weights[1..])
                    .filter(|f| f.0[row])
                    .map(|f| f.1[x])
                    .sum::<f64>()
        };
        let unexplained = |cell: &dyn Fn(usize, usize) -> f64| {
            mean(
                (0..data.nrows())
                    .flat_map(|row| (0..varied.len()).map(move |x| cell(row, x).powi(2))),
            )
        };
        let variance = unexplained(&|row, x| {
            (scaled.cells()[(row, varied[x])] - common[varied[x]][0]) / spread
        });
        let explained = 1.0 - unexplained(&|row, x| data[(row, x)] - fitted(row, x)) / variance;
        let in_units = |weights: &Vec<f64>| {
            let mut all = vec![0.0; own.len()];
            varied
                .iter()
                .zip(weights)
                .for_each(|(&x, weight)| all[x] = weight * spread * own[x][1] / common[x][1]);
            all
        };
        let mut features: Vec<_> =
            best.features.iter().cloned().zip(best.weights[1..].iter().map(in_units)).collect();
        features.sort_by_cached_key(|(feature, _)| {
            std::cmp::Reverse(feature.iter().filter(|&&has| has).count())
        });
        let (features, weights): (Vec<_>, _) = features.into_iter().unzip();
        let offsets: Vec<_> = varied
            .iter()
            .zip(&best.weights[0])
            .map(|(&x, weight)| weight + (centre(x) - common[x][0]) / spread)
            .collect();
        let base =
            in_units(&offsets).iter().zip(&own).map(|(offset, [mean, _])| mean + offset).collect();
        let full = (features.len() + 5 > buffet::MOST_FEATURES).then(|| {
            "the features are at their limit, so the model does not suit this data".into()
        });
        let lone = (chains.len() == 1).then(|| {
            "only one chain found these features; more sweeps may find better ones".into()
        });
        let samples = chains.into_iter().flatten().map(|sample| sample.features).collect();
        Ok(Self {
            table,
            features,
            weights,
            base,
            explained,
            rescaled: rescaled.is_some(),
            samples,
            warnings: [rescaled, full, lone].into_iter().flatten().collect(),
        })
    }

    /// For each feature of the most probable sample, whether each entity has it. The most common
    /// comes first.
    pub fn features(&self) -> &[Vec<bool>] {
        &self.features
    }

    /// What each feature adds to each column, in its units. A category has a column for each word.
    pub fn weights(&self) -> &[Vec<f64>] {
        &self.weights
    }

    /// The row of an entity without features.
    pub fn base(&self) -> &[f64] {
        &self.base
    }

    /// The chance that two entities have a feature in common.
    pub fn shared(&self, first: usize, second: usize) -> f64 {
        mean(
            self.samples
                .iter()
                .map(|sample| f64::from(sample.iter().any(|x| x[first] && x[second]))),
        )
    }

    /// Each number of features that the samples have, with its chance.
    pub fn counts(&self) -> Vec<(usize, f64)> {
        shares(self.samples.iter().map(Vec::len))
    }
}
