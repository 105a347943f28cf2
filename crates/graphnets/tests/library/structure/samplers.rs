//! The samplers recover planted structure. Their exact posteriors are tested beside their code.

use super::*;

fn assert_partition(found: &Clustering, truth: impl Fn(usize) -> usize) {
    let labels = found.labels();
    let pairs = (0..labels.len()).flat_map(|a| (0..a).map(move |b| (a, b)));
    let wrong = pairs.filter(|&(a, b)| (labels[a] == labels[b]) != (truth(a) == truth(b)));
    assert_eq!(wrong.count(), 0, "{labels:?}");
}

#[test]
fn the_mixture_finds_slanted_clusters_in_any_units_and_none_in_one_cloud() {
    let (mut rng, mut along) = (Generator::seed_from_u64(0), 0.0);
    let slanted = table(120, 2, |row, column| {
        along = if column == 0 { 3.0 * normal(&mut rng) } else { along };
        [1e-3 * along, 1e6 + along + 3.0 * (row % 3) as f64 + 0.2 * normal(&mut rng)][column]
    });
    assert_partition(&Clustering::of_features(&slanted, &Sampling::default()).unwrap(), |row| {
        row % 3
    });
    let rounded = table(60, 2, |_, _| (1.5 * normal(&mut rng)).round());
    let [narrow, wide] = [3, 30].map(|columns| {
        let factor: Vec<_> = (0..60).map(|_| 3.0 * normal(&mut rng)).collect();
        with_gaps(&table(60, columns, |row, _| factor[row] + normal(&mut rng)), 0.05, &mut rng)
    });
    for cloud in [rounded, narrow, wide] {
        let labels =
            Clustering::of_features(&cloud, &Sampling::default()).unwrap().labels().to_vec();
        assert!(labels.iter().filter(|&&label| label == 0).count() > 55, "{labels:?}");
    }
}

#[test]
fn the_mixture_keeps_one_telling_column_among_a_few_of_noise() {
    let mut rng = Generator::seed_from_u64(4);
    let data = table(80, 9, |row, x| {
        normal(&mut rng) + if x == 0 { 30.0 * (row % 2) as f64 } else { 0.0 }
    });
    assert_partition(&Clustering::of_features(&data, &Sampling::default()).unwrap(), |row| row % 2);
}

#[test]
fn the_mixture_finds_clusters_of_binary_features_with_gaps() {
    let mut rng = Generator::seed_from_u64(1);
    let full = table(40, 60, |row, x| {
        f64::from(rng.random_bool(if row % 4 == x % 4 { 0.9 } else { 0.1 }))
    });
    let found =
        Clustering::of_features(&with_gaps(&full, 0.2, &mut rng), &Sampling::default()).unwrap();
    assert_partition(&found, |row| row % 4);
    assert!(found.together(0, 4) > 0.9 && found.together(0, 1) < 0.1 && found.certainty()[0] > 0.9);
}

#[test]
fn the_relational_model_finds_blocks_of_one_kind_of_entity_or_two() {
    let mut rng = Generator::seed_from_u64(2);
    let ring = table(40, 40, |a, b| {
        f64::from(rng.random_bool(if (a + 1) % 4 == b % 4 { 0.85 } else { 0.05 }))
    });
    let found =
        Clustering::of_relation(&with_gaps(&ring, 0.1, &mut rng), &Sampling::default()).unwrap();
    assert_partition(&found, |row| row % 4);
    let rates = [[0.02, 0.5, 0.2], [0.3, 0.02, 0.2]];
    let counts = table(24, 30, |a, b| {
        (0..20).filter(|_| rng.random_bool(rates[a % 2][b % 3])).count() as f64
    });
    let found = Clustering::of_relation(&counts, &Sampling::default()).unwrap();
    assert_partition(&found, |row| row % 2);
    assert_partition(found.of_columns().unwrap(), |column| column % 3);
}

#[test]
fn the_buffet_finds_planted_features_and_their_weights() {
    let mut rng = Generator::seed_from_u64(3);
    let owners: Vec<Vec<bool>> =
        (0..4).map(|_| (0..100).map(|_| rng.random_bool(0.4)).collect()).collect();
    let full =
        table(100, 36, |row, x| 10.0 * f64::from(owners[x / 9][row]) + 2.5 * normal(&mut rng));
    let found =
        LatentFeatures::find(&with_gaps(&full, 0.05, &mut rng), &Sampling::default()).unwrap();
    assert_eq!(found.features().len(), 4);
    for (planted, owners) in owners.iter().enumerate() {
        let feature = found.features().iter().position(|x| x == owners).expect("it is found whole");
        let near = |x: usize| {
            (found.weights()[feature][x] - 10.0 * f64::from(x / 9 == planted)).abs() < 2.0
        };
        assert!((0..36).all(near), "{:?}", found.weights()[feature]);
    }
    assert!(found.base().iter().all(|base| base.abs() < 2.0), "{:?}", found.base());
}
