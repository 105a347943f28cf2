//! How the network tells entities apart.

use std::collections::BTreeMap;

use burn::Tensor;
use burn::tensor::{Device, TensorData};
use graphnets_ops::{insist_on_fit, within_limits};
use serde::{Deserialize, Serialize};

use super::questions::Subjects;
use crate::pair::compacted;
use crate::preparation::Preparation;
use crate::{Centring, Entities, Pair, RelationError};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Identity {
    Features(Preparation),
    /// The row of each entity's learned vector.
    Names(BTreeMap<String, usize>),
}

impl Identity {
    pub fn of(entities: &Entities) -> Result<Self, RelationError> {
        Ok(match entities.features().len() {
            0 => Self::Names((0..entities.count()).map(|x| (entities.name(x).into(), x)).collect()),
            count => Self::Features(Preparation::fit(entities, &Centring::Standard, count)?),
        })
    }

    /// The entities of some pairs as the network reads them, and the pairs with places among those.
    pub fn subjects(
        &self,
        entities: &Entities,
        pairs: &[Pair],
        relations: usize,
        device: &Device,
    ) -> Result<(Subjects, Vec<Pair>), RelationError> {
        let (used, mut pairs) = compacted(pairs);
        let (count, features) = match self {
            Self::Features(preparation) => {
                let shape = [used.len(), preparation.kept.len()];
                within_limits(|| insist_on_fit(device, &shape))?;
                let (rows, scale) = (preparation.rows(entities, &used)?, feature_scale(shape[1]));
                let values = rows.iter().flatten().map(|x| (x * scale) as f32).collect();
                (used.len(), Some(Tensor::from_data(TensorData::new(values, shape), device)))
            }
            Self::Names(rows) => {
                let places: Vec<_> =
                    used.iter().map(|&x| rows.get(entities.name(x)).copied()).collect();
                if let Some(unknown) = places.iter().position(Option::is_none) {
                    return Err(RelationError::UnknownEntity(entities.name(used[unknown]).into()));
                }
                pairs = pairs.iter().filter_map(|pair| pair.renumbered(&places)).collect();
                (rows.len(), None)
            }
        };
        Ok((Subjects { count, features, relations, device: device.clone() }, pairs))
    }
}

/// The factor that gives prepared vectors a typical length of 8, however many features they have.
pub(super) fn feature_scale(features: usize) -> f64 {
    8.0 / (features as f64).sqrt()
}
