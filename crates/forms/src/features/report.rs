//! Latent features as text, tables and pictures.

use graphnets_data::csv_text;
use graphnets_report::{MatrixPicture, Report, first_names};
use serde_json::json;

use super::LatentFeatures;
use crate::StructureError;
use crate::moments::{mean, mean_and_spread};
use crate::sampling::describe_counts;

impl LatentFeatures {
    /// The features, `features.csv` and `weights.csv`, and a picture of each.
    pub fn report(&self) -> Result<Report, StructureError> {
        let (names, columns) = (self.table.entities(), self.table.columns());
        let mut report = Report::new(format!(
            "Latent features of {} entities: {}",
            names.len(),
            self.features.len()
        ));
        self.table.describe(&mut report, &self.warnings);
        let titles: Vec<_> =
            (1..=self.features.len()).map(|number| format!("feature {number}")).collect();
        let spreads: Vec<_> =
            self.table.cells().col_iter().map(|x| mean_and_spread(x.iter().copied())[1]).collect();
        let usual = mean(spreads.iter().copied());
        let relative = |feature: usize, x: usize| {
            self.weights[feature][x] / if self.rescaled { spreads[x].max(1e-300) } else { usual }
        };
        let mut entries = Vec::new();
        for (feature, title) in titles.iter().enumerate() {
            let owners: Vec<_> = names
                .iter()
                .zip(&self.features[feature])
                .filter(|x| *x.1)
                .map(|x| &**x.0)
                .collect();
            let mut strongest: Vec<_> = (0..columns.len()).collect();
            strongest.sort_by(|&a, &b| {
                relative(feature, b).abs().total_cmp(&relative(feature, a).abs())
            });
            let effects: Vec<_> = strongest
                .iter()
                .take(3)
                .map(|&x| format!("{} {:+.2}", columns[x], self.weights[feature][x]))
                .collect();
            report.line(title, format!("{}: {}", first_names(&owners, 4), effects.join(", ")));
            entries.push(json!({"entities": owners, "weights": self.weights[feature]}));
        }
        describe_counts(&mut report, ["counts", "features"], &self.counts());
        report.fraction("explained", "variance explained", self.explained.max(0.0));
        report
            .field("features", entries)
            .field("columns", columns)
            .field("base", self.base.clone());

        let row = |name: &str, cells: Vec<String>| [vec![name.to_owned()], cells].concat();
        let owned = names.iter().enumerate().map(|(x, name)| {
            row(name, self.features.iter().map(|has| u8::from(has[x]).to_string()).collect())
        });
        report.attachment(
            "features.csv",
            csv_text([row("name", titles.clone())].into_iter().chain(owned)),
        );
        let weights = [("base", &self.base)]
            .into_iter()
            .chain(titles.iter().map(String::as_str).zip(&self.weights));
        let weights = weights.map(|(name, weights)| {
            row(name, weights.iter().map(|&x| (x as f32).to_string()).collect())
        });
        report.attachment(
            "weights.csv",
            csv_text([row("name", columns.to_vec())].into_iter().chain(weights)),
        );

        let side = |names: &[String]| names.iter().map(|name| (name.clone(), 0)).collect();
        let mut order: Vec<_> = (0..names.len()).collect();
        order.sort_by_cached_key(|&entity| {
            self.features.iter().map(|has| !has[entity]).collect::<Vec<_>>()
        });
        let sorted: Vec<_> = order.iter().map(|&entity| names[entity].clone()).collect();
        let picture = |title: &str, captions: [&str; 3], rows: &[String]| MatrixPicture {
            title: title.into(),
            captions: captions.map(String::from),
            sides: [side(rows), side(&titles)],
        };
        let owners = picture(
            "Who has each feature",
            ["entities", "latent features", "1 if it has the feature"],
            &sorted,
        );
        report.picture(
            "features",
            owners.draw(|row, feature| f64::from(self.features[feature][order[row]]))?,
        );
        let effects = picture(
            "What each feature adds",
            ["columns", "latent features", "standard deviations"],
            columns,
        );
        report.picture("weights", effects.draw(|column, feature| relative(feature, column))?);
        Ok(report)
    }
}
