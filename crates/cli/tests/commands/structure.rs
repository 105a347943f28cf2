//! `forms`, `clusters`, `features` and `functions`.

use crate::*;

/// Three synthetic groups of four, of which one entity has a formula for a name.
fn groups() -> TempDir {
    let mut text = (0..24).fold("name".to_owned(), |text, column| format!("{text},f{column}"));
    for row in 0..12 {
        write!(text, "\n{}", if row == 0 { "=A1".into() } else { format!("e{row}") }).unwrap();
        for column in 0..24 {
            let noise = f64::from((row * 31 + column * 17) * (row + column) % 13) / 60.0;
            write!(text, ",{:.2}", f64::from(row % 3 == column % 3) + noise).unwrap();
        }
    }
    let folder = tempdir().unwrap();
    std::fs::write(folder.path().join("a.csv"), text).unwrap();
    folder
}

fn written(folder: &TempDir, name: &str) -> String {
    std::fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn forms_are_ranked_drawn_and_followed_as_features_arrive() {
    let folder = groups();
    let report = json(folder.path(), "forms a.csv --kind features --evidence 3,24 --out run");
    let ranking = report["ranking"].as_array().unwrap();
    assert!(ranking.len() == 8 && ranking.is_sorted_by_key(|fit| -number(&fit["score"])));
    assert_eq!(
        (&ranking[0]["form"], ranking[0]["clusters"].as_array().unwrap().len()),
        (&"partition".into(), 3)
    );
    assert_eq!(report["evidence"][1]["ranking"][0]["score"], ranking[0]["score"]);
    assert!(written(&folder, "run/best.svg").contains("=A1, e3, e6, e9"));
    assert!(written(&folder, "run/best.dot").contains("label = \"=A1\""));
    assert!(failure(folder.path(), "forms a.csv --out run").contains("--overwrite"));
    assert!(
        failure(folder.path(), "forms a.csv --kind relation").contains("12 rows and 24 columns")
    );
}

#[test]
fn overwriting_removes_an_earlier_runs_files_and_no_others() {
    let folder = groups();
    printed(folder.path(), "forms a.csv --forms chain --out run");
    std::fs::write(folder.path().join("run/tree.svg"), "mine").unwrap();
    printed(folder.path(), "forms a.csv --forms partition --out run --overwrite");
    assert!(!folder.path().join("run/chain.svg").exists());
    assert_eq!(written(&folder, "run/tree.svg"), "mine");
}

#[test]
fn clusters_and_features_are_written_as_tables_that_stay_text() {
    let folder = groups();
    assert_eq!(
        json(folder.path(), "clusters a.csv --out c")["clusters"].as_array().unwrap().len(),
        3
    );
    assert!(written(&folder, "c/clusters.csv").starts_with("name,cluster,certainty\n'=A1,1,"));
    assert!(number(&json(folder.path(), "features a.csv --ignore f0 --out f")["explained"]) > 0.95);
    assert!(written(&folder, "f/features.csv").contains("\n'=A1,"));
    assert!(written(&folder, "f/weights.csv").starts_with("name,f1,"));
}

#[test]
fn a_square_table_needs_its_kind_and_an_input_is_never_replaced() {
    let (folder, square) = (tempdir().unwrap(), "name,a,b,c\na,0,1,0\nb,1,0,0\nc,0,1,0\n");
    std::fs::write(folder.path().join("clusters.csv"), square).unwrap();
    for command in ["forms", "clusters"] {
        assert!(failure(folder.path(), &format!("{command} clusters.csv")).contains("--kind"));
    }
    assert!(
        failure(folder.path(), "clusters clusters.csv --kind relation --out . --overwrite")
            .contains("input")
    );
    assert_eq!(written(&folder, "clusters.csv"), square);
}

#[test]
fn a_function_is_described_and_extrapolated() {
    let (folder, truth) =
        (tempdir().unwrap(), |x: f64| 0.2 * x + 3.0 * (x * std::f64::consts::TAU / 7.0).sin());
    let rows = (0..60).map(|x| {
        format!("{x},{:.2},ok\n", truth(x.into()) + f64::from(x * x * x % 61) / 100.0 - 0.3)
    });
    std::fs::write(
        folder.path().join("a.csv"),
        format!("day,level,note\n{}", rows.collect::<String>()),
    )
    .unwrap();
    let report = json(folder.path(), "functions a.csv --x day --y level --ahead 10 --out run");
    assert_eq!(report["structure"], "LIN + PER");
    let [x, lower, upper] = ["x", "lower", "upper"].map(|key| number(&report["forecast"][9][key]));
    assert!(x == 69.0 && (lower..upper).contains(&truth(x)) && upper - lower < 1.5, "{report}");
    assert!(written(&folder, "run/function.svg").contains("95% band"));
}
