//! `inspect`, `predict`, `export` and `import`.

use std::fmt::Write;
use std::path::Path;

use crate::*;

fn edit(path: &Path, change: impl Fn(&str) -> String) {
    let text = std::fs::read_to_string(path).unwrap();
    std::fs::write(path, text.lines().map(|line| change(line) + "\n").collect::<String>()).unwrap();
}

#[test]
fn inspect_counts_and_draws_and_keeps_what_is_there() {
    let folder = paths();
    let report = json(folder.path(), "inspect . --draw g.svg --graph 7 --colour colour");
    assert_eq!(number(&report["nodes"]) - number(&report["edges"]), number(&report["graphs"]));
    assert!(std::fs::read_to_string(folder.path().join("g.svg")).unwrap().contains("Graph 7"));
    assert!(failure(folder.path(), "inspect . --draw nodes.csv").contains("is there already"));
}

#[test]
fn predictions_have_the_ids_and_labels_of_the_user_whatever_the_order_of_the_columns() {
    let folder = paths();
    let (path, nodes) = (folder.path(), folder.path().join("nodes.csv"));
    edit(&nodes, |line| line.replace("true", "=yes").replace("false", "no"));
    json(path, "train . --target beside_red --features colour --epochs 30 --out run");
    let (clean, truth) = (printed(path, "predict run ."), std::fs::read_to_string(&nodes).unwrap());
    let mut rows = clean.lines().map(|line| Vec::from_iter(line.split(',')));
    assert_eq!(
        rows.next().unwrap(),
        ["graph_id", "node_id", "prediction", "probability_=yes", "probability_no"]
    );
    for (row, truth) in rows.zip(truth.lines().skip(1)) {
        let truth = Vec::from_iter(truth.split(','));
        assert_eq!(row[..3], [truth[0], truth[1], &truth[3].replace('=', "'=")]);
        assert!(
            (row[3..].iter().map(|x| x.parse::<f64>().unwrap()).sum::<f64>() - 1.0).abs() < 1e-6
        );
    }

    edit(&nodes, |line| {
        line.split(',').rev().skip(1).collect::<Vec<_>>().join(";").replace("colour", "Colour")
    });
    assert_eq!(printed(path, "predict run ."), clean);
    edit(&nodes, |line| line.replace("blue", "green"));
    let output = run(path, "predict run .");
    let note = String::from_utf8(output.stderr).unwrap();
    assert!(
        output.status.success() && note.contains("unseen") && note.contains("`green`"),
        "{note}"
    );
    edit(&nodes, |line| line.replace("Colour", "hue"));
    assert!(failure(path, "predict run .").contains("`nodes.colour`"));
}

#[test]
fn several_targets_get_a_score_and_a_column_each_and_folds_are_averaged() {
    let folder = paths();
    edit(&folder.path().join("graphs.csv"), |line| {
        match line.split(',').nth(1).unwrap().parse::<f64>() {
            Ok(_) if line.ends_with("val") => format!("{line},"),
            Ok(score) => format!("{line},{}", if score > 1025.0 { "many" } else { "few" }),
            Err(_) => format!("{line},reds"),
        }
    });
    let report = json(folder.path(), "train . --target score,reds --folds 2 --out run");
    let [score, reds] = [0, 1].map(|target| &report["targets"][target]);
    assert_eq!([&score["metric"], &reds["metric"]], ["rmse", "accuracy"]);
    assert!(number(&score["test"]) < 3.0 && number(&reds["test"]) > 0.95, "{report}");

    let tables = ["run", "run/model-fold-1.bpk", "run/model-fold-2.bpk"]
        .map(|x| printed(folder.path(), &format!("predict {x} .")));
    assert!(
        tables[0].starts_with("graph_id,prediction_score,prediction_reds,probability_reds_few,")
    );
    let [mean, a, b] = tables
        .map(|x| x.lines().nth(1).unwrap().split(',').nth(1).unwrap().parse::<f64>().unwrap());
    assert!((mean - (a + b) / 2.0).abs() < 1e-4 && a != b);
}

/// A synthetic graph of four communities, in which 8 of 240 nodes have a label to train on.
fn communities() -> TempDir {
    let (mut rng, folder) = (Generator::seed_from_u64(0), tempdir().unwrap());
    let (mut nodes, mut edges) = ("id,group,split\n".to_owned(), "source,target\n".to_owned());
    for node in 0..240 {
        let part = if node < 8 {
            "train"
        } else if node < 48 {
            "val"
        } else {
            "test"
        };
        writeln!(nodes, "{node},g{},{part}", node % 4).unwrap();
        for _ in 0..8 {
            writeln!(edges, "{node},{}", 4 * rng.random_range(0..60) + node % 4).unwrap();
        }
    }
    std::fs::write(folder.path().join("nodes.csv"), nodes).unwrap();
    std::fs::write(folder.path().join("edges.csv"), edges).unwrap();
    folder
}

#[test]
fn few_labels_get_a_gcn_that_beats_the_baseline() {
    let report = json(communities().path(), "train . --target group");
    assert!(
        report["model"].as_str().unwrap().starts_with("GCN") && report["split"] == "nodes.split"
    );
    assert!(number(&report["test"]) > 0.95 && number(&report["baseline"]) < 0.3, "{report}");
}

#[test]
fn where_edges_mislead_the_baseline_is_kept_and_predicts_as_it_scored() {
    let (folder, mut rng) = (communities(), Generator::seed_from_u64(1));
    let rows: Vec<[f64; 4]> = (0..240).map(|_| rng.random()).collect();
    let truth = |[a, b, _, noise]: [f64; 4]| 3.0 * a + b + 0.5 * noise;
    let line = |(id, &row @ [a, b, c, _]): (usize, &[f64; 4])| {
        format!("{id},{a},{b},{c},{},{}\n", truth(row), ["test", "val", "train", "train"][id % 4])
    };
    let nodes: String = rows.iter().enumerate().map(line).collect();
    std::fs::write(folder.path().join("nodes.csv"), format!("id,a,b,c,y,split\n{nodes}")).unwrap();
    let report = json(folder.path(), "train . --target y --out run");
    assert!(
        report["test"] == report["baseline"]
            && report["warnings"][0].as_str().unwrap().contains("was kept"),
        "{report}"
    );
    let predicted = printed(folder.path(), "predict run .");
    let predicted =
        predicted.lines().skip(1).map(|x| x.split_once(',').unwrap().1.parse::<f64>().unwrap());
    let squares =
        predicted.zip(rows).step_by(4).map(|(predicted, row)| (predicted - truth(row)).powi(2));
    assert!(((squares.sum::<f64>() / 60.0).sqrt() - number(&report["test"])).abs() < 1e-4);
}

#[test]
fn a_model_of_links_judges_pairs_and_suggests_new_ones() {
    let folder = communities();
    let report = json(folder.path(), "train . --task link --ignore group --epochs 20 --out run");
    assert!(
        report["metric"] == "auc" && number(&report["test"]) > 0.8 && report["baseline"] == 0.5,
        "{report}"
    );
    std::fs::write(folder.path().join("pairs.txt"), "0 100\n100 0\n0 101\n").unwrap();
    let judged = printed(folder.path(), "predict run . --pairs pairs.txt");
    let judged: Vec<f64> =
        judged.lines().skip(1).map(|x| x.rsplit(',').next().unwrap().parse().unwrap()).collect();
    assert!(judged[0] == judged[1] && judged[0] > 0.5 && judged[2] < 0.5, "{judged:?}");

    let suggested = printed(folder.path(), "predict run . --top 2");
    let groups = |line: &str| {
        Vec::from_iter(line.split(',').take(2).map(|id| id.parse::<usize>().unwrap() % 4))
    };
    assert_eq!(suggested.lines().skip(1).map(groups).filter(|x| x[0] == x[1]).count(), 2 * 240);
}

#[test]
fn weights_go_to_safetensors_and_back() {
    let folder = paths();
    let path = folder.path();
    for (out, target) in [("a", "score --seed 0"), ("b", "score --seed 1"), ("c", "joins")] {
        json(path, &format!("train . --epochs 1 --out {out} --target {target}"));
    }
    printed(path, "export a a.safetensors");
    printed(path, "import b a.safetensors --out d");
    let [a, b, d] = ["a", "b", "d"].map(|model| printed(path, &format!("predict {model} .")));
    assert!(a == d && a != b);
    for (arguments, phrase) in [
        ("export b a.safetensors", "is there already"),
        ("import a a.safetensors --out b", "is there already"),
        ("import c a.safetensors", "do not fit"),
        ("import a nodes.csv", "not a whole safetensors file"),
        ("predict a.safetensors .", "not a whole graphnets model"),
        ("predict . .", "no `model.bpk`"),
        ("predict a . --top 3", "--task link"),
    ] {
        let message = failure(path, arguments);
        assert!(message.contains(phrase), "{message}");
    }
}
