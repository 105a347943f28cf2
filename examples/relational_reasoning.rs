//! Learns "larger" in a synthetic world of animals and objects, and reasons with it.
use graphnets::prelude::*;
use graphnets::relations::*;

fn main() -> Result<(), RelationError> {
    let world = synthetic_world(0);
    let entities = world.entities();

    // Every model gets the same 90 pairs, and is tested on entities that it has never seen.
    let study = Study {
        split: Split::Entities,
        train_pairs: Some(90),
        cross_pairs: Some(10),
        min_gap: 0.5,
        ..Study::default()
    };
    let graph = ModelConfig::Graph(GraphConfig::default());
    let bart = BartConfig::default();
    for model in [
        graph.clone(),
        ModelConfig::Bart(bart.clone()),
        ModelConfig::Hierarchical(bart.clone()),
        ModelConfig::Logistic(study.split),
    ] {
        println!("{:>12}: {}", model.name(), study.run::<Judge>(&model, &world)?.accuracy);
    }

    // A model to keep learns with nothing held out, and answers by name.
    let lesson = study.lesson(&world)?;
    Judge::learn(&graph, &lesson)?.save("larger.bpk")?;
    let judge = Judge::load("larger.bpk", &Device::flex())?;
    let answers = judge.ask(entities, &[NamedPair::new("animal 1", "object 1")])?;
    let size = |entity| world.rating(0, entity).expect("every entity is rated");
    println!(
        "p(animal 1, of size {:.1}, is larger than object 1, of size {:.1}) = {:.3}",
        size(0),
        size(32),
        answers[0]
    );

    // BART's weights also give each entity a magnitude, and complete "animal 1 is larger than …".
    let magnitudes = Magnitudes::learn(&bart, &lesson, 0)?.of(entities, &[0, 32])?;
    println!("their magnitudes: {:.1} and {:.1}", magnitudes[0].mean, magnitudes[1].mean);
    let smaller = Bart::learn(&bart, &lesson)?.completions(entities, 0, 0, 100.0)?[0];
    println!("animal 1 is larger than {}, of size {:.1}", entities.name(smaller), size(smaller));

    // larger : smaller :: faster : ?  Here speed is one of the topics.
    let scale = |name, rate: &dyn Fn(usize) -> f64| {
        Scale::new(name, (0..32).map(|x| (entities.name(x), rate(x))))
    };
    let (larger, faster) = (scale("larger", &size), scale("faster", &|x| entities.vector(x)[1]));
    let scales = [larger.opposite("smaller"), faster.opposite("slower"), larger, faster];
    let four = Bart::learn(
        &bart,
        &Study::default().lesson(&Evidence::from_ratings(entities.clone(), &scales)?)?,
    )?;
    for other in [[3, 1], [1, 3], [3, 0]] {
        let [c, d] = other.map(|relation| &scales[relation].name);
        println!(
            "larger : smaller :: {c} : {d} is off by {:.0}",
            four.analogy_distance([2, 0], other)?
        );
    }
    Ok(())
}
