//! The `graphnets` command: arguments in, library calls, text or JSON out.

mod arguments;

use std::error::Error;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use arguments::{Arguments, Command, Demo, Run, Task, Train};
use clap::Parser;
use graphnets::burn::tensor::Device;
use graphnets::data::{self, GraphTables};
use graphnets::report::{OutputFolder, Report, ReportError};
use graphnets::tasks::{DEMOS, DemoOptions};
use graphnets::train::{Experiment, Protocol, TrainError};

fn main() -> ExitCode {
    match run(&Arguments::parse().command) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: &Command) -> Result<(), Box<dyn Error>> {
    let (report, run) = match command {
        Command::Demo(Demo { list: true, run, .. }) => (list_demos(), run),
        Command::Demo(arguments) => (demo(arguments)?, &arguments.run),
        Command::Train(arguments) => (train(arguments)?, &arguments.run),
    };
    let text = if run.json { report.to_json().to_string() } else { report.to_string() };
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn list_demos() -> Report {
    let mut report = Report::new("Demos");
    for demo in DEMOS {
        report.line(demo.name, demo.summary);
    }
    report.field("demos", DEMOS.iter().map(|demo| demo.name).collect::<Vec<_>>());
    report
}

fn demo(Demo { name, run, .. }: &Demo) -> Result<Report, TrainError> {
    let demo = DEMOS.iter().find(|demo| demo.name == name).expect("clap checks the name");
    let folder = output_folder(run, name)?;
    eprintln!("{}.", demo.summary);
    (demo.run)(&DemoOptions { seed: run.seed, epochs: run.epochs, device: Device::flex() }, &folder)
}

fn train(
    Train { path, target, split, folds, ignore, task, run }: &Train,
) -> Result<Report, TrainError> {
    let experiment = Experiment {
        target: target.clone(),
        task: task.map(|task| match task {
            Task::Classification => data::Task::Classification,
            Task::Regression => data::Task::Regression,
        }),
        protocol: split
            .clone()
            .map(Protocol::Column)
            .or(folds.map(Protocol::Folds))
            .unwrap_or_default(),
        ignored: ignore.clone(),
        epochs: run.epochs,
        seed: run.seed,
    };
    experiment.run(&GraphTables::read(path)?, &Device::flex(), || output_folder(run, "train"))
}

fn output_folder(run: &Run, name: &str) -> Result<OutputFolder, ReportError> {
    match &run.out {
        Some(path) => OutputFolder::at(path),
        None => OutputFolder::fresh("graphnets-out", name),
    }
}
