//! The figures of `docs/performance.md` for relations. `--nocapture` prints them.

use graphnets::relations::*;

use super::*;

const SCALES: [&str; 4] = ["size", "fierceness", "intelligence", "speed"];
const THINGS: &str = "--features things_spose66.csv --ratings things_ratings.csv --scale size --min-gap 20 --runs 30";

fn folder() -> PathBuf {
    real_data().join("relations")
}

fn accuracy(options: &str) -> f64 {
    let report = json(&folder(), &format!("relations {options}"));
    println!(
        "{:.4} ± {:.4}: {options}",
        number(&report["accuracy"]),
        number(&report["standard_error"])
    );
    number(&report["accuracy"])
}

/// The mean over the four relations between animals.
fn on_animals(features: &str, options: &str) -> f64 {
    let protocol = "--ratings animals_ratings.csv --train-pairs 100 --min-gap 0.5 --runs 30";
    let each = SCALES.map(|scale| {
        accuracy(&format!("--features animals_{features}.csv {protocol} --scale {scale} {options}"))
    });
    each.iter().sum::<f64>() / 4.0
}

#[test]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn bart_reproduces_on_its_authors_inputs() {
    let authors = |x| {
        format!(
            "--model bart --centre animals_{x}_centre.csv --predicates animals_predicate_sets.csv --predicate-input {x}"
        )
    };
    let topics = on_animals("topics300", &authors("topics"));
    let leuven = on_animals(
        "leuven759",
        &format!("{} --features animals_leuven759_extra.csv --ignore f441", authors("leuven")),
    );
    assert!(topics >= 0.72 && leuven >= 0.83, "{topics} and {leuven}");
}

#[test]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn the_hierarchy_learns_across_categories_of_things() {
    let out = tempdir().unwrap();
    let report =
        json(&folder(), &format!("demo relations {THINGS} --out {}", out.path().display()));
    let at = |path: &str| number(report["larger"].pointer(path).unwrap());
    assert!(
        at("/by_cross_pairs/hierarchical/0") == 0.5 && at("/by_cross_pairs/hierarchical/10") >= 0.8,
        "{report}"
    );
    assert!(
        ["animal", "object", "both"].iter().all(|x| at(&format!("/second_level/{x}")) >= 0.78),
        "{report}"
    );
}

#[test]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn the_graph_model_matches_logistic_on_few_pairs_and_beats_it_on_many() {
    for (pairs, gain) in
        [("90 --cross-pairs 10 --entities animal=32,object=111", -0.01), ("64000", 0.012)]
    {
        let [graph, logistic] = ["graph", "logistic"].map(|x| {
            accuracy(&format!("{THINGS} --split entities --model {x} --train-pairs {pairs}"))
        });
        assert!(graph - logistic >= gain, "{graph} and {logistic}");
    }
}

#[test]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn the_graph_model_uses_the_known_comparisons() {
    let [topics, leuven] =
        ["topics300", "leuven759"].map(|features| on_animals(features, "--model graph"));
    assert!(topics >= 0.852 && leuven >= 0.953, "{topics} and {leuven}");
}

#[test]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn the_graph_model_completes_umls_at_least_as_well_as_distmult() {
    let [graph, distmult] =
        ["graph", "distmult"].map(|x| {
            number(
                &json(&real_graphs(), &format!("relations --triples relational/UMLS --model {x}"))
                    ["mrr"],
            )
        });
    assert!(graph >= distmult && distmult > 0.7, "{graph} and {distmult}");
}

/// The animals with Leuven features, and the four relations followed by their opposites.
fn leuven_with_opposites() -> Evidence {
    let ratings =
        Source::Ratings(folder().join("animals_ratings.csv"), SCALES.map(String::from).into());
    let read =
        EvidenceFiles::new(FeatureFiles::new(folder().join("animals_leuven759.csv")), ratings)
            .read(&[])
            .unwrap();
    let entities = read.entities();
    let scale = |x: usize| {
        Scale::new(
            SCALES[x],
            (0..entities.count()).map(|k| (entities.name(k), read.rating(x, k).unwrap())),
        )
    };
    let scales: Vec<_> = (0..4)
        .map(scale)
        .chain((0..4).map(|x| scale(x).opposite(&format!("less {}", SCALES[x]))))
        .collect();
    Evidence::from_ratings(entities.clone(), &scales).unwrap()
}

#[test]
#[ignore = "needs real data in GRAPHNETS_DATA"]
fn bart_solves_analogies_and_gives_magnitudes_and_completions() {
    let (evidence, config) = (leuven_with_opposites(), BartConfig::published());
    let (entities, all) = (evidence.entities(), Vec::from_iter(0..evidence.entities().count()));
    let mut outcomes = [const { Vec::new() }; 3];
    for seed in 0..5 {
        let lesson = Study { train_pairs: Some(100), min_gap: 0.5, seed, ..Study::default() }
            .lesson(&evidence)
            .unwrap();
        let bart = Bart::learn(&config, &lesson).unwrap();
        for p in 0..4 {
            let distance = |other| bart.analogy_distance([p, p + 4], other).unwrap();
            outcomes[0].extend(
                (0..4).filter(|&q| q != p).map(|q| distance([q, q + 4]) < distance([q + 4, q])),
            );
            let (magnitudes, rating) = (
                Magnitudes::learn(&config, &lesson, p).unwrap().of(entities, &all).unwrap(),
                |x| evidence.rating(p, x).unwrap(),
            );
            for &a in &all {
                let lesser: Vec<_> =
                    all.iter().filter(|&&b| rating(a) - rating(b) >= 0.5).collect();
                outcomes[1]
                    .extend(lesser.iter().map(|&&b| magnitudes[a].mean > magnitudes[b].mean));
                outcomes[2].extend(lesser.first().map(|_| {
                    rating(bart.completions(entities, p, a, 100.0).unwrap()[0]) < rating(a)
                }));
            }
        }
    }
    let shares = outcomes.map(|all| Runs(all.into_iter().map(f64::from).collect()).mean());
    println!("analogies, magnitudes and completions: {shares:.3?}");
    assert!(shares.iter().all(|&share| share > 0.75), "{shares:?}");
}
