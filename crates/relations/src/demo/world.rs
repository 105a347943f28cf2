//! A synthetic world with the sizes and the difficulty of the paper's.

use graphnets_data::Generator;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::ENTITIES;
use crate::{Entities, Evidence, Scale};

const TOPICS: usize = 79;
/// Each category has this many, so the two share 21.
const TOPICS_OF_A_CATEGORY: usize = 50;
/// The correlation of a telling topic's logarithm with size.
const SIGNAL: f64 = 0.45;

/// Synthetic ratings of the size of 32 animals and 111 objects, from 0 to 10, with 79 topics as features.
///
/// In each category, a third of its topics go with being large, a third with being small, and a
/// third with neither. That is drawn anew for each category, so a shared topic may mislead.
pub fn synthetic_world(seed: u64) -> Evidence {
    let generator = &mut Generator::seed_from_u64(seed);
    let (mut entities, mut ratings) =
        (Entities::new((1..=TOPICS).map(|x| format!("topic {x}"))), Vec::new());
    for (category, count, start) in
        [("animal", ENTITIES[0], 0), ("object", ENTITIES[1], TOPICS - TOPICS_OF_A_CATEGORY)]
    {
        let mut slopes: Vec<f64> =
            [SIGNAL, 0.0, -SIGNAL].into_iter().cycle().take(TOPICS_OF_A_CATEGORY).collect();
        slopes.shuffle(generator);
        for number in 1..=count {
            let (name, size) = (format!("{category} {number}"), generator.random_range(0.0..10.0));
            let mut vector = vec![0.0; TOPICS];
            for (topic, slope) in vector[start..].iter_mut().zip(&slopes) {
                let noise =
                    (1.0 - slope * slope).sqrt() * generator.sample::<f64, _>(StandardNormal);
                *topic = (0.7 * (slope * (size - 5.0) / (100.0f64 / 12.0).sqrt() + noise)).exp();
            }
            let place =
                entities.add(&name, vector).expect("the names differ, and the features are finite");
            entities.set_category(place, category);
            ratings.push((name, size));
        }
    }
    Evidence::from_ratings(entities, &[Scale::new("size", ratings)])
        .expect("every entity is rated once")
}
