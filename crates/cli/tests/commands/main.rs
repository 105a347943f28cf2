//! The `graphnets` binary, as a user runs it.

mod demos;
mod graphs_on_real_data;
mod predictions;
mod relations;
mod relations_on_real_data;
mod runs;
mod structure;
mod structure_on_real_data;

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use graphnets::data::{GraphTables, Prediction};
use graphnets::prelude::*;
use graphnets::train::TableModel;
use serde_json::Value;
use tempfile::{TempDir, tempdir};

fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_graphnets"));
    command.current_dir(folder).args(arguments.split(' '));
    command
}

fn run(folder: &Path, arguments: &str) -> Output {
    command(folder, arguments).output().unwrap()
}

/// The standard output of a command that succeeds.
fn printed(folder: &Path, arguments: &str) -> String {
    let output = run(folder, arguments);
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The message of a command that fails without a panic.
fn failure(folder: &Path, arguments: &str) -> String {
    let Output { status, stdout, stderr } = run(folder, arguments);
    assert!(matches!(status.code(), Some(1 | 2)) && stdout.is_empty(), "{arguments}: {status}");
    String::from_utf8(stderr).unwrap()
}

fn json(folder: &Path, arguments: &str) -> Value {
    serde_json::from_str(&printed(folder, &format!("{arguments} --json")))
        .expect("standard output is one JSON value")
}

fn number(value: &Value) -> f64 {
    value.as_f64().expect("a number")
}

/// Synthetic paths of red and blue nodes, with a target at each level.
fn paths() -> TempDir {
    let mut rng = Generator::seed_from_u64(0);
    let headers = [
        "graph_id,score,split\n",
        "graph_id,node_id,colour,beside_red\n",
        "graph_id,source,target,joins\n",
    ];
    let [mut graphs, mut nodes, mut edges] = headers.map(String::from);
    for graph in 0..200 {
        let red: Vec<bool> = (0..rng.random_range(3..8)).map(|_| rng.random()).collect();
        let score = 1000.5 + 10.0 * red.iter().filter(|&&red| red).count() as f64;
        writeln!(
            graphs,
            "{graph},{score},{}",
            ["test", "val", "train", "train", "train"][graph % 5]
        )
        .unwrap();
        for node in 0..red.len() {
            let beside =
                [node.wrapping_sub(1), node + 1].iter().any(|&other| red.get(other) == Some(&true));
            writeln!(nodes, "{graph},{node},{},{beside}", if red[node] { "red" } else { "blue" })
                .unwrap();
            if node > 0 {
                let joins = if red[node - 1] == red[node] { "like" } else { "unlike" };
                writeln!(edges, "{graph},{},{node},{joins}", node - 1).unwrap();
            }
        }
    }
    let folder = tempdir().unwrap();
    for (name, text) in [("graphs.csv", graphs), ("nodes.csv", nodes), ("edges.csv", edges)] {
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

#[test]
fn the_demo_learns_repeats_and_keeps_earlier_runs() {
    let folder = tempdir().unwrap();
    let [first, second] = [(); 2].map(|()| json(folder.path(), "demo --epochs 4 --seed 3"));
    assert!(number(&first["solved"]) > 0.5 && number(&first["solved_larger"]) > 0.2, "{first}");
    assert_eq!(
        [&first["solved"], &first["solved_larger"]],
        [&second["solved"], &second["solved_larger"]]
    );
    for run in ["shortest-path-1", "shortest-path-2"] {
        let out = folder.path().join("graphnets-out").join(run);
        assert!(
            std::fs::read_to_string(out.join("shortest-path.svg")).unwrap().contains("<circle")
        );
        EncodeProcessDecode::load(out.join("model.bpk"), &Device::flex()).unwrap();
    }
    assert!(
        String::from_utf8(run(folder.path(), "demo --list").stdout)
            .unwrap()
            .contains("shortest-path")
    );
}

#[test]
fn train_scores_a_graph_target_in_its_own_units() {
    let folder = paths();
    let report = json(folder.path(), "train . --target score --split split --out run");
    assert_eq!((&report["metric"], &report["rows"]["test"]), (&"rmse".into(), &40.into()));

    let model = TableModel::load(folder.path().join("run/model.bpk"), &Device::flex()).unwrap();
    let predictions = model.predict(&GraphTables::read(&folder).unwrap()).unwrap();
    let graphs = std::fs::read_to_string(folder.path().join("graphs.csv")).unwrap();
    let squares = graphs.lines().skip(1).enumerate().step_by(5).map(|(row, line)| {
        let Prediction::Number(predicted) = predictions.get(row, 0) else { panic!("{line}") };
        (predicted - line.split(',').nth(1).unwrap().parse::<f64>().unwrap()).powi(2)
    });
    let error = (squares.sum::<f64>() / 40.0).sqrt();
    assert!(
        error < 2.0 && (error - number(&report["test"])).abs() < 1e-3,
        "{error} against {report}"
    );
}

#[test]
fn train_learns_node_and_edge_targets_in_folds() {
    let folder = paths();
    for target in ["beside_red --ignore joins,score", "joins --ignore beside_red,score"] {
        let report =
            json(folder.path(), &format!("train . --target {target} --folds 3 --epochs 15"));
        assert_eq!(
            (&report["metric"], report["test_folds"].as_array().unwrap().len()),
            (&"accuracy".into(), 3)
        );
        assert!(number(&report["test"]) > 0.97, "{report}");
    }
}

#[test]
fn folds_give_the_same_models_on_any_number_of_threads() {
    let folder = paths();
    let models = ["1", "3"].map(|threads| {
        let arguments = format!("train . --target score --folds 4 --epochs 2 --out {threads}");
        let mut command = command(folder.path(), &arguments);
        assert!(command.env("RAYON_NUM_THREADS", threads).output().unwrap().status.success());
        [1, 2, 3, 4].map(|fold| {
            std::fs::read(folder.path().join(format!("{threads}/model-fold-{fold}.bpk"))).unwrap()
        })
    });
    assert!(models[0] == models[1] && models[0][0] != models[0][1]);
}

#[test]
fn a_mistake_gets_one_message_a_failure_and_no_files() {
    let folder = paths();
    let mistakes = [
        ("train absent --target score", "cannot read absent"),
        ("train .", "--target"),
        ("train . --target scores", "no column `scores`"),
        ("train . --target score --split colour", "cannot split"),
        ("train . --target score --folds 1", "2 folds or more"),
        ("train . --target score --split split --folds 3", "cannot be used with"),
        ("train . --target score --out graphs.csv", "cannot write graphs.csv"),
        ("demo longest-path", "shortest-path"),
    ];
    for (arguments, phrase) in mistakes {
        let message = failure(folder.path(), arguments);
        assert!(message.contains(phrase), "{message}");
    }
    assert!(!folder.path().join("graphnets-out").exists());
}

#[test]
fn devices_lists_what_the_build_has_and_the_rest_is_refused() {
    let (folder, mut usable) = (paths(), vec!["cpu"]);
    for (device, feature, built) in
        [("gpu", "wgpu", cfg!(feature = "wgpu")), ("ndarray", "ndarray", cfg!(feature = "ndarray"))]
    {
        if built {
            usable.push(device);
            continue;
        }
        let output = run(folder.path(), &format!("train . --target score --device {device}"));
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && message.contains(&format!("--features {feature}")));
    }
    assert_eq!(json(folder.path(), "devices")["devices"], Value::from(usable));
    assert!(!folder.path().join("graphnets-out").exists());
}

#[test]
#[cfg(all(feature = "wgpu", target_os = "linux"))]
fn without_an_adapter_the_gpu_is_one_error_and_the_cpu_runs() {
    let folder = paths();
    let [gpu, cpu] = ["gpu", "cpu"].map(|device| {
        let mut command =
            command(folder.path(), &format!("train . --target score --epochs 1 --device {device}"));
        for drivers in ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "__EGL_VENDOR_LIBRARY_FILENAMES"] {
            command.env(drivers, "absent.json");
        }
        command.output().unwrap()
    });
    let message = String::from_utf8(gpu.stderr).unwrap();
    assert!(gpu.status.code() == Some(1) && message.contains("no GPU can be used"), "{message}");
    assert!(cpu.status.success() && cpu.stderr.is_empty());
}

/// The mean of a JSON field over three seeds.
fn mean_of_seeds<const N: usize>(folder: &Path, arguments: &str, fields: [&str; N]) -> [f64; N] {
    let out = tempdir().unwrap();
    let reports = [0, 1, 2].map(|seed| {
        json(folder, &format!("{arguments} --seed {seed} --out {}/{seed}", out.path().display()))
    });
    fields.map(|field| reports.iter().map(|report| number(&report[field])).sum::<f64>() / 3.0)
}

fn real_data() -> PathBuf {
    std::env::var_os("GRAPHNETS_DATA").expect("GRAPHNETS_DATA names the data folder").into()
}

fn real_graphs() -> PathBuf {
    real_data().join("graphs")
}

#[test]
#[ignore = "takes minutes"]
fn the_whole_demo_solves_most_graphs() {
    let [solved, larger] = mean_of_seeds(Path::new("."), "demo", ["solved", "solved_larger"]);
    assert!(solved >= 0.96 && larger >= 0.88, "{solved} and {larger}");
}
