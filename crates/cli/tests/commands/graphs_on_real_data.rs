//! The readers and the default models, on public data.

use crate::*;

fn mean_test(arguments: &str) -> f64 {
    mean_of_seeds(&real_graphs(), &format!("train {arguments}"), ["test"])[0]
}

#[test]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn every_format_gives_its_published_counts() {
    let folder = real_graphs().join("formats");
    let counts = std::fs::read_to_string(folder.join("counts.csv")).unwrap();
    assert!(counts.lines().count() > 20);
    for (file, expected) in counts.lines().skip(1).map(|line| line.split_once(',').unwrap()) {
        let report = json(&folder, &format!("inspect {file}"));
        let found = ["nodes", "edges", "directed", "unordered_pairs", "self_loops"]
            .map(|x| report[x].to_string());
        assert_eq!(found.join(","), expected, "{file}");
    }
}

#[test]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn cora_is_learned_with_the_defaults() {
    let train = "train cora/csv --target label --split split";
    let [accuracy, baseline] = mean_of_seeds(&real_graphs(), train, ["test", "baseline"]);
    assert!(accuracy >= 0.815 && (0.55..0.7).contains(&baseline), "{accuracy} and {baseline}");
}

#[test]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn esol_is_learned_with_the_defaults_from_tables_and_from_ogb() {
    let [random, scaffold] = ["random", "scaffold"]
        .map(|x| mean_test(&format!("esol --target log_solubility --split split_{x}")));
    let ogb = mean_test("ogb/ogbg_molesol");
    assert!(
        random <= 0.68 && scaffold <= 0.98 && (ogb - scaffold).abs() <= 0.1,
        "{random}, {scaffold} and {ogb}"
    );
}

#[test]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn mutag_and_proteins_are_learned_with_the_defaults() {
    for (name, least) in [("MUTAG", 0.83), ("PROTEINS", 0.73)] {
        let accuracy = mean_test(&format!("tu/{name} --folds 10"));
        assert!(accuracy >= least, "{name}: {accuracy}");
    }
}

#[test]
#[cfg(feature = "wgpu")]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn on_mutag_the_gpu_follows_the_cpu() {
    let [cpu, gpu] = ["cpu", "gpu"].map(|device| {
        let out = tempdir().unwrap();
        let options = format!("--epochs 4 --device {device} --out {}", out.path().display());
        let report = json(&real_graphs(), &format!("train tu/MUTAG {options}"));
        report["first_losses"].as_array().unwrap().iter().map(number).collect::<Vec<_>>()
    });
    assert!(cpu.len() == 20 && gpu[15..].iter().sum::<f64>() < gpu[..5].iter().sum(), "{gpu:?}");
    assert!(cpu.iter().zip(&gpu).all(|(a, b)| (a - b).abs() < 1e-3), "{cpu:?} and {gpu:?}");
}
