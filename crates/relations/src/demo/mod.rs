//! The experiments of Chen, Lu and Holyoak's cross-category paper.

mod experiments;
mod figures;
mod world;

use std::time::Instant;

use graphnets_report::{OutputFolder, Report, ReportError};
use graphnets_train::each_run;

use crate::error::require;
use crate::inquiry::report_without_features;
use crate::{Evidence, GraphConfig, GraphModel, RelationError, RelationModel, Scale};
use figures::Results;
pub use world::synthetic_world;

/// The paper's numbers of animals and of objects.
const ENTITIES: [usize; 2] = [32, 111];

/// Runs the paper's three experiments and its opening failure, for "larger" and "smaller". BART is
/// as published, and the graph model and the logistic baseline stand beside it.
#[derive(Debug, Clone)]
pub struct RelationsDemo {
    /// Ratings, of which the first scale is used. Each run takes up to 32 entities of the second
    /// largest category, and up to 111 of the largest. The default is the [`synthetic_world`].
    pub evidence: Option<Evidence>,
    /// The least difference of two ratings that makes a pair.
    pub min_gap: f64,
    /// The paper has 10.
    pub runs: usize,
    /// The seed of everything random.
    pub seed: u64,
    /// The settings of the graph model.
    pub graph: GraphConfig,
}

impl RelationsDemo {
    /// `folder` is asked for once the data has proved usable, and gets the pictures and the report.
    pub fn run(
        &self,
        folder: impl FnOnce() -> Result<OutputFolder, ReportError>,
    ) -> Result<Report, RelationError> {
        let (start, synthetic) = (Instant::now(), self.evidence.is_none());
        require(self.runs > 0, "the demo needs 1 run or more")?;
        let evidence = self.evidence.clone().unwrap_or_else(|| synthetic_world(self.seed));
        let (entities, sample) = (evidence.entities(), sample(&evidence)?);
        let data = if synthetic {
            "synthetic".to_owned()
        } else {
            format!("by {}", evidence.relations()[0])
        };
        let sizes = format!(
            "{} of the category {}, {} of {}",
            sample[0].1, sample[0].0, sample[1].1, sample[1].0
        );
        let mut report = Report::new(format!("Relations across categories ({data})"));
        report
            .line("entities in a run", sizes)
            .line("runs", self.runs)
            .line("least gap", self.min_gap);
        report
            .field("synthetic", synthetic)
            .field("runs", self.runs)
            .field("min_gap", self.min_gap);
        report_without_features(&mut report, &evidence);

        let ratings =
            (0..entities.count()).filter_map(|x| Some((entities.name(x), evidence.rating(0, x)?)));
        let larger = Scale::new("larger", ratings);
        for scale in [larger.clone(), larger.opposite("smaller")] {
            let evidence = Evidence::from_ratings(entities.clone(), std::slice::from_ref(&scale))?;
            let side_by_side = GraphModel::runs_side_by_side(&self.graph);
            let runs = each_run(self.runs, side_by_side, |run| {
                experiments::run(self, &evidence, &sample, run)
            })?;
            let categories = [0, 1].map(|x| sample[x].0.as_str());
            Results {
                relation: &scale.name,
                data: &data,
                categories,
                features: entities.features(),
                runs: &runs,
            }
            .report(&mut report)?;
        }
        report.field("seed", self.seed).field("seconds", start.elapsed().as_secs_f64());
        report.write(&folder()?)?;
        Ok(report)
    }
}

/// The two categories, and how many entities a run takes of each.
fn sample(evidence: &Evidence) -> Result<[(String, usize); 2], RelationError> {
    let entities = evidence.entities();
    let rated: Vec<_> = (0..entities.count())
        .filter(|&x| evidence.rating(0, x).is_some() && entities.category(x).is_some())
        .collect();
    let size = |name: &str| (name.to_owned(), entities.in_category(name, &rated).len());
    let mut categories: Vec<_> = entities.categories(&rated)?.into_iter().map(size).collect();
    require(
        categories.len() >= 2,
        "the demo needs ratings of two categories, in a column named `category`",
    )?;
    categories.sort_by_key(|(_, size)| *size);
    let largest = categories.split_off(categories.len() - 2);
    Ok([0, 1].map(|x| (largest[x].0.clone(), largest[x].1.min(ENTITIES[x]))))
}
