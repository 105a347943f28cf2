//! BART against the values of its authors' code, and what is built on it.

use approx::assert_abs_diff_eq;

use super::*;

fn golden_fit(regression: Regression) -> (Weights, Vec<f64>) {
    let rows = [
        [1.0, 0.0, 0.0, 1.0],
        [2.0, 1.0, 0.0, -1.0],
        [0.5, -1.0, -1.0, 0.5],
        [1.0, 2.0, -0.5, 1.0],
        [0.0, 1.0, 1.0, -2.0],
    ];
    let weights = regression.fit(&rows.map(Vec::from), &[true, true, true, true, false]).unwrap();
    let variances = (0..4).map(|i| weights.covariance(i, i)).collect();
    (weights, variances)
}

#[test]
fn a_fixed_prior_gives_the_authors_values() {
    let (weights, variances) = golden_fit(Regression::new([0.0; 4]));
    assert_abs_diff_eq!(
        weights.mean(),
        &[0.95424563, 0.11207942, -0.52824153, 0.62961915][..],
        epsilon = 1e-6
    );
    assert_abs_diff_eq!(
        variances[..],
        [0.51116497, 0.50365296, 0.79006642, 0.47928266],
        epsilon = 1e-6
    );
    let found = weights.probabilities(&[vec![1.0, -1.0, 0.5, 2.0], vec![-1.0, 1.0, -0.5, -2.0]]);
    assert_abs_diff_eq!(found[..], [0.69365978, 0.23231666], epsilon = 1e-6);
}

#[test]
fn the_hyperprior_gives_the_authors_values() {
    let (weights, variances) =
        golden_fit(Regression::new([1.0, 0.0, -1.0, 0.0]).with_hyperprior(true));
    assert_abs_diff_eq!(
        weights.mean(),
        &[1.13931026, 0.01077975, -1.09037793, 0.15166964][..],
        epsilon = 1e-6
    );
    assert_abs_diff_eq!(
        variances[..],
        [0.16327928, 0.15788445, 0.18532808, 0.1559129],
        epsilon = 1e-6
    );
}

#[test]
fn uncertain_pairs_lean_to_no() {
    let prior = Regression::new([0.0]).fit(&[], &[]).unwrap();
    let found = prior.probabilities(&[0.0, 1.0, 10.0, 100.0].map(|s: f64| vec![s.sqrt()]));
    assert_abs_diff_eq!(found[..], [0.5, 0.497, 0.437, 0.283], epsilon = 1e-3);
}

#[test]
fn predicates_help_when_pairs_are_few() {
    let study = Study { train_pairs: Some(2), runs: 10, ..unseen() };
    let [with, without] = [true, false].map(|empirical_prior| {
        let config = BartConfig { empirical_prior, ..BartConfig::default() };
        study.run::<Bart>(&config, &rated(100)).unwrap().accuracy.mean()
    });
    assert!(with > 0.85 && with > without + 0.1, "{with} and {without}");
}

#[test]
fn the_published_hierarchy_needs_second_level_pairs() {
    let [none, ten] = [0, 10].map(|cross| {
        let study = Study {
            train_pairs: Some(80 + cross),
            cross_pairs: Some(cross),
            min_gap: 0.5,
            runs: 3,
            ..Study::default()
        };
        study
            .run::<Hierarchical>(&BartConfig::published(), &synthetic_world(0))
            .unwrap()
            .accuracy
            .mean()
    });
    assert!(none == 0.5 && ten > 0.8, "{none} and {ten}");
}

#[test]
fn the_hierarchy_wins_where_a_feature_means_opposite_things_and_keeps_the_categories_offset() {
    let entities = entities(200);
    let size = |x: usize| {
        if x.is_multiple_of(2) { entities.vector(x)[0] } else { 5.0 - entities.vector(x)[0] }
    };
    let scale = Scale::new("size", (0..200).map(|x| (entities.name(x), size(x))));
    let evidence = Evidence::from_ratings(entities, &[scale]).unwrap();
    let (study, config) = (Study { cross_pairs: Some(10), ..unseen() }, BartConfig::default());
    let found = study.run::<Hierarchical>(&config, &evidence).unwrap();
    assert!(found.by_kind.values().all(|x| x.mean() > 0.9), "{found:?}");
    assert!(study.run::<Bart>(&config, &evidence).unwrap().accuracy.mean() < 0.7);

    let model = Hierarchical::learn(&config, &study.lesson(&evidence).unwrap()).unwrap();
    let clusters = ["even", "odd"].map(|category| model.first_level(category, 0).unwrap().1[0]);
    assert_eq!(clusters, [Cluster::Pro, Cluster::Con]);
}

#[test]
fn an_analogy_keeps_the_order_of_opposites() {
    let entities = entities(100);
    let [larger, faster] =
        [0, 2].map(|feature| scale(&feature.to_string(), &entities, |x| x[feature]));
    let scales = [larger.opposite("smaller"), faster.opposite("slower"), larger, faster];
    let lesson =
        Study::default().lesson(&Evidence::from_ratings(entities, &scales).unwrap()).unwrap();
    let bart = Bart::learn(&BartConfig::default(), &lesson).unwrap();
    let distance = |other| bart.analogy_distance([2, 0], other).unwrap();
    assert!(distance([2, 0]).abs() < 1e-9);
    assert!(distance([3, 1]) < distance([1, 3]) && distance([3, 1]) < distance([3, 0]));
}

#[test]
fn magnitudes_follow_the_ratings_and_attention_sharpens_its_own_pole() {
    let evidence = rated(60);
    let model =
        Magnitudes::learn(&BartConfig::default(), &Study::default().lesson(&evidence).unwrap(), 0)
            .unwrap();
    let mut order: Vec<_> = (0..60).collect();
    order.sort_by(|&a, &b| {
        evidence.rating(0, b).unwrap().total_cmp(&evidence.rating(0, a).unwrap())
    });
    let plain = model.of(evidence.entities(), &order).unwrap();
    assert!(plain.windows(6).all(|x| x[0].mean > x[5].mean));
    let [greater, lesser] = [Pole::Greater, Pole::Lesser]
        .map(|pole| model.attending(pole, evidence.entities(), &order).unwrap());
    let clarity = |all: &[Magnitude], place: usize| all[place].discriminability(all[place + 5]);
    assert!(
        clarity(&greater, 0) > clarity(&lesser, 0) && clarity(&greater, 54) < clarity(&lesser, 54)
    );
}

#[test]
fn a_completion_is_similar_and_smaller() {
    let evidence = rated(100);
    let bart =
        Bart::learn(&BartConfig::default(), &Study::default().lesson(&evidence).unwrap()).unwrap();
    let size = |entity| evidence.rating(0, entity).unwrap();
    for cue in (0..100).filter(|&cue| size(cue) > -1.0) {
        let ranked = bart.completions(evidence.entities(), 0, cue, 100.0).unwrap();
        assert!(ranked.len() == 99 && !ranked.contains(&cue) && size(ranked[0]) < size(cue));
    }
}
