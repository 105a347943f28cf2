//! Imagining an entity that completes a relation (Chen, Lu and Holyoak 2013).

use super::Bart;
use super::regression::{best_xi, lambda};
use crate::error::require;
use crate::model::dot;
use crate::{Entities, RelationError};

impl Bart {
    /// The other entities, from the one that best completes "`first` is larger than …" to the worst.
    ///
    /// The missing entity has a normal prior around `first`, and the relation's mean weights update
    /// that. Entities are ranked by their density under the result. `variance` is the prior's, in
    /// units of the features' own: a small one asks for a similar entity, and a large one for an
    /// entity of which the relation surely holds.
    pub fn completions(
        &self,
        entities: &Entities,
        relation: usize,
        first: usize,
        variance: f64,
    ) -> Result<Vec<usize>, RelationError> {
        require(variance > 0.0 && variance.is_finite(), "the variance must be above 0")?;
        let rows = self.preparation.rows(entities, &entities.all())?;
        let cue = &rows[first];
        let (first_role, second_role) = self.weights(relation).mean().split_at(cue.len());
        // The relation reads the entity only through its logit, so the bound is one-dimensional.
        let logit = |row: &[f64]| dot(first_role, cue) + dot(second_role, row);
        let (m, s) = (logit(cue), variance * dot(second_role, second_role));
        let lambda = lambda(best_xi(m, s));
        let log_density = |row: &Vec<f64>| {
            let distance: f64 = row.iter().zip(cue).map(|(x, y)| (x - y).powi(2)).sum();
            logit(row) / 2.0 - lambda * logit(row).powi(2) - distance / (2.0 * variance)
        };
        let mut ranked: Vec<_> =
            rows.iter().map(log_density).enumerate().filter(|x| x.0 != first).collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(ranked.into_iter().map(|(entity, _)| entity).collect())
    }
}
