//! The built library, loaded by a stand-in host written in C and by every real Fluent Bit that can be found.

#[path = "../support/mod.rs"]
mod support;

mod calls;
mod configurations;
mod generated;
mod hosts;
mod incidents;
mod loading;
mod neighbours;
mod no_loss;
mod pipeline;
mod rig;
mod saved;
#[path = "../secrets/cases.rs"]
#[allow(dead_code, reason = "the plugin's tests use a part")]
mod secrets;
mod side_by_side;
mod stand_in;
mod state;

use support::fluent_bit::FluentBit;

fn main() -> std::process::ExitCode {
    let hosts = FluentBit::all();
    if hosts.is_empty() {
        eprintln!(
            "No real Fluent Bit is on PATH or in FLUENT_BIT. The cases that need one are not run, and do not count as passed."
        );
    }
    let groups = [
        calls::trials,
        configurations::trials,
        incidents::trials,
        loading::trials,
        no_loss::trials,
        neighbours::trials,
        state::trials,
        generated::trials,
        side_by_side::trials,
    ];
    let trials =
        stand_in::trials().into_iter().chain(saved::trials()).chain(groups.iter().flat_map(|trials| trials(&hosts)));
    let mut arguments = libtest_mimic::Arguments::from_args();
    // Most cases wait for a host's timers.
    arguments.test_threads = arguments.test_threads.or(Some(4));
    libtest_mimic::run(&arguments, trials.collect()).exit_code()
}
