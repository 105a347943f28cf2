//! The built-in experiments.

use std::error::Error;

use graphnets::relations::{self, EvidenceFiles, FeatureFiles, GraphConfig, Source};
use graphnets::report::Report;
use graphnets::tasks::{DemoOptions, shortest_path};

use crate::arguments::{Demo, RelationsDemo};

type Outcome = Result<Report, Box<dyn Error>>;

pub struct Entry {
    pub name: &'static str,
    summary: &'static str,
    run: fn(&Demo) -> Outcome,
}

/// The first is the default.
pub const DEMOS: &[Entry] = &[
    Entry {
        name: "shortest-path",
        summary: "Learns to mark the shortest path between two nodes, then tries larger graphs",
        run: shortest_path,
    },
    Entry {
        name: "relations",
        summary: "Learns \"larger\" across categories with BART, beside a graph network",
        run: relations,
    },
];

pub fn list() -> Report {
    let mut report = Report::new("Demos");
    for demo in DEMOS {
        report.line(demo.name, demo.summary);
    }
    report.field("demos", DEMOS.iter().map(|demo| demo.name).collect::<Vec<_>>());
    report
}

pub fn run(arguments: &Demo) -> Outcome {
    let demo = DEMOS.iter().find(|demo| demo.name == arguments.name).expect("clap checks the name");
    if demo.name != "relations" && arguments.relations != RelationsDemo::default() {
        return Err("files, `--min-gap` and `--runs` are only for `demo relations`".into());
    }
    eprintln!("{}.", demo.summary);
    (demo.run)(arguments)
}

fn shortest_path(Demo { name, run, out, .. }: &Demo) -> Outcome {
    let options =
        DemoOptions { seed: run.seed.unwrap_or(0), epochs: run.epochs, device: run.device.open()? };
    Ok(shortest_path::run_demo(&options, &out.folder(name)?)?)
}

fn relations(Demo { name, run, out, relations, .. }: &Demo) -> Outcome {
    let RelationsDemo { features, ratings, scale, ignore, min_gap, runs } = relations;
    let files = ratings.clone().map(|ratings| {
        let features = FeatureFiles { paths: features.clone(), ignored: ignore.clone() };
        EvidenceFiles::new(
            features,
            Source::Ratings(ratings, vec![scale.clone().unwrap_or("size".into())]),
        )
    });
    let demo = relations::RelationsDemo {
        min_gap: min_gap.unwrap_or(if files.is_some() { 0.0 } else { 0.5 }),
        evidence: files.map(|files| files.read(&[])).transpose()?,
        runs: runs.unwrap_or(10),
        seed: run.seed.unwrap_or(0),
        graph: GraphConfig {
            device: run.device.open()?,
            epochs: run.epochs,
            ..GraphConfig::default()
        },
    };
    Ok(demo.run(|| out.folder(name))?)
}
