//! An instance that is an input's processor, and guards against one way of losing lines.

use super::counters::Reporter;
use super::disk_full::{self, DiskFullFallback};
use super::host_inputs::EngineThread;
use super::options::Job;
use super::recovery::{self, Recovery};
use super::resend::{self, Resender};
use crate::ffi::guard::lock;
use crate::ffi::host::{Instance, Level};
use crate::ffi::inputs::{Host, Input};
use crate::ffi::sys::{DeliveryApi, Opaque};
use std::sync::Mutex;

pub struct Safeguard(Mutex<State>);

struct State {
    host: Host,
    reporter: Reporter,
    work: Work,
    has_warned_of_thread: bool,
}

enum Work {
    Recover(Vec<Recovery>),
    FallBack(DiskFullFallback),
    Resend(Resender),
}

// SAFETY: the host's counters are atomic, and its other pointers are used only through an `EngineThread`.
unsafe impl Send for State {}

impl Safeguard {
    /// # Safety
    /// `config` is the host's, and `metrics` is null or the metrics context of `instance`. Both outlive the result.
    pub unsafe fn start(job: Job, instance: Instance, config: Opaque, metrics: Opaque) -> Result<Self, String> {
        let api = DeliveryApi::get().ok_or("this Fluent Bit lacks the functions for appending records")?;
        let host = Host { api, config };
        let (losses, work) = match job {
            Job::RecoverRotated(_) => (recovery::LOSSES, recovery::RECOVERED),
            Job::DiskFullFallback(_) => (disk_full::LOSSES, disk_full::DIVERTED),
            Job::ResendRejected(_) => (resend::LOSSES, resend::RESENT),
        };
        // SAFETY: the caller's promise.
        let reporter = unsafe { Reporter::new(instance, metrics, &losses, &work) };
        let work = match job {
            Job::RecoverRotated(paths) => Work::Recover(
                paths.into_iter().map(|path| Recovery::before_tail_starts(path, host, &reporter)).collect(),
            ),
            Job::DiskFullFallback(folder) => Work::FallBack(DiskFullFallback::new(folder, &instance.name())),
            Job::ResendRejected(folder) => Work::Resend(Resender::new(folder)),
        };
        Ok(Self(Mutex::new(State { host, reporter, work, has_warned_of_thread: false })))
    }

    /// Returns true if the host is to drop `records`: they went another way, or they were only a dummy input's tick.
    pub fn process(&self, input: Option<Input>, tag: &[u8], records: &[u8]) -> bool {
        let State { host, reporter, work, has_warned_of_thread } = &mut *lock(&self.0);
        let is_tick = !matches!(work, Work::FallBack(_));
        let Some((thread, input)) = EngineThread::current(*host).zip(input) else {
            if !std::mem::replace(has_warned_of_thread, true) {
                reporter.log(Level::Error, "does nothing: it needs an input that is not threaded, and a klog filter");
            }
            return is_tick;
        };
        match work {
            Work::FallBack(fallback) => return fallback.divert(thread, tag, records, reporter),
            Work::Recover(recoveries) => recoveries.iter_mut().for_each(|recovery| recovery.tick(thread.0, reporter)),
            Work::Resend(resender) => resender.tick(|tag, records| thread.0.append(input, tag, records), reporter),
        }
        is_tick
    }
}
