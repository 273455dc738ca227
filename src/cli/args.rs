//! The command line. The engine's flags are made from its table of options.

use super::select::Filters;
use super::store::StoreArguments;
use clap::{Arg, ArgMatches, Args, FromArgMatches, Parser, Subcommand};
use klog_filter::{Config, ConfigError, OPTIONS, OptionInfo};
use std::path::PathBuf;
use std::sync::OnceLock;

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
    /// Print the entries of all inputs in the order of their times, one readable line each
    Show(ShowArguments),
    /// Say what went wrong and why, what was slow, and what failed
    Report(ReportArguments),
    /// Say who makes the load, who calls deprecated APIs, and which requests are too slow, from audit logs
    Clients(ClientsArguments),
    /// Print the rules that give errors their class
    Rules {
        /// Print JSON, with each rule's examples
        #[arg(long)]
        json: bool,
        /// Check your own rules and list them first
        #[arg(long, value_name = "FILE")]
        rules_file: Option<String>,
    },
    /// Print a script that completes commands and flags in a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Inputs {
    /// Logs, folders, or .gz, .zst, .tar and .zip files. With none, or with -, standard input
    #[arg(value_name = "PATH", help_heading = None)]
    pub files: Vec<PathBuf>,
    /// Read all folders as one cluster, even where their logs suggest several
    #[arg(long = "one-cluster", help_heading = None)]
    pub is_one_cluster: bool,
    #[command(flatten)]
    pub options: EngineOptions,
}

/// Where `report`, `show` and `clients` get their records.
#[derive(Args)]
pub struct Source {
    #[command(flatten)]
    pub inputs: Inputs,
    #[command(flatten)]
    pub store: StoreArguments,
    /// It is made once, since the rules file may be a pipe.
    #[arg(skip)]
    config: OnceLock<Result<Config, ConfigError>>,
}

impl Source {
    /// `--cluster` and `--node` select records here, so the engine is not told to name any.
    pub fn config(&self) -> Result<Config, ConfigError> {
        let pairs = self.inputs.options.pairs().filter(|(name, _)| !matches!(*name, "cluster" | "node"));
        self.config.get_or_init(|| Config::from_pairs(pairs)).clone()
    }
}

#[derive(Args)]
pub struct ReportArguments {
    /// Print JSON
    #[arg(long, conflicts_with = "html")]
    pub json: bool,
    /// Print one self-contained HTML page to investigate in
    #[arg(long)]
    pub html: bool,
    /// The rows in each table [default: 5, or 20 with --json or --html]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    pub top: Option<u16>,
    /// An earlier log, folder or archive: list the patterns that are new or much more frequent than there
    #[arg(long, value_name = "PATH")]
    pub baseline: Vec<PathBuf>,
    #[command(flatten)]
    pub filters: Filters,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct ShowArguments {
    /// Print the records as JSON lines
    #[arg(long)]
    pub json: bool,
    /// Go on with the lines that are added, across rotation and restarts, until Ctrl-C
    #[arg(long, short)]
    pub follow: bool,
    /// When to use colours. NO_COLOR is respected
    #[arg(long, value_name = "WHEN", default_value = "auto")]
    pub color: clap::ColorChoice,
    #[command(flatten)]
    pub filters: Filters,
    #[command(flatten)]
    pub source: Source,
}

#[derive(Args)]
pub struct ClientsArguments {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
    /// The rows in each table [default: 10 and every deprecated API, or all with --json]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub top: Option<u32>,
    #[command(flatten)]
    pub filters: Filters,
    #[command(flatten)]
    pub source: Source,
}

/// The value of each option, in the table's order.
pub struct EngineOptions(Vec<String>);

impl EngineOptions {
    pub fn config(&self) -> Result<Config, ConfigError> {
        Config::from_pairs(self.pairs())
    }

    pub fn value(&self, name: &str) -> &str {
        self.pairs().find(|(option, _)| *option == name).map_or("", |(_, value)| value.trim())
    }

    fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        OPTIONS.iter().zip(&self.0).map(|(option, value)| (option.name, value.as_str()))
    }
}

/// Files come in any wrapper, and their records should not depend on how they are read.
fn default(option: &OptionInfo) -> &'static str {
    match option.name {
        "envelope" => "auto",
        "hold" | "formats" => "all",
        _ => option.default,
    }
}

fn help(option: &OptionInfo) -> String {
    match option.name {
        name @ ("cluster" | "node") => {
            format!("Only this {name}'s records. In parse, and for logs that show no {name}, it names the records")
        }
        _ => format!("{}: {}", option.help, option.accepts),
    }
}

impl Args for EngineOptions {
    fn augment_args(command: clap::Command) -> clap::Command {
        command.args(OPTIONS.iter().map(|option| {
            Arg::new(option.name)
                .long(option.name.replace('_', "-"))
                .value_name("VALUE")
                .help(help(option))
                .help_heading("Engine options")
                .default_value(default(option))
                .hide(option.name == "state_file")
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
