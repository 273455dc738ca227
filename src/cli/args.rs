//! The command line. The engine's flags are made from its table of options.

use clap::{Arg, ArgMatches, Args, FromArgMatches, Parser, Subcommand};
use klog_filter::{Config, ConfigError, OPTIONS, OptionInfo};
use std::path::PathBuf;

/// Merges and enriches Kubernetes control-plane logs.
#[derive(Parser)]
#[command(name = "klog-filter", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Print one JSON record a line, as the Fluent Bit filter would make it
    Parse(Inputs),
    /// Summarise a log: what was slow, where the time went, and what failed
    Report(ReportArguments),
    /// Print the rules that give errors their class
    Rules {
        /// Print JSON, with each rule's examples
        #[arg(long)]
        json: bool,
        /// Check your own rules and list them first
        #[arg(long, value_name = "FILE")]
        rules_file: Option<String>,
    },
}

#[derive(Args)]
pub struct Inputs {
    /// Logs, plain or gzipped. With none, or with -, standard input
    #[arg(value_name = "FILE")]
    pub files: Vec<PathBuf>,
    #[command(flatten)]
    pub options: EngineOptions,
}

#[derive(Args)]
pub struct ReportArguments {
    /// Print JSON
    #[arg(long, conflicts_with = "html")]
    pub json: bool,
    /// Print one self-contained HTML page, with a waterfall for each of the slowest traces
    #[arg(long)]
    pub html: bool,
    /// The rows in each table [default: 5, or 20 with --json or --html]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub top: Option<u16>,
    #[command(flatten)]
    pub inputs: Inputs,
}

/// The value of each option, in the table's order.
pub struct EngineOptions(Vec<String>);

impl EngineOptions {
    /// `fixed` overrides the flags.
    pub fn config(&self, fixed: &[(&str, &str)]) -> Result<Config, ConfigError> {
        let flags = || OPTIONS.iter().zip(&self.0).map(|(option, value)| (option.name, value.as_str()));
        // A bad flag is an error even where it is overridden.
        let config = Config::from_pairs(flags())?;
        if fixed.is_empty() { Ok(config) } else { Config::from_pairs(flags().chain(fixed.iter().copied())) }
    }
}

/// Files come in any wrapper, and their records should not depend on how they are read.
fn default(option: &OptionInfo) -> &'static str {
    match option.name {
        "envelope" => "auto",
        "hold" => "all",
        _ => option.default,
    }
}

impl Args for EngineOptions {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(OPTIONS.iter().map(|option| {
            Arg::new(option.name)
                .long(option.name.replace('_', "-"))
                .value_name("VALUE")
                .help(format!("{}: {}", option.help, option.accepts))
                .help_heading("Engine options")
                .default_value(default(option))
                .hide_default_value(option.default.is_empty())
                .allow_hyphen_values(option.name == "timezone")
        }))
    }

    fn augment_args_for_update(command: clap::Command) -> clap::Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for EngineOptions {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(OPTIONS.iter().map(|option| matches.get_one(option.name).cloned().unwrap_or_default()).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|options| *self = options)
    }
}
