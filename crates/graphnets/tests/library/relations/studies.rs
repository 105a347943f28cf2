//! What a run may see, what it is asked, and how its answers are scored.

use std::collections::HashSet;

use super::*;
use crate::paths::assert_error;

fn names(entities: &Entities, judgements: &[Judgement]) -> HashSet<[String; 2]> {
    judgements
        .iter()
        .map(|x| [x.pair.first, x.pair.second].map(|x| entities.name(x).into()))
        .collect()
}

#[test]
fn training_and_test_share_out_all_pairs_at_the_gap_or_more() {
    let entities = entities(20);
    // 0.3 − 0.1 is just below 0.2 in floats.
    let scale = Scale::new("size", (0..20).map(|x| (entities.name(x), (x / 2) as f64 / 10.0)));
    let evidence = Evidence::from_ratings(entities, &[scale]).unwrap();
    for (min_gap, count) in [(0.0, 180), (0.2, 144)] {
        let Draw { lesson, test } =
            Study { min_gap, ..Study::default() }.draw(&evidence, 0).unwrap();
        let (taught, tested) =
            (names(lesson.entities(), lesson.judgements()), names(evidence.entities(), &test));
        assert_eq!(
            (taught.len(), taught.union(&tested).count(), test.len()),
            (100, count, count - 100)
        );
        assert!(test.iter().all(|x| x.pair.first / 2 > x.pair.second / 2));
    }
}

#[test]
fn a_lesson_holds_nothing_of_the_unseen_entities() {
    let (evidence, sample) = (rated(100), vec![("even".into(), 10), ("odd".into(), 20)]);
    for (study, seen) in [
        (unseen(), 80),
        (Study { sample, train_pairs: Some(50), cross_pairs: Some(10), ..unseen() }, 30),
    ] {
        let Draw { lesson, test } = study.draw(&evidence, 1).unwrap();
        assert!(lesson.entities().count() == seen && !test.is_empty());
        assert!(
            names(evidence.entities(), &test)
                .iter()
                .flatten()
                .all(|name| lesson.entities().find(name).is_none())
        );
        assert!(
            test == study.draw(&evidence, 1).unwrap().test
                && test != study.draw(&evidence, 2).unwrap().test
        );
    }
}

#[test]
fn a_pair_that_is_listed_twice_is_not_both_taught_and_tested() {
    let pairs: Vec<_> = (0..40)
        .flat_map(|x| [named(x, x + 1), named(x + 1, x)].map(|pair| pair.with_holds(x % 2 == 0)))
        .collect();
    let evidence = Evidence::from_pairs(entities(41), &pairs).unwrap();
    let Draw { lesson, test } =
        Study { train_pairs: Some(30), ..Study::default() }.draw(&evidence, 0).unwrap();
    let taught = names(lesson.entities(), lesson.judgements());
    assert!(!test.is_empty());
    assert!(
        names(evidence.entities(), &test)
            .into_iter()
            .all(|[a, b]| !taught.contains(&[a.clone(), b.clone()]) && !taught.contains(&[b, a]))
    );
}

#[test]
fn absolute_accuracy_wants_each_order_on_its_side_of_a_half() {
    let scores = |probability, reverse| {
        let trial =
            Trial { judgement: Pair::new(0, 1).into(), probability, reverse: Some(reverse) };
        (trial.absolute(), trial.relative().unwrap())
    };
    assert_eq!(
        [scores(0.9, 0.1), scores(0.4, 0.1), scores(0.6, 0.7), scores(0.5, 0.5)],
        [(1.0, 1.0), (0.5, 1.0), (0.5, 0.0), (0.5, 0.5)]
    );
}

#[test]
fn every_model_learns_whatever_the_units_and_offsets_of_the_features() {
    let plain = rated(100);
    let mut shifted = Entities::new(["a", "b", "c", "d", "constant"]);
    for entity in 0..100 {
        let x = plain.entities().vector(entity);
        shifted
            .add(format!("e{entity}"), vec![x[0] * 1e-4 + 3.0, x[1] - 50.0, x[2] * 1e6, x[3], 7.0])
            .unwrap();
        shifted.set_category(entity, plain.entities().category(entity).unwrap());
    }
    let evidence =
        Evidence::from_ratings(shifted, &[scale("size", plain.entities(), |x| 2.0 * x[0] - x[1])])
            .unwrap();
    for model in every_model() {
        let accuracy = unseen().run::<Judge>(&model, &evidence).unwrap().accuracy;
        assert!(accuracy.mean() > 0.93, "{}: {accuracy}", model.name());
    }
}

#[test]
fn evidence_that_cannot_be_used_is_named() {
    let evidence =
        Evidence::from_pairs(entities(3), &[named(0, 1), named(0, 7), named(9, 2)]).unwrap();
    assert_eq!(evidence.without_features(), ["e7", "e9"]);
    assert_error(Evidence::from_pairs(entities(3), &[named(5, 1)]), &["no features for e5"]);
    assert_error(Evidence::from_pairs(entities(3), &[named(0, 1), named(1, 0)]), &["both orders"]);
    assert_error(Entities::from_vectors([("ant", [1.0]), ("ant", [2.0])]), &["`ant` occurs twice"]);
    assert_error(Entities::from_vectors([("ant", [f64::NAN])]), &["`ant`", "NaN"]);
    let study = Study { train_pairs: Some(45), ..Study::default() };
    assert_error(
        study.run::<Logistic>(&Split::Pairs, &rated(10)),
        &["46 pairs of `size`", "there are 45"],
    );
}

#[test]
fn a_few_false_pairs_do_not_silently_end_a_comparison() {
    let pairs: Vec<_> = (0..20).map(|x| named(x, x + 1).with_holds(x > 0)).collect();
    assert_error(Evidence::from_pairs(entities(21), &pairs), &["only 1 of the 20", "--comparison"]);
    let lesson = Study::default()
        .lesson(&Evidence::from_comparisons(entities(21), &pairs).unwrap())
        .unwrap();
    assert!(lesson.is_comparative() && lesson.judgements().contains(&Pair::new(1, 0).into()));
    assert_error(Evidence::from_labelled(entities(21), &pairs[1..]), &["true and false examples"]);
}

#[test]
fn a_proportion_that_training_hardly_sees_does_not_swamp_the_rest() {
    let vector = |size: f64, rare: f64| [size * (1.0 - rare), (1.0 - size) * (1.0 - rare), rare];
    let known =
        (0..20).map(|x| (format!("e{x}"), vector(f64::from(x) / 20.0, 1e-9 * f64::from(20 - x))));
    let entities =
        Entities::from_vectors(known.chain([("new".into(), vector(0.95, 0.01))])).unwrap();
    let pairs: Vec<_> = (0..17).map(|x| named(x + 3, x)).collect();
    let lesson =
        Study::default().lesson(&Evidence::from_pairs(entities.clone(), &pairs).unwrap()).unwrap();
    let model = Logistic::learn(&Split::Entities, &lesson).unwrap();
    assert!(model.probabilities(&entities, &[Pair::new(20, 2)]).unwrap()[0] > 0.9);
}

#[test]
fn small_categories_get_fewer_pairs_unless_a_number_is_asked_for() {
    let study = Study::default().with_papers_share_of_cross_pairs();
    assert_eq!(study.draw(&rated(10), 0).unwrap().lesson.judgements().len(), 8 + 8 + 12);
    assert_error(
        Study { train_pairs: Some(100), ..study }.draw(&rated(10), 0),
        &["44 even-even pairs", "there are 10"],
    );
}
