//! Reads a graph from tables, trains a model that suits it, and labels the nodes that lack a label.

use std::fmt::Write;

use graphnets::data::GraphTables;
use graphnets::prelude::*;
use graphnets::report::Destination;
use graphnets::train::{Ensemble, Experiment};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // A synthetic network of two clubs, whose members mostly know each other.
    let mut rng = Generator::seed_from_u64(0);
    let (mut nodes, mut edges) = ("id,club\n".to_owned(), "source,target\n".to_owned());
    for member in 0..200 {
        let club = if member < 4 { "" } else { ["chess", "rowing"][member % 2] };
        writeln!(nodes, "member {member},{club}")?;
        for _ in 0..4 {
            let friend =
                2 * rng.random_range(0..100) + (member + usize::from(rng.random_bool(0.1))) % 2;
            writeln!(edges, "member {member},member {friend}")?;
        }
    }
    let folder = std::path::Path::new("graphnets-out/clubs");
    std::fs::create_dir_all(folder)?;
    std::fs::write(folder.join("nodes.csv"), nodes)?;
    std::fs::write(folder.join("edges.csv"), edges)?;

    let (tables, device) = (GraphTables::read(folder)?, Device::flex());
    let experiment = Experiment { targets: vec!["club".into()], ..Experiment::default() };
    let destination = Destination { path: Some(folder.join("run")), overwrite: true };
    println!("{}", experiment.run(&tables, &device, &destination)?);

    let predictions = Ensemble::load(folder.join("run"), &device)?.predict(&tables)?;
    for row in 0..4 {
        println!("{}: {:?}", tables.node_id(row), predictions.get(row, 0));
    }
    Ok(())
}
