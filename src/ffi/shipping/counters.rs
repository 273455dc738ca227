//! Logs and counts what a safeguard does, in the host's metrics as `fluentbit_filter_klog_*`.

use crate::ffi::guard::printable;
use crate::ffi::host::{Instance, Level};
use crate::ffi::sys::{MetricsApi, Opaque};
use std::ffi::{CStr, CString, c_int};

/// The name and the help text of a counter, and the value of its label `reason` if it has one.
pub struct Series {
    pub name: &'static CStr,
    pub help: &'static CStr,
    pub reason: Option<&'static CStr>,
}

impl Series {
    pub const fn losses(reason: &'static CStr) -> Self {
        Self {
            name: c"klog_losses_total",
            help: c"Times that lines were lost outside the filter.",
            reason: Some(reason),
        }
    }
}

/// A counter with one series. It does nothing in a host without metrics.
pub struct Counter {
    handle: Option<(&'static MetricsApi, Opaque)>,
    labels: Vec<CString>,
}

impl Counter {
    /// # Safety
    /// `metrics` is null, or the host's metrics context of `instance`. It outlives the result.
    pub unsafe fn new(instance: Instance, metrics: Opaque, series: &Series) -> Self {
        let labels: Vec<CString> =
            [printable(&instance.name())].into_iter().chain(series.reason.map(Into::into)).collect();
        let keys = [c"name".as_ptr(), c"reason".as_ptr()];
        let handle = MetricsApi::get().filter(|_| !metrics.is_null()).map(|api| {
            let [namespace, subsystem, name, help] =
                [c"fluentbit", c"filter", series.name, series.help].map(CStr::as_ptr);
            // SAFETY: the caller's promise. There is a key for each label, and the host copies the strings.
            let counter = unsafe {
                (api.cmt_counter_create)(
                    metrics,
                    namespace,
                    subsystem,
                    name,
                    help,
                    labels.len() as c_int,
                    keys.as_ptr(),
                )
            };
            (api, counter)
        });
        let counter = Self { handle: handle.filter(|(_, counter)| !counter.is_null()), labels };
        // Prometheus sees an increase only from a series that already exists.
        counter.add(0);
        counter
    }

    pub fn add(&self, amount: u64) {
        let Some((api, counter)) = self.handle else { return };
        let labels: Vec<_> = self.labels.iter().map(|label| label.as_ptr()).collect();
        // SAFETY: the counter is alive and has this many labels, which are C strings that the host copies.
        unsafe {
            (api.cmt_counter_add)(counter, (api.cfl_time_now)(), amount as f64, labels.len() as c_int, labels.as_ptr())
        };
    }
}

/// A safeguard's log, its counter of losses, and its counter of work done.
pub struct Reporter {
    instance: Instance,
    pub losses: Counter,
    pub work: Counter,
}

impl Reporter {
    /// # Safety
    /// `metrics` is null, or the host's metrics context of `instance`. It outlives the result.
    pub unsafe fn new(instance: Instance, metrics: Opaque, losses: &Series, work: &Series) -> Self {
        // SAFETY: the caller's promise.
        let [losses, work] = [losses, work].map(|series| unsafe { Counter::new(instance, metrics, series) });
        Self { instance, losses, work }
    }

    pub fn log(&self, level: Level, message: &str) {
        self.instance.log(level, message);
    }

    pub fn report_loss(&self, message: &str) {
        self.losses.add(1);
        self.log(Level::Error, message);
    }
}
