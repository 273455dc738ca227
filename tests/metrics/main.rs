//! The metrics and the alerts: from the engine, through real Fluent Bits, and into `promtool`.

#[path = "../support/mod.rs"]
mod support;

mod alerts;
mod burst;
mod counting;
mod exporter;
mod faults;
mod published;
mod rules;
mod series;

use support::fluent_bit::FluentBit;

fn main() -> std::process::ExitCode {
    let hosts = FluentBit::all();
    let trials = [
        counting::trials(),
        faults::trials(),
        rules::trials(),
        published::trials(&hosts),
        burst::trials(&hosts),
        alerts::trials(&hosts),
    ];
    libtest_mimic::run(&libtest_mimic::Arguments::from_args(), trials.into_iter().flatten().collect()).exit_code()
}
