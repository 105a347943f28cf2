//! The paper's figures 3 to 5, and the symbolic distance effect.

use graphnets_report::{BarChart, HeatMap, LineChart, Picture, Report, ReportError};
use serde_json::{Map, Value, json};

use super::experiments::{CROSS_PAIRS, DISTANCE_BINS, MODELS, Run};
use crate::{Cluster, Runs};

const ACCURACY: &str = "Accuracy, % (± 1 standard deviation)";

/// All runs for one relation.
pub(super) struct Results<'a> {
    pub relation: &'a str,
    /// What the data is, for titles.
    pub data: &'a str,
    pub categories: [&'a str; 2],
    pub features: &'a [String],
    pub runs: &'a [Run],
}

impl Results<'_> {
    /// Adds the figures as text, as JSON under the relation's name, and as pictures.
    pub fn report(&self, report: &mut Report) -> Result<(), ReportError> {
        let ([first, second], kinds, relation) = (self.categories, self.kinds(), self.relation);
        let mut row = |label: String, names: &[String], figure: &dyn Fn(&Run, usize) -> f64| {
            let figures = (0..names.len()).map(|place| self.each(|run| figure(run, place)).mean());
            let named: Vec<_> = names.iter().cloned().zip(figures).collect();
            let text: Vec<_> =
                named.iter().map(|(name, x)| format!("{name} {:.1}%", 100.0 * x)).collect();
            report.line(format!("{relation}: {label}"), text.join(", "));
            Value::from_iter(named)
        };
        let one_category =
            row(format!("flat, from {first} pairs alone"), &kinds[..2], &|run, x| {
                run.one_category[x]
            });
        let by_kind = (0..MODELS.len()).map(|model| {
            (
                MODELS[model].to_owned(),
                row(MODELS[model].into(), &kinds, &|run, x| run.by_kind[model][x]),
            )
        });
        let by_kind = Map::from_iter(by_kind);
        let counts = CROSS_PAIRS.map(|count| count.to_string());
        let curve = |model: usize| {
            (
                MODELS[model].to_owned(),
                row(format!("{}, by cross pairs", MODELS[model]), &counts, &|run, x| {
                    run.curves[model][x]
                }),
            )
        };
        let curves = Map::from_iter([0, 1].map(curve));
        let sources = [first, second, "both", "cross-category"].map(String::from);
        let second_level = row("second level from".into(), &sources, &|run, x| run.second_level[x]);
        let by_distance = |model: usize| {
            Vec::from_iter(
                self.distance_effect(model)
                    .map(|(x, y)| json!({"distance": x, "accuracy": y.mean()})),
            )
        };
        let by_distance = json!({MODELS[0]: by_distance(0), MODELS[1]: by_distance(1)});
        report.field(
            relation,
            json!({
                "one_category": one_category, "by_kind": by_kind, "by_cross_pairs": curves,
                "second_level": second_level, "by_distance": by_distance,
            }),
        );
        report.picture(&format!("{relation}-figure-3-weights"), self.weights()?);
        report.picture(&format!("{relation}-figure-4-kinds"), self.bars()?);
        let curve = |model: usize| {
            (0..CROSS_PAIRS.len())
                .map(move |x| (CROSS_PAIRS[x] as f64, self.each(|run| run.curves[model][x])))
        };
        report.picture(
            &format!("{relation}-figure-5-cross-pairs"),
            self.lines("Across categories", "Cross-category training pairs", curve)?,
        );
        let effect =
            self.lines("The distance effect", "Difference of the two ratings", |model| {
                self.distance_effect(model)
            })?;
        report.picture(&format!("{relation}-distance-effect"), effect);
        Ok(())
    }

    fn each(&self, figure: impl Fn(&Run) -> f64) -> Runs {
        Runs(self.runs.iter().map(figure).collect())
    }

    fn kinds(&self) -> [String; 3] {
        let [first, second] = self.categories;
        [format!("{first}-{first}"), format!("{second}-{second}"), "cross-category".into()]
    }

    fn title(&self, subject: &str) -> String {
        format!("{subject}: {} ({})", self.relation, self.data)
    }

    fn distance_effect(&self, model: usize) -> impl Iterator<Item = (f64, Runs)> {
        (0..DISTANCE_BINS).map(move |bin| {
            (
                self.each(|run| run.by_distance[model][bin].0).mean(),
                self.each(|run| run.by_distance[model][bin].1),
            )
        })
    }

    fn lines<I: Iterator<Item = (f64, Runs)>>(
        &self,
        subject: &str,
        x: &str,
        points: impl Fn(usize) -> I,
    ) -> Result<Picture, ReportError> {
        let line = |chart: LineChart, model: usize| {
            chart.with_errors(
                MODELS[model],
                points(model).map(|(x, y)| (x, 100.0 * y.mean(), 100.0 * y.deviation())),
            )
        };
        (0..2)
            .fold(LineChart::new(&self.title(subject), x, ACCURACY).with_percent_axis(40.0), line)
            .draw()
    }

    fn bars(&self) -> Result<Picture, ReportError> {
        let series = |chart: BarChart, model: usize| {
            let bars = (0..3).map(|kind| self.each(|run| run.by_kind[model][kind]));
            chart
                .with_series(MODELS[model], bars.map(|x| (100.0 * x.mean(), 100.0 * x.deviation())))
        };
        (0..MODELS.len())
            .fold(BarChart::percentages(&self.title("Novel pairs"), ACCURACY, self.kinds()), series)
            .draw()
    }

    /// The first-order weights of the first run.
    fn weights(&self) -> Result<Picture, ReportError> {
        let mut map = HeatMap::new(&self.title("First-order weights"), ["role 1", "role 2"]);
        for category in self.categories {
            let (bart, clusters) = self.runs[0]
                .hierarchical
                .first_level(category, 0)
                .expect("each run has both categories");
            let (first, second) = bart.weights(0).mean().split_at(clusters.len());
            let group = |(cluster, name): (Cluster, &str)| {
                let members = (0..clusters.len()).filter(|&x| clusters[x] == cluster);
                let mut rows: Vec<_> = members
                    .map(|x| (self.features[bart.features()[x]].clone(), vec![first[x], second[x]]))
                    .collect();
                rows.sort_by(|(_, a), (_, b)| (b[0] - b[1]).total_cmp(&(a[0] - a[1])));
                (name.to_owned(), rows)
            };
            map = map.with_panel(
                category,
                Cluster::ALL.into_iter().zip(["pro", "neutral", "con"]).map(group),
            );
        }
        map.draw()
    }
}
