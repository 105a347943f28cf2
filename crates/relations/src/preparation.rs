//! Choosing, centring and scaling features. A wrong choice here silently gives chance.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::error::require;
use crate::findings::mean;
use crate::pair::compacted;
use crate::{Entities, Pair, RelationError};

/// How features are centred and scaled.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Centring {
    /// Counts and proportions get their square root. Features that seem to have different units are
    /// divided by their ranges. All are centred on their means.
    #[default]
    Standard,
    /// Each category is centred on its own mean, if there are categories. That forgets how
    /// categories differ on average, but learning from true pairs alone needs it.
    PerCategory,
    /// The features of these names have these means subtracted, and are multiplied by 100, as the
    /// authors of BART do with their topic vectors and Leuven norms.
    Given(BTreeMap<String, f64>),
}

/// A transformation of features, fitted to the training entities. But for [`Centring::Given`], it
/// ends with a common factor that makes their mean variance 1.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Preparation {
    width: usize,
    /// Whether the features are counts or proportions.
    pub root: bool,
    /// The places of the features that are used.
    pub kept: Vec<usize>,
    factors: Vec<f64>,
    centres: Centres,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Centres {
    Common(Vec<f64>),
    PerCategory(BTreeMap<String, Vec<f64>>),
}

impl Preparation {
    /// Keeps up to `most` features, or that many for each category that is centred on its own.
    pub fn fit(
        entities: &Entities,
        centring: &Centring,
        most: usize,
    ) -> Result<Self, RelationError> {
        let (all, width) = (entities.all(), entities.features().len());
        let values = || all.iter().flat_map(|&entity| entities.vector(entity)).copied();
        // Learned embeddings that are meant to be non-negative dip just below 0.
        let never_negative = values().fold(0.0, f64::min) >= -1e-3 * values().fold(0.0, f64::max);
        let proportions = never_negative && are_proportions(entities);
        let counts = never_negative && values().all(|x| x.fract() == 0.0);
        let root = (proportions || counts) && *centring == Centring::Standard;
        let column = |among: &[usize], feature: usize| -> Vec<f64> {
            among.iter().map(|&entity| rooted(entities.vector(entity)[feature], root)).collect()
        };
        let units = match centring {
            Centring::Standard if !proportions => {
                equalisers((0..width).map(|x| range(&column(&all, x))).collect())
            }
            Centring::Given(_) => vec![100.0; width],
            _ => vec![1.0; width],
        };
        let categories = match centring {
            Centring::PerCategory if entities.count() > 0 && entities.category(0).is_some() => {
                entities.categories(&all)?
            }
            _ => BTreeSet::new(),
        };
        let mut groups: Vec<_> =
            categories.iter().map(|name| entities.in_category(name, &all)).collect();
        groups.extend(categories.is_empty().then(|| all.clone()));

        let strongest = |among: &Vec<usize>| {
            let strength = |feature| match column(among, feature) {
                column if never_negative && *centring != Centring::Standard => column.iter().sum(),
                column => variance(&column) * units[feature] * units[feature],
            };
            let mut ranked: Vec<(f64, usize)> = (0..width).map(|x| (strength(x), x)).collect();
            ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
            ranked.into_iter().take(most).map(|(_, feature)| feature)
        };
        let kept = Vec::from_iter(groups.iter().flat_map(strongest).collect::<BTreeSet<_>>());
        require(!kept.is_empty(), "the model needs 1 feature or more")?;
        let centre = |among: &Vec<usize>| {
            kept.iter().map(|&x| mean(column(among, x)).unwrap_or(0.0)).collect()
        };
        let centres = match centring {
            Centring::Given(means) => Centres::Common(given(means, entities, &kept)?),
            _ if categories.is_empty() => Centres::Common(centre(&all)),
            _ => Centres::PerCategory(
                categories.iter().map(|x| x.to_string()).zip(groups.iter().map(centre)).collect(),
            ),
        };
        let factors = kept.iter().map(|&feature| units[feature]).collect();
        let mut preparation = Self { width, root, kept, factors, centres };
        if !matches!(centring, Centring::Given(_)) {
            let square = mean(preparation.rows(entities, &all)?.iter().flatten().map(|x| x * x));
            let spread = square.filter(|&x| x > 0.0).map_or(1.0, f64::sqrt);
            preparation.factors.iter_mut().for_each(|factor| *factor /= spread);
        }
        Ok(preparation)
    }

    pub fn row(&self, entities: &Entities, entity: usize) -> Result<Vec<f64>, RelationError> {
        let vector = entities.vector(entity);
        if vector.len() != self.width {
            let cause = format!("there are {} instead of {}", vector.len(), self.width);
            return Err(RelationError::OtherFeatures(cause));
        }
        let centre = match &self.centres {
            Centres::Common(centre) => centre,
            Centres::PerCategory(centres) => (centres.get(entities.needed_category(entity)?))
                .ok_or_else(|| RelationError::NoCategory(entities.name(entity).into()))?,
        };
        let steps = self.kept.iter().zip(centre).zip(&self.factors);
        Ok(steps
            .map(|((&x, centre), factor)| (rooted(vector[x], self.root) - centre) * factor)
            .collect())
    }

    pub fn rows(
        &self,
        entities: &Entities,
        among: &[usize],
    ) -> Result<Vec<Vec<f64>>, RelationError> {
        among.iter().map(|&entity| self.row(entities, entity)).collect()
    }

    /// For each pair, the features of the first entity and then those of the second.
    pub fn pair_rows(
        &self,
        entities: &Entities,
        pairs: &[Pair],
    ) -> Result<Vec<Vec<f64>>, RelationError> {
        let (used, pairs) = compacted(pairs);
        let rows = self.rows(entities, &used)?;
        Ok(pairs.iter().map(|pair| pair.ends().map(|end| &rows[end][..]).concat()).collect())
    }
}

fn given(
    means: &BTreeMap<String, f64>,
    entities: &Entities,
    kept: &[usize],
) -> Result<Vec<f64>, RelationError> {
    let missing =
        |name| RelationError::Setting(format!("the centre has no mean for the feature `{name}`"));
    let names = kept.iter().map(|&feature| &entities.features()[feature]);
    names.map(|name| means.get(name).copied().ok_or_else(|| missing(name))).collect()
}

/// Whether each entity's features add up to about 1, or to about 100.
fn are_proportions(entities: &Entities) -> bool {
    let sums = || (0..entities.count()).map(|entity| entities.vector(entity).iter().sum::<f64>());
    [1.0, 100.0].iter().any(|whole| sums().all(|sum| (sum / whole - 1.0).abs() <= 0.1))
}

/// Factors that give features one range, unless their ranges are so alike that they have one unit.
fn equalisers(ranges: Vec<f64>) -> Vec<f64> {
    let widest = ranges.iter().copied().fold(0.0, f64::max);
    let alike = ranges.iter().all(|&range| range == 0.0 || 10.0 * range >= widest);
    ranges
        .into_iter()
        .map(|range| {
            if range == 0.0 {
                0.0
            } else if alike {
                1.0
            } else {
                range.recip()
            }
        })
        .collect()
}

fn rooted(value: f64, root: bool) -> f64 {
    if root { value.abs().sqrt().copysign(value) } else { value }
}

fn range(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::MIN, f64::max)
        - values.iter().copied().fold(f64::MAX, f64::min)
}

fn variance(values: &[f64]) -> f64 {
    let centre = mean(values.iter().copied()).unwrap_or(0.0);
    mean(values.iter().map(|x| (x - centre).powi(2))).unwrap_or(0.0)
}
