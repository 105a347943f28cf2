//! The folder of a run: configs, resuming, and what is never overwritten.

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use crate::*;

fn model(folder: &Path, run: &str) -> Vec<u8> {
    std::fs::read(folder.join(run).join("model.bpk")).unwrap()
}

#[test]
fn a_run_that_is_killed_or_bounded_resumes_to_the_same_model() {
    let folder = paths();
    let (path, train) = (folder.path(), "train . --target score --config dropout.toml");
    std::fs::write(path.join("dropout.toml"), "[model]\ndropout = 0.1\n").unwrap();
    json(path, &format!("{train} --epochs 300 --out whole"));

    let resumed = format!("{train} --epochs 300 --out killed --resume");
    for milliseconds in [0, 5, 10, 20, 100, 1100, 1300] {
        let mut child = command(path, &resumed).stdout(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_millis(milliseconds));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    json(path, &resumed);
    assert!(model(path, "killed") == model(path, "whole"));

    assert_eq!(json(path, &format!("{train} --epochs 3 --out bounded"))["epochs"], 3);
    assert!(model(path, "bounded") != model(path, "whole"));
    assert_eq!(json(path, "train . --resume bounded --epochs 300")["epochs"], 300);
    assert!(model(path, "bounded") == model(path, "whole"));
}

#[test]
fn an_earlier_run_is_replaced_only_on_request_and_resumed_only_as_it_was() {
    let folder = paths();
    let path = folder.path();
    json(path, "train . --target score --epochs 1 --seed 4 --out run");
    let before = model(path, "run");
    for (arguments, phrase) in [
        ("train . --target score --out run", "--overwrite"),
        ("demo --out run", "--overwrite"),
        ("train . --target joins --resume run", "the targets \"score\""),
        ("train . --seed 0 --resume run", "the seed 4"),
        ("train . --directed --resume run", "other data"),
        ("train . --resume run --out elsewhere", "its own folder"),
    ] {
        let message = failure(path, arguments);
        assert!(message.contains(phrase) && model(path, "run") == before, "{message}");
    }
    std::fs::write(path.join("run/architecture.toml"), "# mine").unwrap();
    json(path, "train . --resume run");
    assert_eq!(std::fs::read(path.join("run/architecture.toml")).unwrap(), b"# mine");
    std::fs::remove_dir_all(path.join("run/checkpoints")).unwrap();
    assert!(
        failure(path, "train . --resume run --epochs 2").contains("model.bpk is there already")
    );
    std::fs::write(path.join("run/notes.txt"), "mine").unwrap();
    json(path, "train . --target score --epochs 1 --folds 2 --out run --overwrite");
    assert!(!path.join("run/model.bpk").exists() && path.join("run/notes.txt").exists());
}

#[test]
#[cfg(unix)]
fn a_failed_write_leaves_the_last_model_and_checkpoint_whole() {
    let folder = paths();
    let path = folder.path();
    json(path, "train . --target score --epochs 2 --out run");
    json(path, "train . --target score --epochs 4 --out whole");
    let before = model(path, "run");
    // A limit on the size of files stands in for a full disk.
    let script = "trap '' XFSZ; ulimit -f 20; exec \"$0\" train . --resume run --epochs 4";
    let output = Command::new("sh")
        .args(["-c", script, env!("CARGO_BIN_EXE_graphnets")])
        .current_dir(path)
        .output()
        .unwrap();
    let message = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && message.contains("cannot write"), "{message}");
    assert!(model(path, "run") == before);
    json(path, "train . --resume run");
    assert!(model(path, "run") == model(path, "whole"));
}

#[test]
fn each_kind_trains_and_its_architecture_file_repeats_the_run() {
    let folder = paths();
    let path = folder.path();
    for kind in ["network", "gcn", "gat", "sage", "gin", "mlp"] {
        std::fs::write(path.join("kind.toml"), format!("[model]\nkind = \"{kind}\"\nwidth = 16\n"))
            .unwrap();
        for target in ["--target score", "--target beside_red", "--target joins", "--task link"] {
            let train = format!("train . {target} --epochs 2 --overwrite");
            let first = json(path, &format!("{train} --config kind.toml --out a"));
            let second = json(path, &format!("{train} --config a/architecture.toml --out b"));
            assert!(
                model(path, "a") == model(path, "b") && first["test"] == second["test"],
                "{kind} {target}"
            );
        }
    }
}

#[test]
fn a_bad_config_gets_a_message_and_no_folder() {
    let folder = paths();
    let path = folder.path();
    json(path, "train . --target joins --epochs 1 --out edges");
    let of_edges = std::fs::read_to_string(path.join("edges/architecture.toml")).unwrap();
    for (config, phrase) in [
        ("[model]\nwidht = 3", "line 2"),
        ("version = 2\nnew = 1", "version 2"),
        ("[model]\nwidth = 9000000000000000000", "more than 100000000 weights"),
        ("[model]\nsteps = 4000000000", "1000"),
        ("[model]\nheads = 2", "\"gat\""),
        ("[training]\nlearning_rate = 0", "above 0"),
        (&of_edges, "the target needs 1"),
    ] {
        std::fs::write(path.join("bad.toml"), config).unwrap();
        let message = failure(path, "train . --target score --config bad.toml --out run");
        assert!(message.contains(phrase) && !path.join("run").exists(), "{message}");
    }
    std::fs::write(path.join("bad.toml"), "[training]\nlearning_rate = 1e30").unwrap();
    assert!(
        failure(path, "train . --target score --config bad.toml --out run")
            .contains("not finite in epoch 1")
    );
    assert!(!path.join("run/model.bpk").exists());
}
