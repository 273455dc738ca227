//! Arguments in, an exit code out: 0 for success or a closed pipe, 1 if reading or writing failed, 2 for bad options,
//! and 130 if a signal left files unread.

mod args;
mod clients;
mod consumer;
mod failure;
mod input;
mod json;
mod parse;
mod reader;
mod report;
mod rules;
mod search;
mod select;
mod show;
mod sort;
mod stop;
mod store;
mod survey;
mod terminal;

use args::{Arguments, Command};
use clap::{CommandFactory, Parser};
use failure::Failure;
use klog_filter::Config;
use std::io::{self, ErrorKind, Write};
use std::process::ExitCode;
use terminal::complain;

pub fn main() -> ExitCode {
    let (code, message) = match run(Arguments::parse().command) {
        Ok(()) => (0, None),
        Err(Failure::Output(error)) if error.kind() == ErrorKind::BrokenPipe => (0, None),
        Err(Failure::Output(error)) => (1, Some(format!("cannot write the output: {error}"))),
        Err(Failure::Input) => (1, None),
        Err(Failure::Options(message)) => (2, Some(message)),
        Err(Failure::Stopped) => (130, Some("stopped before the end of the input".into())),
    };
    message.inspect(|message| complain(message));
    ExitCode::from(code)
}

fn run(command: Command) -> Result<(), Failure> {
    stop::listen();
    match command {
        Command::Parse(inputs) => parse::run(&inputs),
        Command::Show(arguments) => show::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Clients(arguments) => clients::run(&arguments),
        Command::Rules { json, rules_file } => {
            let config = Config::from_pairs(rules_file.as_deref().map(|path| ("rules_file", path)))?;
            Ok(rules::print(config.user_rules(), json, &mut io::stdout().lock())?)
        }
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "klog-filter", &mut script);
            Ok(io::stdout().write_all(&script)?)
        }
    }
}
