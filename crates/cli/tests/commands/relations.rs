//! `graphnets relations` and its demo, on synthetic data.

use super::*;

/// Things whose size is their first feature, of which `t0` has no vector.
fn things() -> TempDir {
    let (folder, mut rng) = (tempdir().unwrap(), Generator::seed_from_u64(0));
    let [mut vectors, mut ratings, mut pairs] =
        ["", "name,category,size\n", "first,second\n"].map(String::from);
    for thing in 0..60 {
        writeln!(ratings, "t{thing},{},{thing}", ["red", "blue"][thing % 2]).unwrap();
        writeln!(vectors, "t{} {} {}", thing + 1, thing as f64 / 7.0, rng.random::<f64>()).unwrap();
        writeln!(pairs, "t{},t{}", rng.random_range(30..60), thing / 2).unwrap();
    }
    let files = [
        ("vectors.txt", vectors),
        ("ratings.csv", ratings),
        ("pairs.csv", pairs),
        ("one.csv", "t9,t2\n".into()),
    ];
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

const RATED: &str = "relations --features vectors.txt --ratings ratings.csv --scale size";

#[test]
fn every_model_is_tested_saved_and_asked() {
    let folder = things();
    for model in ["graph", "bart", "hierarchical", "logistic"] {
        let options =
            "--split entities --train-pairs 60 --min-gap 3 --runs 3 --save m --ask t50,t5";
        let report = json(folder.path(), &format!("{RATED} --model {model} {options}"));
        assert!(
            number(&report["accuracy"]) > 0.9 && number(&report["relative_accuracy"]) > 0.9,
            "{report}"
        );
        assert!(
            number(&report["standard_error"]) < 0.1
                && number(&report["answers"][0]["probability"]) > 0.8
        );
        assert_eq!(
            (&report["without_features"][0], &report["train_pairs"]),
            (&"t0".into(), &60.into())
        );
        let asked =
            json(folder.path(), "relations --features vectors.txt --load m --ask t50,size,t5");
        assert_eq!(asked["answers"], report["answers"]);
    }
}

#[test]
fn example_pairs_are_learned_and_a_single_one_still_gives_answers() {
    let folder = things();
    assert!(
        number(
            &json(folder.path(), "relations --features vectors.txt --pairs pairs.csv --runs 2")["accuracy"]
        ) > 0.9
    );
    let report =
        json(folder.path(), "relations --features vectors.txt --pairs one.csv --ask t9,t2");
    assert!(
        report["accuracy"].is_null() && number(&report["answers"][0]["probability"]) > 0.9,
        "{report}"
    );
}

#[test]
fn a_mistake_about_relations_gets_one_message() {
    let folder = things();
    let poles = "continuum,pole,entity\nsize,high,t9\nSize,low,t1\nsise,low,t2\n";
    std::fs::write(folder.path().join("poles.csv"), poles).unwrap();
    let mistakes = [
        (format!("{RATED} --ask t1,dodo"), "no features for dodo"),
        (format!("{RATED},speed"), "no column `speed`"),
        (format!("{RATED} --train-pairs 5000"), "there are 1711"),
        (format!("{RATED} --min-gap 100"), "there are 0"),
        (format!("{RATED} --runs 0"), "1 run or more"),
        (format!("{RATED} --model distmult"), "symmetric"),
        (format!("{RATED} --entities green=3"), "category `green`"),
        (
            "relations --features vectors.txt --pairs pairs.csv --model hierarchical".into(),
            "needs a column named `category`",
        ),
        ("relations --triples pairs.csv --model bart".into(), "needs features"),
        ("relations --load pairs.csv --ask t1,t2".into(), "not a whole graphnets model"),
        (format!("{RATED} --save ratings.csv"), "will not replace"),
        (format!("{RATED} --ignore legs"), "no feature `legs`"),
        (format!("{RATED} --predicates poles.csv"), "`sise` needs both"),
        ("demo --runs 3".into(), "only for `demo relations`"),
    ];
    for (arguments, phrase) in mistakes {
        let Output { status, stdout, stderr } = run(folder.path(), &arguments);
        let message = String::from_utf8(stderr).unwrap();
        assert!(
            status.code() == Some(1) && stdout.is_empty() && message.contains(phrase),
            "{arguments}: {message}"
        );
    }
}

#[test]
fn the_demo_shows_the_papers_effects_and_says_that_it_is_synthetic() {
    let folder = things();
    let report = json(folder.path(), "demo relations --out run");
    for relation in ["larger", "smaller"] {
        let at = |path: &str| number(report[relation].pointer(path).unwrap());
        assert!(
            at("/one_category/animal-animal") > 0.9 && at("/one_category/object-object") < 0.65
        );
        assert!(
            at("/by_cross_pairs/hierarchical/0") == 0.5
                && at("/by_cross_pairs/hierarchical/10") > 0.85
        );
        assert!(at("/second_level/both") > 0.85 && at("/by_kind/graph/cross-category") > 0.8);
        assert!(at("/by_distance/flat/0/accuracy") + 0.1 < at("/by_distance/flat/4/accuracy"));
    }
    let pictures = report["files"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|x| x.as_str().filter(|x| x.ends_with(".svg")));
    let labelled = pictures.filter(|path| {
        std::fs::read_to_string(folder.path().join(path)).unwrap().contains("(synthetic)")
    });
    assert_eq!(labelled.count(), 8);
    let on_files =
        json(folder.path(), "demo relations --features vectors.txt --ratings ratings.csv --runs 1");
    assert!(
        on_files["synthetic"] == false
            && number(&on_files["larger"]["by_kind"]["flat"]["red-red"]) > 0.8
    );
}
