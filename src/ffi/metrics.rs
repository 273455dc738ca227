//! Publishes the engine's counters in the host's metrics, as `fluentbit_filter_klog_*_total`.

use super::guard::printable;
use super::sys::{MetricsApi, Opaque};
use crate::Stats;
use std::ffi::{CStr, CString};

pub struct Metrics {
    api: &'static MetricsApi,
    name: CString,
    entries: Opaque,
    early_flushes: Opaque,
    /// Lines merged, records passed through, and panics.
    totals: [Opaque; 3],
    published: Option<Stats>,
}

impl Metrics {
    /// # Safety
    /// `cmt` is null, or a metrics context that outlives the result. It frees the counters.
    pub unsafe fn new(cmt: Opaque, name: &str) -> Option<Self> {
        let api = MetricsApi::get().filter(|_| !cmt.is_null())?;
        let create = |name: &CStr, help: &CStr, labels: &[&CStr]| {
            let keys: Vec<_> = [c"name"].iter().chain(labels).map(|key| key.as_ptr()).collect();
            let (namespace, subsystem, count) = (c"fluentbit".as_ptr(), c"filter".as_ptr(), keys.len() as i32);
            // SAFETY: the context is alive, and the host copies the strings.
            let counter = unsafe {
                (api.cmt_counter_create)(cmt, namespace, subsystem, name.as_ptr(), help.as_ptr(), count, keys.as_ptr())
            };
            Some(counter).filter(|counter| !counter.is_null())
        };
        Some(Self {
            api,
            name: printable(name),
            entries: create(c"klog_entries_total", c"klog entries.", &[c"severity", c"error_class"])?,
            early_flushes: create(c"klog_early_flushes_total", c"Entries that left before their end.", &[c"reason"])?,
            totals: [
                create(c"klog_lines_merged_total", c"Lines that joined an earlier line's record.", &[])?,
                create(c"klog_passed_through_total", c"Records that were not klog.", &[])?,
                create(c"klog_panics_total", c"Panics that were caught.", &[])?,
            ],
            published: None,
        })
    }

    /// Adds what has changed. The first time, counters that an alert might watch are created at zero.
    pub fn publish(&mut self, stats: &Stats) {
        let old = self.published.as_ref();
        if old == Some(stats) {
            return;
        }
        let totals = |stats: &Stats| [stats.lines_merged, stats.passed_through, stats.panics];
        for ((counter, new), old) in self.totals.iter().zip(totals(stats)).zip(padded(old.map(totals))) {
            self.add(*counter, new, old, &[]);
        }
        for ((reason, new), old) in
            stats.early_flushes().zip(padded(old.map(|old| old.early_flushes().map(|flush| flush.1))))
        {
            self.add(self.early_flushes, new, old, &[reason]);
        }
        for ((severity, class, new), old) in
            stats.entries().zip(padded(old.map(|old| old.entries().map(|entry| entry.2))))
        {
            self.add(self.entries, new, old.or(Some(0)), &[severity, class]);
        }
        self.published = Some(stats.clone());
    }

    fn add(&self, counter: Opaque, new: u64, old: Option<u64>, labels: &[&str]) {
        if old != Some(new) {
            let labels: Vec<_> = labels.iter().map(|label| printable(label)).collect();
            let values: Vec<_> = [&self.name].into_iter().chain(&labels).map(|label| label.as_ptr()).collect();
            let amount = new.saturating_sub(old.unwrap_or(0)) as f64;
            // SAFETY: the counter is alive and has this many labels, which are C strings that the host copies.
            unsafe {
                (self.api.cmt_counter_add)(
                    counter,
                    (self.api.cfl_time_now)(),
                    amount,
                    values.len() as i32,
                    values.as_ptr(),
                )
            };
        }
    }
}

/// The values, then `None` for ever.
fn padded(values: Option<impl IntoIterator<Item = u64>>) -> impl Iterator<Item = Option<u64>> {
    values.into_iter().flatten().map(Some).chain(std::iter::repeat(None))
}
