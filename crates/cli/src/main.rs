//! The `graphnets` command: arguments in, library calls, text or JSON out.

mod arguments;
mod demos;
mod graphs;
mod relations;
mod structure;

use std::error::Error;
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use arguments::{Arguments, Command, Demo};
use clap::Parser;
use graphnets::ops::{Adapter, DeviceChoice};
use graphnets::report::Report;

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
        Command::Inspect(arguments) => (arguments.report()?, arguments.json),
        Command::Train(arguments) => (arguments.report()?, arguments.run.json),
        Command::Predict(arguments) => {
            let predictions = arguments.predictions()?;
            return printed(predictions.write_csv(std::io::stdout().lock()));
        }
        Command::Export(arguments) => (arguments.report()?, false),
        Command::Import(arguments) => (arguments.report()?, false),
        Command::Relations(arguments) => (arguments.report()?, arguments.run.json),
        Command::Forms(arguments) => arguments.run()?,
        Command::Clusters(arguments) => arguments.run()?,
        Command::Features(arguments) => arguments.run()?,
        Command::Functions(arguments) => arguments.run()?,
        Command::Devices { json } => (list_devices(), *json),
    };
    let text = if json { report.to_json().to_string() } else { report.to_string() };
    printed(writeln!(std::io::stdout(), "{text}"))
}

/// A reader that has had enough, such as `head`, is no failure.
fn printed(result: std::io::Result<()>) -> Result<(), Box<dyn Error>> {
    match result {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(format!("cannot write the output: {error}").into())
        }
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
