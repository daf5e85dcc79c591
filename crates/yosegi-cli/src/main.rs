//! The `yosegi` command: data goes to standard output, and messages to standard error.

mod args;
mod cat;
mod columns;
mod convert;
mod format;
mod input;
mod inspect;
mod listing;
mod merge;
mod options;
mod output;
mod progress;
mod schema;
mod table;
mod terminal;
mod verify;

use std::{fmt, io::Write, panic, process::ExitCode};

use anyhow::Result;
use args::{Cli, Command};
use clap::{CommandFactory, Parser};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const WRONG_USAGE: u8 = 2;

/// A mistake in the command line, as opposed to a failure.
#[derive(Debug)]
struct Usage(String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

fn usage(message: impl Into<String>) -> anyhow::Error {
    Usage(message.into()).into()
}

fn main() -> ExitCode {
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(help) if !help.use_stderr() => help.exit(),
        Err(mistake) => {
            // It quotes arguments, which may be file names from a glob.
            mistake.to_string().lines().for_each(terminal::message);
            return ExitCode::from(WRONG_USAGE);
        }
    };
    // The Parquet and Arrow readers panic on some damaged files.
    panic::set_hook(Box::new(|panic| terminal::message(format!("error: {}", panic.to_string().replace('\n', " ")))));
    match panic::catch_unwind(|| run(cli.command)) {
        Ok(Ok(())) => ExitCode::SUCCESS,
        Ok(Err(error)) => {
            terminal::message(format!("error: {error:#}"));
            if is_wrong_usage(&error) { ExitCode::from(WRONG_USAGE) } else { ExitCode::FAILURE }
        }
        Err(_) => ExitCode::FAILURE,
    }
}

fn is_wrong_usage(error: &anyhow::Error) -> bool {
    let kind = error.downcast_ref::<yosegi::Error>().map(yosegi::Error::kind);
    error.is::<Usage>() || kind == Some(yosegi::ErrorKind::InvalidOption)
}

fn run(command: Command) -> Result<()> {
    match command {
        Command::Cat(args) => cat::run(&args),
        Command::Schema(args) => schema::run(&args),
        Command::Convert(args) => convert::run(&args),
        Command::Inspect(args) => inspect::run(&args),
        Command::Verify(args) => verify::run(&args),
        Command::Merge(args) => merge::merge(&args),
        Command::Salvage(args) => merge::salvage(&args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "yosegi", &mut script);
            Ok(output::Output::stdout()?.write_all(&script)?)
        }
    }
}
