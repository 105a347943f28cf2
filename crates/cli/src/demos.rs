//! The built-in experiments.

use std::error::Error;

use graphnets::relations::{self, EvidenceFiles, FeatureFiles, GraphConfig, Source};
use graphnets::report::{OutputFolder, Report};
use graphnets::tasks::{self, DemoOptions};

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
        run: |demo| task(demo, tasks::shortest_path::run_demo),
    },
    Entry {
        name: "sort",
        summary: "Learns to sort 8 to 16 numbers, then tries 16 to 32",
        run: |demo| task(demo, tasks::sort::run_demo),
    },
    Entry {
        name: "springs",
        summary: "Learns one step of a chain of springs, and rolls out other lengths",
        run: |demo| task(demo, tasks::springs::run_demo),
    },
    Entry {
        name: "n-body",
        summary: "Learns gravity from 6 bodies, then tries 3 and 12",
        run: |demo| task(demo, tasks::n_body::run_demo),
    },
    Entry {
        name: "force-law",
        summary: "Learns sparse messages, and reads a formula for the force from them",
        run: |demo| task(demo, tasks::force_law::run_demo),
    },
    Entry {
        name: "interactions",
        summary: "Infers which particles are linked, from their motion alone",
        run: |demo| task(demo, tasks::interactions::run_demo),
    },
    Entry {
        name: "inference",
        summary: "Learns the marginals of Markov fields, against belief propagation",
        run: |demo| task(demo, tasks::inference::run_demo),
    },
    Entry {
        name: "expressivity",
        summary: "Shows which graphs a maximum, a mean and a sum cannot tell apart",
        run: |demo| task(demo, tasks::expressivity::run_demo),
    },
    Entry {
        name: "relations",
        summary: "Learns \"larger\" across categories with BART, beside a graph network",
        run: relations,
    },
    Entry {
        name: "primitives",
        summary: "Learns to infer functions, clusters, features and forms, beside the Bayesian models",
        run: |demo| task(demo, graphnets::forms::run_demo),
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

fn task<Failure: Error + 'static>(
    Demo { name, run, out, .. }: &Demo,
    run_demo: fn(&DemoOptions, &OutputFolder) -> Result<Report, Failure>,
) -> Outcome {
    let options =
        DemoOptions { seed: run.seed.unwrap_or(0), epochs: run.epochs, device: run.device.open()? };
    Ok(run_demo(&options, &out.folder(name)?)?)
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
