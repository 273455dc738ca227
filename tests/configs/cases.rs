//! Makes the cases, one for each real Fluent Bit, and says which cannot run.

use crate::support::fluent_bit::{FluentBit, in_each, trial};
use crate::support::process::on_path;
use libtest_mimic::Trial;

pub struct Cases {
    pub hosts: Vec<FluentBit>,
    pub trials: Vec<Trial>,
}

impl Cases {
    /// Adds a case that needs an `output` plugin in the host, and other `programs`.
    pub fn add(
        &mut self,
        name: &str,
        output: &str,
        programs: &[&str],
        case: impl Fn(&FluentBit) + Clone + Send + 'static,
    ) {
        let needs = format!("tail systemd dummy FLB_HAVE_SQLDB {output}");
        match programs.iter().find(|program| on_path(program).is_none()) {
            Some(program) => self.add_not_run(name, program),
            None => self.trials.extend(in_each(&self.hosts, name, &needs, case)),
        }
    }

    /// Adds a case for a `feature` that Fluent Bit has from 4.2.
    pub fn add_from_4_2(
        &mut self,
        name: &str,
        (output, feature): (&str, &str),
        programs: &[&str],
        case: impl Fn(&FluentBit) + Clone + Send + 'static,
    ) {
        let (hosts, old): (Vec<_>, _) = self.hosts.iter().cloned().partition(|host| host.is_at_least(4, 2));
        let mut newer = Self { hosts, trials: Vec::new() };
        // With no host at all, this is what says so.
        if old.is_empty() || !newer.hosts.is_empty() {
            newer.add(name, output, programs, case);
        }
        self.trials.extend(newer.trials);
        old.iter().for_each(|host| self.add_not_run(&format!("fluent-bit-{}::{name}", host.version), feature));
    }

    pub fn add_with_api_key(
        &mut self,
        name: &str,
        programs: &[&str],
        case: impl Fn(&FluentBit) + Clone + Send + 'static,
    ) {
        self.add_from_4_2(name, ("es", "working http_api_key"), programs, case);
    }

    pub fn add_not_run(&mut self, name: &str, missing: &str) {
        self.trials.push(trial(name.into(), Some(missing.into()), || unreachable!()));
    }
}
