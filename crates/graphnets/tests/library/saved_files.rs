//! Files of every released format still open, and damaged ones are refused.

use std::path::{Path, PathBuf};

use graphnets::data::GraphTables;
use graphnets::prelude::*;
use graphnets::report::Destination;
use graphnets::train::{Config, Ensemble, Experiment};

use crate::container::assert_same_graphs;
use crate::paths::*;
use crate::samples::*;

/// These files must never be written again: they stand for what users have saved.
fn format_1(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format_1").join(name)
}

fn read<T: serde::de::DeserializeOwned>(name: &str) -> T {
    serde_json::from_str(&std::fs::read_to_string(format_1(name)).unwrap()).unwrap()
}

#[test]
fn format_1_models_give_the_outputs_that_they_gave() {
    let (graph, device): (Graph, _) = (read("graph.json"), Device::flex());
    assert_eq!((graph.topology().graph_count(), graph.widths()), (2, ALL));
    let block = Block::load(format_1("block.bpk"), &device).unwrap();
    let rebuilt =
        load_weights(build(&BlockConfig::full(mlp()), ALL, &device), format_1("weights.bpk"))
            .unwrap();
    let outputs = [
        block.forward(&graph),
        rebuilt.forward(&graph),
        Core::load(format_1("core.bpk"), &device).unwrap().forward(&graph),
        Recurrent::load(format_1("recurrent.bpk"), &device).unwrap().step(&graph, None),
        EncodeProcessDecode::load(format_1("encode_process_decode.bpk"), &device)
            .unwrap()
            .forward(&graph),
    ];
    for (output, expected) in outputs.into_iter().zip(read::<[Graph; 5]>("outputs.json")) {
        assert_close(&all_values(&output.unwrap()), &all_values(&expected), 1e-4);
    }
}

fn predictions(model: &Path, tables: &str) -> Vec<f32> {
    let tables = GraphTables::read(format_1(tables)).unwrap();
    let predictions = Ensemble::load(model, &cpu()).unwrap().predict(&tables).unwrap();
    (0..predictions.rows()).map(|row| predictions.values(row, 0)[0] as f32).collect()
}

#[test]
fn format_1_runs_predict_resume_and_repeat_as_they_did() {
    let [saved, resumed, links, places]: [Vec<f32>; 4] = read("predictions.json");
    assert_close(&predictions(&format_1("run"), "tables"), &saved, 1e-4);
    assert_close(&predictions(&format_1("link_model.bpk"), "friends"), &links, 1e-4);
    assert_close(&predictions(&format_1("position_model.bpk"), "friends"), &places, 1e-4);

    let (folder, tables) =
        (tempfile::tempdir().unwrap(), GraphTables::read(format_1("tables")).unwrap());
    std::fs::create_dir(folder.path().join("checkpoints")).unwrap();
    for file in ["run.json", "checkpoints/network-1.checkpoint"] {
        std::fs::copy(format_1("run").join(file), folder.path().join(file)).unwrap();
    }
    let longer = Experiment { epochs: Some(6), ..Experiment::default() };
    longer.resume(&tables, &cpu(), &Destination::at(folder.path())).unwrap();
    assert_close(&predictions(folder.path(), "tables"), &resumed, 1e-3);

    let config = Some(Config::read(format_1("run/architecture.toml")).unwrap());
    let again = Experiment { targets: vec!["y".into()], config, ..longer };
    again.run(&tables, &cpu(), &Destination::at(folder.path().join("again"))).unwrap();
    assert_close(&predictions(&folder.path().join("again"), "tables"), &resumed, 1e-3);
}

#[test]
fn a_file_that_asks_for_more_weights_than_it_has_is_refused_before_they_are_made() {
    let (folder, mut bytes) =
        (tempfile::tempdir().unwrap(), std::fs::read(format_1("run/model.bpk")).unwrap());
    let (old, new) =
        (br#""widths":[4,4],"activation":"silu","#, br#""widths":[4000000000,40000000000], "#);
    let place = bytes.windows(old.len()).position(|bytes| bytes == old).unwrap();
    bytes[place..][..old.len()].copy_from_slice(new);
    std::fs::write(folder.path().join("model.bpk"), &bytes).unwrap();
    assert_error(Ensemble::load(&folder, &cpu()), &["model.bpk", "checksum"]);
    let key = bytes.windows(8).position(|bytes| bytes == b"checksum").unwrap();
    bytes[key] = b'x';
    std::fs::write(folder.path().join("model.bpk"), bytes).unwrap();
    assert_error(Ensemble::load(&folder, &cpu()), &["model.bpk", "asks for more than"]);
    assert_error(Ensemble::load(format_1("block.bpk"), &cpu()), &["knows no columns"]);
}

#[test]
fn json_keeps_every_float_and_refuses_what_does_not_fit() {
    let floats = [f32::INFINITY, f32::NEG_INFINITY, f32::MAX, f32::MIN_POSITIVE, 1e-45, 0.1];
    let graph = bare(6, &[]).with_nodes(column(&floats, &cpu())).unwrap();
    let json = serde_json::to_string(&graph).unwrap();
    let parse = |from: &str, to: &str| serde_json::from_str::<Graph>(&json.replace(from, to));
    assert_same_graphs(&[serde_json::from_str(&json).unwrap()], &[graph]);
    assert!(all_values(&parse("-inf", "NaN").unwrap())[1].is_nan());
    assert_error(parse("\"version\":1", "\"version\":2"), &["version 2"]);
    assert_error(parse("\"width\":1", "\"width\":2"), &["6 values", "6 rows of 2"]);
    assert_error(parse("\"senders\":[]", "\"senders\":[0]"), &["1 senders and 0 receivers"]);
    assert_error(parse("[6]", "[99999999999]"), &["limit"]);
}

#[test]
fn damaged_foreign_and_newer_files_are_refused() {
    let (folder, whole) =
        (tempfile::tempdir().unwrap(), std::fs::read(format_1("block.bpk")).unwrap());
    let path = folder.path().join("model.bpk");
    let load = |bytes: &[u8]| {
        std::fs::write(&path, bytes).unwrap();
        Block::load(&path, &cpu())
    };
    for end in (0..whole.len()).step_by(37).chain([whole.len() - 1]) {
        assert_error(load(&whole[..end]), &["model.bpk", "not a whole"]);
    }
    let (key, mut newer) = (b"graphnets_format", whole.clone());
    newer[whole.windows(key.len()).position(|bytes| bytes == key).unwrap() + key.len() + 1] = b'2';
    assert_error(load(&newer), &["format version 2"]);
    assert_error(Core::load(format_1("block.bpk"), &cpu()), &["`block`, not `core`"]);
    assert_error(Block::load(folder.path().join("absent"), &cpu()), &["cannot read", "absent"]);

    let other = build(&BlockConfig::full(MlpConfig::new([5, WIDTH])), ALL, &cpu());
    assert_error(
        load_weights(other.clone(), format_1("weights.bpk")),
        &["do not fit", "edges.update.layers.0.weight"],
    );
    other.clone().save_file(&path).unwrap();
    assert_error(Block::load(&path, &cpu()), &["no format version"]);
    assert_error(other.save(folder.path().join("absent/model")), &["cannot write"]);
}

#[test]
fn saving_replaces_the_file_instead_of_writing_into_it() {
    let folder = tempfile::tempdir().unwrap();
    let [path, link] = ["model", "link"].map(|name| folder.path().join(name));
    let [first, second] = [0, 1]
        .map(|seed| BlockConfig::full(mlp()).init(ALL, &mut Init::new(seed, &cpu())).unwrap());
    first.save(&path).unwrap();
    std::fs::hard_link(&path, &link).unwrap();
    second.save(&path).unwrap();
    let saved = [link, path].map(|path| weight_values(&Block::load(path, &cpu()).unwrap()));
    assert_eq!(saved, [weight_values(&first), weight_values(&second)]);
    assert_eq!(std::fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_description_too_large_to_read_back_is_not_written() {
    let folder = tempfile::tempdir().unwrap();
    let (path, model) = (folder.path().join("model"), Vec::<Block>::new());
    let result = graphnets::train::save_described(&model, "text", &"x".repeat(100 << 20), &path);
    assert_error(result, &["more than 90 MiB"]);
    assert!(!path.exists());
}
