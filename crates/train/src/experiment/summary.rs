//! What an experiment tells its user.

use burn::module::Module;
use graphnets_data::{Encoding, GraphTables, Labels, Meaning, Split, Subset};
use graphnets_report::{Report, first_names};
use serde_json::{Map, Value, json};

use super::fold::{Outcome, Winner};
use crate::Metric;
use crate::tally::Tally;

const NAMES_SHOWN: usize = 8;
const TARGETS_SHOWN: usize = 20;

pub(super) fn summarise(
    tables: &GraphTables,
    labels: &Labels,
    split: &Split,
    outcomes: &[Outcome],
) -> Report {
    let (mut report, first) = (tables.sizes(), &outcomes[0].model);
    add_roles(&mut report, &first.encoding);
    let [train, validation, test] =
        [Subset::Train, Subset::Validation, Subset::Test].map(|x| split.rows(x).len());
    report.field("rows", json!({"train": train, "validation": validation, "test": test}));
    let rule = split.column().map_or("at random".into(), |column| format!("by {column}"));
    report.line(
        "rows",
        format!("{train} for training, {validation} for validation, {test} for the test, {rule}"),
    );
    report.field("split", split.column());

    let (parameters, epochs) = (first.trained.model.num_params(), first.trained.history.len());
    let (description, best) = (&first.recipe.description, first.trained.best_epoch + 1);
    let others = outcomes.iter().filter(|x| x.model.recipe.description != *description).count();
    let others =
        if others > 0 { format!("; another kind won in {others} folds") } else { String::new() };
    report.line(
        "model",
        format!("{description}, {parameters} weights, from epoch {best} of {epochs}{others}"),
    );
    report.field("model", &**description).field("parameters", parameters);
    report.field("epochs", epochs).field("best_epoch", best);
    add_scores(&mut report, outcomes);
    if let Some(share) = labels.majority(&split.rows(Subset::Train)) {
        report
            .field("majority", share)
            .line("commonest class", format!("{:.1}% of the training rows", 100.0 * share));
    }
    if 2 * outcomes.iter().filter(|outcome| outcome.edges_mislead).count() > outcomes.len() {
        let remedy = match outcomes.iter().any(|outcome| outcome.model.recipe.is_baseline) {
            true => ", so that one was kept",
            false => "; `steps = 0` under `[model]` in a config trains one",
        };
        report.warning(format!(
            "a model that ignores the edges did better on the validation rows{remedy}"
        ));
    }
    report.field("first_losses", Vec::from_iter(first.trained.losses.iter().copied().take(20)));
    report
}

fn add_roles(report: &mut Report, encoding: &Encoding) {
    let (roles, mut by_role) = (encoding.roles(), Vec::<(&str, Vec<&str>)>::new());
    for role in &roles {
        match by_role.iter_mut().find(|(name, _)| *name == role.role) {
            Some((_, columns)) => columns.push(&role.column),
            None => by_role.push((&role.role, vec![&role.column])),
        }
    }
    for (role, columns) in by_role {
        report.line(role, first_names(&columns, NAMES_SHOWN));
    }
    report.field(
        "columns",
        Map::from_iter(roles.into_iter().map(|x| (x.column, Value::from(x.role)))),
    );
}

/// The scores of one model on one subset, in each fold.
struct Scored<'a>(Vec<(&'a Encoding, &'a Tally)>);

impl<'a> Scored<'a> {
    fn new(
        outcomes: &'a [Outcome],
        winner: fn(&'a Outcome) -> &'a Winner<'a>,
        tally: fn(&'a Winner) -> &'a Tally,
    ) -> Self {
        Self(outcomes.iter().map(winner).map(|winner| (&winner.encoding, tally(winner))).collect())
    }

    /// In the target's own units.
    fn of_target((encoding, tally): (&Encoding, &Tally), target: usize) -> Option<Metric> {
        let part = tally.parts(encoding.level()).get(target)?;
        match (part.metric()?, &encoding.targets()[target].1) {
            _ if encoding.is_for_links() => part.auc(),
            (Metric::Rmse(error), Meaning::Number { deviation, .. }) => {
                Some(Metric::Rmse(error * deviation))
            }
            (metric, _) => Some(metric),
        }
    }

    fn target(&self, target: usize) -> Option<Metric> {
        mean(self.0.iter().filter_map(|&fold| Self::of_target(fold, target)))
    }

    /// The mean over the folds, and over the targets that `counts`.
    fn auc(&self, counts: impl Fn(usize) -> bool) -> Option<Metric> {
        let parts = self
            .0
            .iter()
            .flat_map(|(encoding, tally)| tally.parts(encoding.level()).iter().enumerate());
        mean(parts.filter(|(target, _)| counts(*target)).filter_map(|(_, part)| part.auc()))
    }

    /// For each fold, the mean over those targets that are of the first one's kind.
    fn folds(&self) -> Vec<Metric> {
        let of_fold = |&fold: &(&Encoding, &Tally)| {
            let kinds = fold.0.targets().iter().map(|(_, meaning)| std::mem::discriminant(meaning));
            let alike =
                kinds.clone().enumerate().filter(|&(_, kind)| Some(kind) == kinds.clone().next());
            mean(alike.filter_map(|(target, _)| Self::of_target(fold, target)))
        };
        self.0.iter().filter_map(of_fold).collect()
    }

    fn overall(&self) -> Option<Metric> {
        mean(self.folds().into_iter())
    }
}

fn mean(metrics: impl Iterator<Item = Metric>) -> Option<Metric> {
    let metrics: Vec<_> = metrics.collect();
    Some(
        metrics
            .first()?
            .with_value(metrics.iter().map(|x| x.value()).sum::<f64>() / metrics.len() as f64),
    )
}

fn add_scores(report: &mut Report, outcomes: &[Outcome]) {
    let encoding = &outcomes[0].model.encoding;
    let validation = Scored::new(outcomes, |x| &x.model, |x| &x.validation);
    let test = Scored::new(outcomes, |x| &x.model, |x| &x.test);
    let blind_validation = Scored::new(outcomes, |x| &x.baseline, |x| &x.validation);
    let blind_test = Scored::new(outcomes, |x| &x.baseline, |x| &x.test);
    let (several, value) =
        (encoding.targets().len() > 1, |metric: Option<Metric>| metric.map(Metric::value));
    report.field("metric", validation.overall().map(Metric::name));

    let subsets = [
        ("validation", "baseline_validation", &validation, &blind_validation),
        ("test", "baseline", &test, &blind_test),
    ];
    for (key, baseline_key, own, baseline) in subsets {
        let auc = own.auc(|_| !encoding.is_for_links());
        report.field(key, value(own.overall())).field(baseline_key, value(baseline.overall()));
        if auc.is_some() {
            report.field(&format!("{key}_auc"), value(auc));
            report.field(&format!("{baseline_key}_auc"), value(baseline.auc(|_| true)));
        }
        let mut text = beside(own.overall(), auc, baseline.overall());
        if outcomes.len() > 1 {
            report.field(
                &format!("{key}_folds"),
                Vec::from_iter(own.folds().into_iter().map(Metric::value)),
            );
            text += &format!(", the mean of {} folds", outcomes.len());
        }
        report.line(key, text + if several { ", over the targets" } else { "" });
    }

    let mut targets = Vec::new();
    for (target, (name, _)) in encoding.targets().iter().enumerate().filter(|_| several) {
        let (own, auc, baseline) =
            (test.target(target), test.auc(|x| x == target), blind_test.target(target));
        if target < TARGETS_SHOWN {
            report.line(format!("test of {name}"), beside(own, auc, baseline));
        }
        let validation = validation.target(target);
        targets.push(json!({
            "name": name, "metric": validation.or(own).map(Metric::name), "validation": value(validation),
            "test": value(own), "test_auc": value(auc), "baseline": value(baseline),
        }));
    }
    if several {
        report.field("targets", targets);
    }
    if blind_validation.is_nearly_perfect() {
        report.warning("the target can be told almost perfectly without the edges; if a feature gives it away, `--ignore` that");
    }
}

impl Scored<'_> {
    fn is_nearly_perfect(&self) -> bool {
        let mut parts = self.0.iter().flat_map(|(encoding, tally)| tally.parts(encoding.level()));
        parts.all(|part| {
            part.rows() >= 20
                && part.metric().is_some_and(|metric| match metric {
                    Metric::Rmse(error) => error < 0.03,
                    other => other.value() > 0.999,
                })
        })
    }
}

fn beside(own: Option<Metric>, auc: Option<Metric>, baseline: Option<Metric>) -> String {
    let Some((own, baseline)) = own.zip(baseline) else { return "no rows".into() };
    format!(
        "{own}{} (ignoring edges: {baseline})",
        auc.map_or(String::new(), |auc| format!(", {auc}"))
    )
}
