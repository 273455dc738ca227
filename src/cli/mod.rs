//! Arguments in, an exit code out: 0 for success or a closed pipe, 1 if reading or writing failed, 2 for bad options.

mod args;
mod feed;
mod input;
mod json;
mod report;
mod rules;

use args::{Arguments, Command, Inputs};
use clap::Parser;
use klog_filter::{Config, ConfigError};
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::process::ExitCode;

enum Failure {
    Options(ConfigError),
    Output(io::Error),
    /// It has been reported already.
    Input,
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self::Options(error)
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Output(error)
    }
}

pub fn main() -> ExitCode {
    match run(Arguments::parse().command) {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => return ExitCode::SUCCESS,
        Err(Failure::Output(error)) => complain(&format!("cannot write the output: {error}")),
        Err(Failure::Input) => {}
        Err(Failure::Options(error)) => {
            complain(&error.to_string());
            return ExitCode::from(2);
        }
    }
    ExitCode::FAILURE
}

fn run(command: Command) -> Result<(), Failure> {
    match command {
        Command::Parse(inputs) => parse(&inputs),
        Command::Report(arguments) => report::run(&arguments),
        Command::Rules { json, rules_file } => {
            let config = Config::from_pairs(rules_file.as_deref().map(|path| ("rules_file", path)))?;
            Ok(rules::print(config.user_rules(), json, &mut io::stdout().lock())?)
        }
    }
}

fn parse(inputs: &Inputs) -> Result<(), Failure> {
    let config = inputs.options.config(&[])?;
    let (mut stdout, mut lines) = (io::stdout().lock(), Vec::new());
    // Records on the same terminal would tear a progress bar.
    let shows_progress = !stdout.is_terminal();
    feed::files(&inputs.files, config, shows_progress, &mut |events| {
        lines.clear();
        json::write_records(events, &mut lines);
        stdout.write_all(&lines).and_then(|()| stdout.flush())
    })
}

fn complain(message: &str) {
    // There is nowhere left to report a failure to write this.
    let _ = writeln!(io::stderr(), "klog-filter: {}", printable(message));
}

/// Text that cannot move a terminal's cursor, or reorder what it shows.
fn printable(text: &str) -> String {
    let is_bidi = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    text.chars().map(|c| if c.is_control() || is_bidi(c) { ' ' } else { c }).collect()
}
