//! The ranking of forms, for people and as JSON.

use graphnets_report::{Panel, Report, draw_panels, first_names};
use serde_json::{Value, json};

use super::{Fit, Form, FormSearch, Observations};
use crate::StructureError;

/// A smaller lead is odds of less than 20 to 1.
const CLEAR_LEAD: f64 = 3.0;

impl FormSearch {
    /// Ranks the forms, and draws the best graph. It also ranks them at each of the
    /// [`feature_counts`](Observations::with_feature_count).
    pub fn report(
        &self,
        data: &Observations,
        feature_counts: &[usize],
    ) -> Result<Report, StructureError> {
        let lighter: Vec<_> =
            feature_counts.iter().map(|&x| data.with_feature_count(x)).collect::<Result<_, _>>()?;
        let (ranking, names) = (self.rank(data)?, data.entities());
        let best = &ranking[0];
        let mut report =
            Report::new(format!("The best form for {} entities: {}", names.len(), best.hypothesis));
        data.table.describe(&mut report, &data.warnings);
        report.line("form", format!("{:>12} {:>9}  clusters", "score", "behind"));
        for fit in &ranking {
            let line = format!("{:12.2} {:9.2}  {}", fit.score, best.score - fit.score, size(fit));
            report.line(fit.hypothesis.to_string(), line);
        }
        report.field("ranking", ranking.iter().map(|fit| described(fit, names)).collect::<Value>());
        report
            .field("seed", self.seed)
            .picture("best", best.draw(names)?)
            .attachment("best.dot", best.to_dot(names));
        for fit in &ranking {
            let name = fit.hypothesis.to_string().replace(' ', "-");
            report
                .picture(&name, fit.draw(names)?)
                .attachment(&format!("{name}.dot"), fit.to_dot(names));
        }
        if best.graph.clusters == 1 {
            report.warning("the best graph has one cluster, so no structure was found");
        }
        let rivals =
            ranking.iter().filter(|fit| fit.score > best.score - CLEAR_LEAD && !is_like(fit, best));
        let rivals: Vec<_> = rivals.map(|fit| fit.hypothesis.to_string()).collect();
        if !rivals.is_empty() {
            report
                .warning(format!("the lead is small; also plausible: {}", first_names(&rivals, 6)));
        }
        if !lighter.is_empty() {
            let rankings: Vec<_> =
                lighter.iter().map(|data| self.rank(data)).collect::<Result<_, _>>()?;
            add_evidence(&mut report, names, feature_counts, &rankings)?;
        }
        Ok(report)
    }
}

fn add_evidence(
    report: &mut Report,
    names: &[String],
    counts: &[usize],
    rankings: &[Vec<Fit>],
) -> Result<(), StructureError> {
    let mut steps: Vec<_> = counts.iter().zip(rankings).collect();
    steps.sort_by_key(|step| step.0);
    let mut panel = Panel::new("", "features", "score less the best, down to −20").wide();
    for form in Form::OF_FEATURES {
        let behind = |&(&count, ranking): &(&usize, &Vec<Fit>)| {
            let fit = ranking.iter().find(|fit| fit.hypothesis.form == form)?;
            Some([count as f32, (fit.score - ranking[0].score).max(-20.0) as f32])
        };
        let points: Vec<_> = steps.iter().filter_map(behind).collect();
        if !points.is_empty() {
            panel = panel
                .with_line(&form.to_string(), points.clone())
                .with_dots(&form.to_string(), points);
        }
    }
    for (count, ranking) in &steps {
        let next = ranking
            .get(1)
            .map(|x| format!(", {:.2} ahead of {}", ranking[0].score - x.score, x.hypothesis));
        report.line(
            format!("with {count} features"),
            format!(
                "{} of {}{}",
                ranking[0].hypothesis,
                size(&ranking[0]),
                next.unwrap_or_default()
            ),
        );
    }
    let step = |(count, ranking): &(&usize, &Vec<Fit>)| json!({"features": count, "ranking": ranking.iter().map(|fit| described(fit, names)).collect::<Value>()});
    report.field("evidence", steps.iter().map(step).collect::<Value>());
    report.picture("evidence", draw_panels("The forms as features arrive", 1, &[panel])?);
    Ok(())
}

fn described(fit: &Fit, names: &[String]) -> Value {
    let named = |group: &Vec<usize>| group.iter().map(|&entity| &*names[entity]).collect::<Value>();
    let link = |&([from, to], length): &([usize; 2], f64)| json!({"from": from, "to": to, "length": length});
    json!({
        "form": fit.hypothesis.form.to_string(),
        "score": fit.score,
        "directed": fit.hypothesis.directed,
        "self_links": fit.hypothesis.self_links,
        "clusters": fit.graph.groups().iter().map(named).collect::<Value>(),
        "links": fit.graph.links.iter().map(link).collect::<Value>(),
    })
}

fn size(fit: &Fit) -> String {
    let (count, links) = (fit.graph.clusters, fit.graph.links.len());
    match fit.columns {
        Some(columns) if columns == 1 || columns == count => {
            format!(
                "{} × {columns}, so a {}",
                count / columns,
                if links < count { "chain" } else { "ring" }
            )
        }
        Some(columns) => format!("{} × {columns}", count / columns),
        None if fit.hypothesis.form == Form::Ring && links < count => {
            format!("{count}, so a chain")
        }
        None => fit.graph.groups().iter().filter(|group| !group.is_empty()).count().to_string(),
    }
}

/// Whether two fits differ only in self-links, or are one graph under two names, as a chain and a
/// grid of one row are.
fn is_like(a: &Fit, b: &Fit) -> bool {
    let shape = |fit: &Fit| {
        let groups = fit.graph.groups();
        let mut links: Vec<_> =
            fit.graph.links.iter().map(|link| link.0.map(|end| groups[end].clone())).collect();
        links.iter_mut().for_each(|ends| ends.sort());
        links.sort();
        (groups.len(), links)
    };
    let [first, second] = [a, b].map(|fit| (fit.hypothesis.form, fit.hypothesis.directed));
    first == second || (a.hypothesis.self_links.is_none() && shape(a) == shape(b))
}
