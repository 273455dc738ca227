//! An instance that is a dummy input's processor, and guards against one way of losing lines.
//!
//! That place gives it what a filter lacks: a start before the other inputs, and a call before the host has chosen a
//! chunk, from which an append is safe.

use super::counters::Reporter;
use super::options::Job;
use super::recovery::{self, Recovery};
use super::resend::{self, Resender};
use crate::ffi::guard::lock;
use crate::ffi::host::{Instance, Level};
use crate::ffi::inputs::{Host, Input};
use crate::ffi::sys::{DeliveryApi, Opaque};
use std::cell::Cell;
use std::sync::Mutex;

thread_local! {
    static IS_ENGINE_THREAD: Cell<bool> = const { Cell::new(false) };
}

/// A filter under `filters:` calls this at its start, which is always on the engine's thread. The host's inputs and
/// databases belong to that thread.
pub fn mark_engine_thread() {
    IS_ENGINE_THREAD.set(true);
}

pub struct Safeguard(Mutex<State>);

struct State {
    host: Host,
    reporter: Reporter,
    work: Work,
    has_logged_thread: bool,
}

enum Work {
    Recover(Vec<Recovery>),
    Resend(Resender),
}

// SAFETY: the host's counters are atomic, and after the start its other pointers are used only on the engine's thread.
unsafe impl Send for State {}

impl Safeguard {
    /// # Safety
    /// `config` is the host's, and `metrics` is null or the metrics context of `instance`. Both outlive the result.
    pub unsafe fn start(job: Job, instance: Instance, config: Opaque, metrics: Opaque) -> Result<Self, String> {
        let api = DeliveryApi::get().ok_or("this Fluent Bit lacks the functions for appending records")?;
        let host = Host { api, config };
        let (losses, work) = match job {
            Job::RecoverRotated(_) => (recovery::LOSSES, recovery::RECOVERED),
            Job::ResendRejected(_) => (resend::LOSSES, resend::RESENT),
        };
        // SAFETY: the caller's promise.
        let reporter = unsafe { Reporter::new(instance, metrics, &losses, &work) };
        let recover = |database| Recovery::before_tail_starts(database, host, &reporter);
        let work = match job {
            Job::RecoverRotated(databases) => Work::Recover(databases.into_iter().map(recover).collect()),
            Job::ResendRejected(folder) => Work::Resend(Resender::new(folder)),
        };
        Ok(Self(Mutex::new(State { host, reporter, work, has_logged_thread: false })))
    }

    /// Does a round of work. Each of the dummy input's records is a tick.
    pub fn tick(&self, input: Option<Input>) {
        let State { host, reporter, work, has_logged_thread } = &mut *lock(&self.0);
        let Some(input) = input.filter(|_| IS_ENGINE_THREAD.get()) else {
            if !std::mem::replace(has_logged_thread, true) {
                reporter.log(Level::Error, "does nothing: it needs an input that is not threaded, and a klog filter");
            }
            return;
        };
        match work {
            Work::Recover(recoveries) => recoveries.iter_mut().for_each(|recovery| recovery.tick(*host, reporter)),
            Work::Resend(resender) => resender.tick(|tag, records| host.append(input, tag, records), reporter),
        }
    }
}
