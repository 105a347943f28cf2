//! Choosing, centring and scaling features. A wrong choice here silently gives chance.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::error::require;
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
        let categories = match centring {
            Centring::PerCategory if all.iter().any(|&x| entities.category(x).is_some()) => {
                entities.categories(&all)?
            }
            _ => BTreeSet::new(),
        };
        let mut members: Vec<_> =
            categories.iter().map(|name| entities.in_category(name, &all)).collect();
        members.extend(categories.is_empty().then(|| all.clone()));
        let groups: Vec<_> =
            members.iter().map(|among| Summary::each(entities, among, root)).collect();
        let units = match centring {
            Centring::Standard if !proportions => {
                equalisers(groups[0].iter().map(|x| x.highest - x.lowest).collect())
            }
            Centring::Given(_) => vec![100.0; width],
            _ => vec![1.0; width],
        };

        let squares =
            |group: &[Summary], feature: usize| group[feature].squares * units[feature].powi(2);
        let strongest = |group: &Vec<Summary>| {
            let by_sum = never_negative && *centring != Centring::Standard;
            let strength = |x: usize| if by_sum { group[x].mean } else { squares(group, x) };
            let mut ranked: Vec<_> = (0..width).collect();
            ranked.sort_by(|&a, &b| strength(b).total_cmp(&strength(a)));
            ranked.into_iter().take(most)
        };
        let kept = Vec::from_iter(groups.iter().flat_map(strongest).collect::<BTreeSet<_>>());
        require(!kept.is_empty(), "the model needs 1 feature or more")?;
        let centre = |group: &Vec<Summary>| kept.iter().map(|&x| group[x].mean).collect();
        let centres = match centring {
            Centring::Given(means) => Centres::Common(given(means, entities, &kept)?),
            _ if categories.is_empty() => Centres::Common(centre(&groups[0])),
            _ => Centres::PerCategory(
                categories.iter().map(|x| x.to_string()).zip(groups.iter().map(centre)).collect(),
            ),
        };
        let total: f64 =
            groups.iter().flat_map(|group| kept.iter().map(|&x| squares(group, x))).sum();
        let is_scaled = total > 0.0 && !matches!(centring, Centring::Given(_));
        let spread = if is_scaled { (total / (all.len() * kept.len()) as f64).sqrt() } else { 1.0 };
        let factors = kept.iter().map(|&feature| units[feature] / spread).collect();
        Ok(Self { width, root, kept, factors, centres })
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

/// One feature, over some entities.
#[derive(Clone, Copy)]
struct Summary {
    lowest: f64,
    highest: f64,
    mean: f64,
    /// The sum of the squared distances from the mean.
    squares: f64,
}

impl Summary {
    /// For every feature, in one pass (Welford 1962).
    fn each(entities: &Entities, among: &[usize], root: bool) -> Vec<Self> {
        let empty = Self { lowest: f64::MAX, highest: f64::MIN, mean: 0.0, squares: 0.0 };
        let mut all = vec![empty; entities.features().len()];
        for (count, &entity) in (1..).zip(among) {
            for (summary, &value) in all.iter_mut().zip(entities.vector(entity)) {
                let value = rooted(value, root);
                let step = value - summary.mean;
                (summary.lowest, summary.highest) =
                    (summary.lowest.min(value), summary.highest.max(value));
                summary.mean += step / f64::from(count);
                summary.squares += step * (value - summary.mean);
            }
        }
        all
    }
}
