//! The shipped configurations in every real Fluent Bit that can be found, against stand-ins for the stores.

#[path = "../support/mod.rs"]
mod support;

#[allow(dead_code, reason = "this program uses a part")]
#[path = "../secrets/cases.rs"]
mod secrets;

mod cases;
mod distributions;
mod faults;
mod fleet;
mod logs;
mod otlp;
mod outages;
mod pod;
mod rotations;
mod shapes;
mod store;
mod tls;

use cases::Cases;
use support::fluent_bit::FluentBit;

fn main() -> std::process::ExitCode {
    let mut cases = Cases { hosts: FluentBit::all(), trials: Vec::new() };
    // The longest waits come first.
    for add in [outages::add, faults::add, rotations::add, fleet::add, shapes::add, distributions::add, tls::add] {
        add(&mut cases);
    }
    let mut arguments = libtest_mimic::Arguments::from_args();
    // Most cases wait for a host's timers.
    arguments.test_threads = arguments.test_threads.or(Some(8));
    libtest_mimic::run(&arguments, cases.trials).exit_code()
}
