//! Clusters as text, a table and pictures.

use graphnets_data::csv_text;
use graphnets_report::{MatrixPicture, Report, first_names};
use serde_json::Value;

use super::{Clustering, consensus};
use crate::StructureError;
use crate::moments::{mean, mean_and_spread};
use crate::sampling::describe_counts;

impl Clustering {
    /// The clusters, `clusters.csv`, and pictures of the sorted data and of the chances.
    pub fn report(&self) -> Result<Report, StructureError> {
        let (count, entities) = (consensus::count(&self.labels), self.labels.len());
        let mut report = Report::new(format!("Clusters of {entities} entities: {count}"));
        self.table.describe(&mut report, &self.warnings);
        if 2 * count > entities {
            report.warning("most entities are on their own, so there are no clear clusters");
        }
        self.describe(&mut report, "");
        self.of_columns().into_iter().for_each(|columns| columns.describe(&mut report, "column "));

        let table = if self.is_relation { self.table.clone() } else { self.table.as_numbers() };
        let scale = |column: faer::ColRef<f64>| {
            if self.is_relation { [0.0, 1.0] } else { mean_and_spread(column.iter().copied()) }
        };
        let scales: Vec<_> = table.cells().col_iter().map(scale).collect();
        let (columns, captions) = match self.is_relation {
            true => (self.of_columns().unwrap_or(self).side(), ["from", "to", "ties"]),
            false => (
                table.columns().iter().map(|name| (name.clone(), 0)).collect(),
                ["entities", "columns", "standard deviations from the mean"],
            ),
        };
        let sorted = MatrixPicture {
            title: "The data, by cluster".into(),
            captions: captions.map(String::from),
            sides: [self.side(), columns],
        };
        let standardised =
            |row, x: usize| (table.cells()[(row, x)] - scales[x][0]) / scales[x][1].max(1e-300);
        report.picture("clusters", sorted.draw(standardised)?);
        let chances = MatrixPicture {
            title: "Which entities share a cluster".into(),
            captions: ["entities", "entities", "chance"].map(String::from),
            sides: [self.side(), self.side()],
        };
        report.picture("together", chances.draw(|a, b| self.together(a, b))?);
        Ok(report)
    }

    fn side(&self) -> Vec<(String, usize)> {
        self.table.entities().iter().cloned().zip(self.labels.iter().copied()).collect()
    }

    fn describe(&self, report: &mut Report, prefix: &str) {
        let (names, key) =
            (self.table.entities(), |name: &str| format!("{prefix}{name}").replace(' ', "_"));
        let mut groups = vec![Vec::new(); consensus::count(&self.labels)];
        self.labels.iter().enumerate().for_each(|(entity, &label)| groups[label].push(entity));
        let named =
            |group: &Vec<usize>| group.iter().map(|&entity| &*names[entity]).collect::<Vec<_>>();
        for (group, number) in groups.iter().zip(1..) {
            let sure = 100.0 * mean(group.iter().map(|&entity| self.certainty[entity]));
            let line = format!(
                "{:5} entities, {sure:3.0}% sure: {}",
                group.len(),
                first_names(&named(group), 8)
            );
            report.line(format!("{prefix}cluster {number}"), line);
        }
        describe_counts(report, [&key("counts"), &format!("{prefix}clusters")], &self.counts());
        report
            .field(&key("clusters"), groups.iter().map(named).collect::<Value>())
            .field(&key("labels"), self.labels.iter().map(|label| label + 1).collect::<Value>())
            .field(&key("certainty"), self.certainty.clone());
        let row = |x: usize| {
            [
                names[x].clone(),
                (self.labels[x] + 1).to_string(),
                format!("{:.3}", self.certainty[x]),
            ]
        };
        let rows = [["name", "cluster", "certainty"].map(String::from)]
            .into_iter()
            .chain((0..names.len()).map(row));
        report.attachment(&format!("{prefix}clusters.csv").replace(' ', "-"), csv_text(rows));
    }
}
