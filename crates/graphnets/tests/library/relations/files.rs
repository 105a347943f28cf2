//! Files of features and pairs, and saved models.

use std::path::{Path, PathBuf};

use tempfile::{TempDir, tempdir};

use super::*;
use crate::paths::assert_error;

fn write(folder: &TempDir, name: &str, text: &str) -> PathBuf {
    let path = folder.path().join(name);
    std::fs::write(&path, text).unwrap();
    path
}

fn features(name: &str, text: &str) -> Result<Entities, RelationError> {
    FeatureFiles::new(write(&tempdir().unwrap(), name, text)).read(["whale", "polar bear", "dodo"])
}

#[test]
fn every_form_of_features_gives_the_same_vectors() {
    let forms = [
        ("a.csv", "entity,x,y\nwhale,1.5,-2\nant,0,0\npolar bear,0.25,3\n"),
        (
            "a.csv",
            "\u{feff}Features, 2027;;\r\n\r\nx;y;Name\r\n1,5;-2;whale\r\n0,25;3;polar bear\r\n;;dodo\r\n",
        ),
        ("a.csv", "id,name,x,y\n1,whale,1.5,-2\n2,polar bear,0.25,3\n"),
        ("a.csv", ",0,1\nwhale,1.5,-2\npolar bear,0.25,3\n"),
        ("a.csv", ",animal,x,y\n0,whale,1.5,-2\n1,polar bear,0.25,3\n"),
        ("a.csv", "whale,1.5,-2\npolar bear,0.25,3\n"),
        ("a.txt", "whale\t1.5\t-2\npolar bear\t0.25\t3\n"),
        ("glove.txt", "the 0 0\nwhale 1.5 -2\n, 1 1\npolar bear 0.25 3\npolar 9 9\n"),
        ("word2vec.vec", "3 2\r\nwhale 1.5 -2 \r\nant 0 0 \r\npolar bear 0.25 3 \r\n"),
    ];
    for (name, text) in forms {
        let found = features(name, text).unwrap();
        let vectors = Vec::from_iter((0..found.count()).map(|x| (found.name(x), found.vector(x))));
        assert_eq!(vectors, [("whale", &[1.5, -2.0][..]), ("polar bear", &[0.25, 3.0])], "{text}");
    }
}

#[test]
fn faulty_features_are_named_with_their_line() {
    assert_error(
        features("a.csv", "entity,x,y\nant,1,2\nwhale,1,\n"),
        &["line 3", "`whale` has no value of `y`"],
    );
    assert_error(features("a.csv", "whale,NA,2\nant,1,2\n"), &["line 1", "`whale` has no value"]);
    assert_error(features("a.csv", "entity,x,y\nwhale,1,big\n"), &["line 2", "`big`"]);
    assert_error(features("a.csv", "entity,x\nwhale,1\nwhale,2\n"), &["line 3", "occurs twice"]);
    assert_error(features("a.txt", "the 0 0\nwhale 1.5\n"), &["line 2", "1 numbers instead of 2"]);
    assert_error(
        features("a.txt", "the 0 0\nwhale 1.5 2 3\n"),
        &["line 2", "3 numbers instead of 2"],
    );
    assert_error(features("a.txt", "3 2\nwhale 1.5 2\n"), &["3 vectors, but has 1"]);
}

#[test]
fn pairs_are_read_with_or_without_a_header() {
    let read = |text| read_pairs(write(&tempdir().unwrap(), "pairs.csv", text));
    let plain = [NamedPair::new("whale", "ant")];
    for text in [
        "whale,ant\n",
        "First;Second\nwhale;ant\n",
        "smaller,larger,note\nant,whale,sure\n",
        "a,b\nwhale,ant\n",
        "x,y,winner\nant,whale,whale\n",
        "whale,ant,1\n",
    ] {
        assert_eq!(read(text).unwrap(), plain, "{text}");
    }
    let eats = plain[0].clone().with_relation("eats");
    assert_eq!(read("whale\teats\tant\n").unwrap(), std::slice::from_ref(&eats));
    assert_eq!(read("relation,x,y,holds\neats,whale,ant,No\n").unwrap(), [eats.with_holds(false)]);
    assert_eq!(read("a,b\nb,c\n").unwrap().len(), 2);
    assert_error(read("a,b,y\nwhale,ant,1\nant,cat,0\ncat,ant,1\n"), &["`y` may be the outcome"]);
    assert_error(read("whale,ant\nwhale,eats,ant\nant,eats,cat\n"), &["line 1", "2 cells"]);
    assert_error(read("first,second,holds\nwhale,ant,maybe\n"), &["line 2", "`maybe`"]);
}

#[test]
fn the_ratings_are_never_a_feature() {
    let folder = tempdir().unwrap();
    let path = write(
        &folder,
        "all.csv",
        "entity,category,size,legs\nwhale,sea,9,0\nant,land,1,6\ncat,land,,4\n",
    );
    let evidence =
        EvidenceFiles::new(FeatureFiles::new(&path), Source::Ratings(path, vec!["size".into()]))
            .read(&[])
            .unwrap();
    assert_eq!(evidence.entities().features(), ["legs"]);
    assert_eq!(
        (evidence.entities().category(1), evidence.rating(0, 1), evidence.rating(0, 2)),
        (Some("land"), Some(1.0), None)
    );
}

fn questions() -> [NamedPair; 3] {
    [named(0, 1), named(5, 2), named(30, 31)]
}

#[test]
fn a_saved_model_answers_as_it_did() {
    let (folder, lesson) = (tempdir().unwrap(), Study::default().lesson(&rated(30)).unwrap());
    for model in every_model() {
        let (judge, path) = (Judge::learn(&model, &lesson).unwrap(), folder.path().join("model"));
        judge.save(&path).unwrap();
        let loaded = Judge::load(&path, &Device::flex()).unwrap();
        assert_eq!(
            loaded.ask(&entities(32), &questions()).unwrap(),
            judge.ask(&entities(32), &questions()).unwrap()
        );
        assert_error(loaded.ask(&entities(31), &questions()), &["no features for e31"]);
        assert_error(
            loaded.ask(&entities(2), &[named(0, 1).with_relation("speed")]),
            &["relations, which are size"],
        );
        for width in [3, 5] {
            let other =
                Entities::from_vectors([("e0", vec![0.0; width]), ("e1", vec![1.0; width])])
                    .unwrap();
            assert_error(loaded.ask(&other, &[named(0, 1)]), &["not the features"]);
        }
        assert_error(Core::load(&path, &Device::flex()), &["kind `relations`"]);
    }
}

#[test]
fn format_1_models_give_the_answers_that_they_gave() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format_1/relations");
    let answers = std::fs::read_to_string(folder.join("answers.json")).unwrap();
    let answers: std::collections::BTreeMap<String, f64> = serde_json::from_str(&answers).unwrap();
    let questions = [NamedPair::new("dog", "cat")];
    assert_eq!(answers.len(), 5);
    for (name, expected) in answers {
        let judge = Judge::load(folder.join(format!("{name}.bpk")), &Device::flex()).unwrap();
        let entities =
            FeatureFiles::new(folder.join("animals.csv")).read_for(&judge, &questions).unwrap();
        approx::assert_abs_diff_eq!(
            judge.ask(&entities, &questions).unwrap()[0],
            expected,
            epsilon = 1e-4
        );
    }
}
