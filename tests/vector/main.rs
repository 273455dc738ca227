//! The Lua module, in a plain Lua host and in the Vector that `VECTOR` names.

#[path = "../support/mod.rs"]
mod support;

#[allow(dead_code, reason = "this program uses a part")]
#[path = "../secrets/cases.rs"]
mod secrets;

mod cases;
mod configurations;
mod host;
mod lifecycle;

use host::Host;
use support::fluent_bit::trial;

fn main() -> std::process::ExitCode {
    let missing = host::vector_path().is_none().then(|| "Vector in VECTOR".to_owned());
    if missing.is_some() {
        eprintln!("VECTOR names no Vector. The cases that need one are not run, and do not count as passed.");
    }
    let mut trials = Vec::new();
    for &(name, case) in cases::ALL {
        trials.push(trial(format!("lua::{name}"), None, move || case(Host::Lua)));
        trials.push(trial(format!("vector::{name}"), missing.clone(), move || case(Host::Vector)));
    }
    trials.extend(cases::ONLY_LUA.iter().map(|&(name, case)| trial(format!("lua::{name}"), None, case)));
    for &(name, case) in lifecycle::ALL.iter().chain(configurations::ALL) {
        trials.push(trial(format!("vector::{name}"), missing.clone(), case));
    }
    trials.push(trial("demo_has_the_transforms_of_klog_yaml".into(), None, configurations::demo_is_like_klog_yaml));
    trials.push(trial("the_sources_are_fluent_bits".into(), None, configurations::sources_are_fluent_bits));
    trials.push(trial("lua::klog_yaml_names_the_place_and_collapses".into(), None, configurations::lua_of_klog_yaml));
    let mut arguments = libtest_mimic::Arguments::from_args();
    // Most cases wait for a timer.
    arguments.test_threads = arguments.test_threads.or(Some(4));
    libtest_mimic::run(&arguments, trials).exit_code()
}
