//! Learning relations, on synthetic entities.

mod bart;
mod files;
mod graph;
mod studies;

use graphnets::prelude::*;
use graphnets::relations::*;

/// Entities `e0`, `e1` and so on, with four features from −1 to 1, in two categories by turns.
fn entities(count: usize) -> Entities {
    let mut rng = Generator::seed_from_u64(7);
    let vector = |x| (format!("e{x}"), [(); 4].map(|()| rng.random_range(-1.0..1.0)));
    let mut entities = Entities::from_vectors((0..count).map(vector)).unwrap();
    (0..count).for_each(|x| entities.set_category(x, ["even", "odd"][x % 2]));
    entities
}

fn scale(name: &str, entities: &Entities, rate: impl Fn(&[f64]) -> f64) -> Scale {
    Scale::new(name, (0..entities.count()).map(|x| (entities.name(x), rate(entities.vector(x)))))
}

/// Their size is a linear function of the features.
fn rated(count: usize) -> Evidence {
    let entities = entities(count);
    let size = scale("size", &entities, |x| 2.0 * x[0] - x[1]);
    Evidence::from_ratings(entities, &[size]).unwrap()
}

fn named(first: usize, second: usize) -> NamedPair {
    NamedPair::new(format!("e{first}"), format!("e{second}"))
}

fn every_model() -> [ModelConfig; 4] {
    [
        ModelConfig::Graph(GraphConfig::default()),
        ModelConfig::Bart(BartConfig::default()),
        ModelConfig::Hierarchical(BartConfig::default()),
        ModelConfig::Logistic(Split::Entities),
    ]
}

fn unseen() -> Study {
    Study { split: Split::Entities, min_gap: 0.2, runs: 2, ..Study::default() }
}
