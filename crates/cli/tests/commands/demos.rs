//! A short run of each demo learns, and a whole one reaches the figures of the gallery.

use std::path::Path;

use graphnets::prelude::*;
use serde_json::Value;
use tempfile::tempdir;

use crate::{json, number};

/// The report, once its picture is found to have these words.
fn demo(arguments: &str, words: &str) -> Value {
    let (folder, name) = (tempdir().unwrap(), arguments.split(' ').next().unwrap());
    let report = json(folder.path(), &format!("demo {arguments} --out run"));
    let picture = std::fs::read_to_string(folder.path().join(format!("run/{name}.svg"))).unwrap();
    assert!(picture.contains(words) && picture.contains("synthetic"), "{picture}");
    for file in report["files"].as_array().unwrap() {
        assert!(folder.path().join(Path::new(file.as_str().unwrap())).is_file(), "{file}");
    }
    report
}

fn assert_at_least(report: &Value, floors: &[(&str, f64)]) {
    for &(key, floor) in floors {
        assert!(number(&report[key]) >= floor, "{key} is below {floor} in {report}");
    }
}

fn assert_laws_are_found(report: &Value) {
    for (law, exponent, terms) in
        [("spring", 1, &[(2.0, "r^1"), (2.0, "")][..]), ("inverse_r", -1, &[(1.0, "m1 m2 r^-1")])]
    {
        let found: Vec<_> = report["laws"][law]["formula"].as_str().unwrap().split(" - ").collect();
        assert_eq!(
            (found.len(), &report["laws"][law]["exponent"]),
            (terms.len(), &exponent.into()),
            "{report}"
        );
        for (found, &(coefficient, powers)) in found.iter().zip(terms) {
            let (number, rest) = found.split_once(' ').unwrap_or((found, ""));
            assert!(
                rest == powers && (number.parse::<f64>().unwrap() / coefficient - 1.0).abs() < 0.15,
                "{report}"
            );
        }
    }
}

fn assert_beats_belief_propagation(report: &Value) {
    for size in ["", "_larger"] {
        let [ours, theirs, blind] = ["kl", "kl_belief_propagation", "kl_uniform"]
            .map(|key| number(&report[format!("{key}{size}")]));
        assert!(ours < theirs.min(blind / 2.0), "{report}");
    }
}

#[test]
fn sorting_is_learned() {
    assert_at_least(
        &demo("sort --epochs 5", "32 values"),
        &[("solved", 0.7), ("solved_larger", 0.4)],
    );
}

#[test]
fn springs_are_learned_and_animated() {
    assert_at_least(&demo("springs --epochs 2", "<animate"), &[("rollout_gain", 5.0)]);
}

#[test]
fn gravity_is_learned_and_the_model_loads() {
    let folder = tempdir().unwrap();
    assert_at_least(&json(folder.path(), "demo n-body --epochs 2 --out run"), &[("gain", 10.0)]);
    let model = Block::load(folder.path().join("run/model.bpk"), &Device::flex()).unwrap();
    let bodies = graphnets::tasks::n_body::Bodies::random(4, &mut Generator::seed_from_u64(0));
    assert_eq!(predict(&model, &bodies.graph().unwrap()).unwrap().nodes().unwrap().dims(), [4, 2]);
}

#[test]
fn force_laws_are_read_from_the_messages() {
    let report = demo("force-law --epochs 8", "r^-1");
    assert_at_least(&report, &[("r2", 0.9)]);
    assert_laws_are_found(&report);
}

#[test]
fn links_are_inferred_without_labels() {
    let report = demo("interactions --epochs 4", "springs");
    assert_at_least(&report, &[("edge_accuracy", 0.8), ("edge_accuracy_baseline", 0.95)]);
}

#[test]
fn marginals_are_learned() {
    assert_beats_belief_propagation(&demo("inference --epochs 4", "exact marginal"));
}

#[test]
fn each_aggregation_tells_apart_what_theory_says() {
    let report = demo("expressivity --epochs 8", "proportion");
    let row = |name: &str| {
        ["presence", "proportion", "count", "rings"].map(|x| report["tells_apart"][name][x] == true)
    };
    let expected =
        [[true, false, false, false], [true, true, false, false], [true, true, true, false]];
    assert_eq!((["max", "mean", "sum"].map(row), &report["as_expected"]), (expected, &true.into()));
}

#[test]
#[ignore = "takes minutes"]
fn the_whole_demos_reach_their_targets() {
    assert_at_least(&demo("sort", "value"), &[("solved", 0.98), ("solved_larger", 0.7)]);
    assert_at_least(&demo("springs", "masses"), &[("rollout_gain", 30.0)]);
    assert_at_least(&demo("n-body", "12 bodies"), &[("gain", 100.0)]);
    assert_at_least(&demo("interactions", "springs"), &[("edge_accuracy", 0.95)]);
    assert_beats_belief_propagation(&demo("inference", "estimate"));
    let report = demo("force-law", "r^-1");
    assert_at_least(&report, &[("r2", 0.99)]);
    assert_laws_are_found(&report);
}

#[test]
fn all_four_kinds_of_structure_are_learned() {
    let report = demo("primitives --epochs 2", "clusters");
    let gain =
        |task: &str, model: &str| number(&report[task][model]) - number(&report[task]["blind"]);
    for model in ["network", "bayesian"] {
        assert!(gain("functions", model) < -0.8, "{report}");
        assert!(["clusters", "features"].iter().all(|x| gain(x, model) > 0.1), "{report}");
        assert!(number(&report["forms"][model]) >= 0.2, "{report}");
    }
    let last = |key: &str| number(report["composition"][key].as_array().unwrap().last().unwrap());
    assert!(last("pretrained") > number(&report["composition"]["blind"]) + 0.05, "{report}");
}
