//! Pair graphs.

use super::*;
use crate::paths::*;

fn learn(config: &GraphConfig, evidence: &Evidence) -> GraphModel {
    GraphModel::learn(config, &Study::default().lesson(evidence).unwrap()).unwrap()
}

fn all_pairs(count: usize) -> Vec<Pair> {
    (0..count * count).map(|x| Pair::new(x / count, x % count)).collect()
}

#[test]
fn the_two_orders_of_a_comparison_add_up_to_one() {
    for train_pairs in [Some(30), Some(400)] {
        let lesson = Study { train_pairs, ..Study::default() }.lesson(&rated(120)).unwrap();
        let model =
            GraphModel::learn(&GraphConfig { epochs: Some(20), ..GraphConfig::default() }, &lesson)
                .unwrap();
        let found = model.probabilities(&entities(130), &all_pairs(130)).unwrap();
        for Pair { first, second, .. } in all_pairs(130) {
            assert!(
                (found[first * 130 + second] + found[second * 130 + first] - 1.0).abs() < 1e-12
            );
        }
        assert!(found.iter().any(|&p| p > 0.8));
    }
}

#[test]
fn a_long_chain_is_followed_though_the_features_say_nothing() {
    let chain: Vec<_> = (0..99).map(|x| named(x, x + 1)).collect();
    let evidence = Evidence::from_pairs(entities(100), &chain).unwrap();
    let implied: Vec<_> = all_pairs(100).into_iter().filter(|x| x.first < x.second).collect();
    let sure = |model: &GraphModel| {
        model.probabilities(&entities(100), &implied).unwrap().iter().filter(|&&p| p > 0.95).count()
    };
    let plain = learn(&GraphConfig { transitive: false, ..GraphConfig::default() }, &evidence);
    assert!(sure(&plain) < implied.len() / 10);
    assert_eq!(sure(&learn(&GraphConfig::default(), &evidence)), implied.len());
    let known: Vec<_> = (0..99).map(|x| Pair::new(x, x + 1)).collect();
    assert_eq!(sure(&plain.with_comparisons(&entities(100), &known).unwrap()), implied.len());
}

#[test]
fn wins_count_where_no_chain_decides_and_a_cycle_decides_nothing() {
    let alike = Entities::from_vectors((0..12).map(|x| (format!("e{x}"), [1.0]))).unwrap();
    let pairs = [(0, 2), (0, 3), (0, 4), (5, 1), (6, 1), (7, 1), (8, 9), (9, 10), (10, 8)]
        .map(|(a, b)| named(a, b));
    let model =
        learn(&GraphConfig::default(), &Evidence::from_pairs(alike.clone(), &pairs).unwrap());
    let found =
        model.probabilities(&alike, &[Pair::new(0, 1), Pair::new(8, 9), Pair::new(0, 11)]).unwrap();
    assert!(found[0] > found[2] && found[2] > 0.7 && (found[1] - 0.5).abs() < 1e-3, "{found:?}");
}

#[test]
fn one_model_learns_two_relations_of_which_one_is_not_linear() {
    let entities = entities(300);
    let scales =
        [scale("size", &entities, |x| x[0]), scale("product", &entities, |x| 2.0 * x[1] * x[2])];
    let (evidence, study) = (
        Evidence::from_ratings(entities, &scales).unwrap(),
        Study { train_pairs: Some(1000), runs: 1, ..unseen() },
    );
    let found = study.run::<GraphModel>(&GraphConfig::default(), &evidence).unwrap();
    assert!(found.by_relation.values().all(|x| x.mean() > 0.85), "{found:?}");
    assert!(
        study.run::<Logistic>(&Split::Entities, &evidence).unwrap().by_relation["product"].mean()
            < 0.65
    );
}

#[test]
fn a_symmetric_relation_is_learned_from_labelled_pairs() {
    let (entities, mut rng) = (entities(200), Generator::seed_from_u64(0));
    let side = |x| entities.vector(x)[0] > 0.0;
    let pairs = (0..1500).map(|_| [(); 2].map(|()| rng.random_range(0..200)));
    let pairs: Vec<_> = pairs.map(|[a, b]| named(a, b).with_holds(side(a) == side(b))).collect();
    let evidence = Evidence::from_pairs(entities, &pairs).unwrap();
    let found = Study { runs: 1, ..unseen() }
        .run::<GraphModel>(&GraphConfig::default(), &evidence)
        .unwrap();
    assert!(found.accuracy.mean() > 0.85 && found.relative_accuracy.is_none(), "{found:?}");
}

#[test]
fn triples_that_go_round_a_circle_are_completed_where_distmult_cannot() {
    let next = |x: &Pair| (x.first + 1) % 5 == x.second % 5;
    let all: Vec<_> =
        all_pairs(30).into_iter().filter(next).map(|x| named(x.first, x.second)).collect();
    let triples = Triples::new(None, [&all, &[], &[]]).unwrap().with_test(0);
    let [graph, distmult] = [false, true].map(|distmult| {
        let config = GraphConfig { distmult, epochs: Some(150), ..GraphConfig::default() };
        let [validation, test] = triples.rank::<GraphModel>(&config, 1, 0).unwrap();
        assert!(validation.is_none());
        test.unwrap()
    });
    assert_eq!(graph.triples, 18);
    assert!(graph.mrr.mean() > 0.95 && distmult.mrr.mean() < 0.7, "{graph:?} and {distmult:?}");
}

#[test]
fn the_model_is_the_same_on_every_path_and_any_number_of_threads() {
    let answers = |device: &Device| {
        let config =
            GraphConfig { device: device.clone(), epochs: Some(10), ..GraphConfig::default() };
        let found =
            learn(&config, &rated(20)).probabilities(&entities(24), &all_pairs(24)).unwrap();
        Vec::from_iter(found.into_iter().map(|p| p as f32))
    };
    let expected = with_threads(1, || answers(&cpu()));
    assert!(with_threads(3, || answers(&cpu())) == expected);
    on_every_path(|device| assert_close(&answers(device), &expected, 1e-3));
}

#[test]
fn the_known_comparisons_do_not_drown_features_that_are_not_linear() {
    let entities = entities(300);
    let scales = [scale("product", &entities, |x| 2.0 * x[1] * x[2])];
    let evidence = Evidence::from_ratings(entities, &scales).unwrap();
    let study = Study { train_pairs: Some(200), split: Split::Pairs, ..unseen() };
    let accuracy = study.run::<GraphModel>(&GraphConfig::default(), &evidence).unwrap().accuracy;
    assert!(accuracy.mean() > 0.9, "{accuracy}");
}
