//! The `graphnets` command: arguments in, library calls, text or JSON out.

mod arguments;
mod demos;
mod relations;

use std::error::Error;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use arguments::{Arguments, Command, Demo, Task, Train};
use clap::Parser;
use graphnets::data::{self, GraphTables};
use graphnets::ops::{Adapter, DeviceChoice};
use graphnets::report::Report;
use graphnets::train::{Experiment, Protocol};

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
    let (report, json) = match command {
        Command::Demo(Demo { list: true, run, .. }) => (demos::list(), run.json),
        Command::Demo(arguments) => (demos::run(arguments)?, arguments.run.json),
        Command::Train(arguments) => (train(arguments)?, arguments.run.json),
        Command::Relations(arguments) => (arguments.report()?, arguments.run.json),
        Command::Devices { json } => (list_devices(), *json),
    };
    let text = if json { report.to_json().to_string() } else { report.to_string() };
    match writeln!(std::io::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn list_devices() -> Report {
    let (mut report, mut usable) = (Report::new("Devices"), Vec::new());
    for choice in DeviceChoice::ALL {
        let described = choice.describe().inspect(|_| usable.push(choice.to_string()));
        report.line(choice.to_string(), described.unwrap_or_else(|error| error.to_string()));
    }
    let adapters: Vec<_> = Adapter::all().iter().map(Adapter::to_string).collect();
    for adapter in &adapters {
        report.line("adapter", adapter);
    }
    report.field("devices", usable).field("adapters", adapters);
    report
}

fn train(
    Train { path, target, split, folds, ignore, task, run, out }: &Train,
) -> Result<Report, Box<dyn Error>> {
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
    let device = run.device.open()?;
    Ok(experiment.run(&GraphTables::read(path)?, &device, || out.folder("train"))?)
}
