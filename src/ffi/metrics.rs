//! Publishes the engine's counters in the host's metrics, as `fluentbit_filter_klog_*`.

use super::guard::printable;
use super::incident_gauge::IncidentGauge;
use super::sys::{HistogramApi, MetricsApi, Opaque};
use crate::stats::{Histogram, Stats, Table};
use std::ffi::{CStr, CString, c_char, c_int};

const NAMESPACE: &CStr = c"fluentbit";
const SUBSYSTEM: &CStr = c"filter";

/// A metric of the host's, with `N` labels after `name`, and the value that the host has for each series.
struct Family<T, const N: usize> {
    handle: Opaque,
    published: Vec<T>,
    /// How many of the table's changes the host has been told of.
    changes: u64,
}

impl<T: Copy + Default + PartialEq, const N: usize> Family<T, N> {
    /// `create` gets the labels' number and names, and returns the host's metric or null.
    fn new(labels: [&CStr; N], create: impl FnOnce(c_int, *const *const c_char) -> Opaque) -> Option<Self> {
        let keys: Vec<_> = [c"name"].iter().chain(&labels).map(|key| key.as_ptr()).collect();
        let handle = create(keys.len() as c_int, keys.as_ptr());
        (!handle.is_null()).then(|| Self { handle, published: Vec::new(), changes: 0 })
    }

    /// Calls `send` with the metric, the old and the new value, and the labels, for each series that is new or has
    /// changed. A new one is sent even at zero, because Prometheus takes a series' first sample for no increase.
    fn update(&mut self, name: &CStr, table: &Table<T, N>, send: impl Fn(Opaque, T, T, &[*const c_char])) {
        for change in table.changed_since(std::mem::replace(&mut self.changes, table.changes())) {
            if change.is_new {
                self.published.resize(self.published.len().max(change.place + 1), T::default());
                self.published[change.place] = T::default();
            } else if self.published[change.place] == change.value {
                continue;
            }
            let labels = change.labels.map(printable);
            let values: Vec<_> = [name.as_ptr()].into_iter().chain(labels.iter().map(|label| label.as_ptr())).collect();
            send(
                self.handle,
                std::mem::replace(&mut self.published[change.place], change.value),
                change.value,
                &values,
            );
        }
    }
}

impl Family<u64, 0> {
    /// The same for a metric that has one series.
    fn update_total(&mut self, name: &CStr, total: u64, send: impl Fn(Opaque, u64, u64, &[*const c_char])) {
        let old = self.published.pop();
        if old != Some(total) {
            send(self.handle, old.unwrap_or(0), total, &[name.as_ptr()]);
        }
        self.published.push(total);
    }
}

pub struct Metrics {
    api: &'static MetricsApi,
    name: CString,
    entries: Family<u64, 2>,
    early_flushes: Family<u64, 1>,
    /// Lines merged, records passed through, and panics.
    totals: [Family<u64, 0>; 3],
    signals: Family<u64, 3>,
    exits: Family<u64, 2>,
    webhooks: Family<u64, 3>,
    requests: Option<(&'static HistogramApi, Family<Histogram, 3>)>,
    pub incidents: Option<IncidentGauge>,
}

/// A metrics context that is alive.
struct Context(Opaque, &'static MetricsApi);

impl Context {
    fn counter<const N: usize>(&self, name: &CStr, help: &CStr, labels: [&CStr; N]) -> Option<Family<u64, N>> {
        let [namespace, subsystem, name, help] = [NAMESPACE, SUBSYSTEM, name, help].map(CStr::as_ptr);
        // SAFETY: the context is alive, and the host copies the strings.
        Family::new(labels, |count, keys| unsafe {
            (self.1.cmt_counter_create)(self.0, namespace, subsystem, name, help, count, keys)
        })
    }

    fn histogram<const N: usize>(
        &self,
        name: &CStr,
        help: &CStr,
        labels: [&CStr; N],
    ) -> Option<(&'static HistogramApi, Family<Histogram, N>)> {
        let api = HistogramApi::get()?;
        let bounds = Histogram::BOUNDS;
        let [namespace, subsystem, name, help] = [NAMESPACE, SUBSYSTEM, name, help].map(CStr::as_ptr);
        // SAFETY: the host copies this many bounds.
        let buckets = unsafe { (api.cmt_histogram_buckets_create_size)(bounds.as_ptr(), bounds.len()) };
        if buckets.is_null() {
            return None;
        }
        // SAFETY: the context is alive. The host copies the strings, and takes over the buckets.
        let family = Family::new(labels, |count, keys| unsafe {
            (api.cmt_histogram_create)(self.0, namespace, subsystem, name, help, buckets, count, keys)
        });
        Some((api, family?))
    }
}

impl Metrics {
    /// # Safety
    /// `cmt` is null, or a metrics context that outlives the result. It frees the metrics.
    pub unsafe fn new(cmt: Opaque, name: &str) -> Option<Self> {
        let api = MetricsApi::get().filter(|_| !cmt.is_null())?;
        let host = Context(cmt, api);
        Some(Self {
            api,
            name: printable(name),
            // SAFETY: the caller's promise.
            incidents: unsafe { IncidentGauge::new(cmt, &printable(name)) },
            entries: host.counter(c"klog_entries_total", c"klog entries.", [c"severity", c"error_class"])?,
            early_flushes: host.counter(
                c"klog_early_flushes_total",
                c"Entries that left before their end.",
                [c"reason"],
            )?,
            totals: [
                host.counter(c"klog_lines_merged_total", c"Lines that joined an earlier line's record.", [])?,
                host.counter(c"klog_passed_through_total", c"Records that were not klog.", [])?,
                host.counter(c"klog_panics_total", c"Panics that were caught.", [])?,
            ],
            signals: host.counter(
                c"klog_signals_total",
                c"Entries that are evidence of a cause.",
                [c"component", c"log", c"signal"],
            )?,
            exits: host.counter(
                c"klog_exits_total",
                c"Entries after which a process ends.",
                [c"component", c"reason"],
            )?,
            webhooks: host.counter(
                c"klog_webhook_problems_total",
                c"Failed and slow calls to admission webhooks.",
                [c"webhook", c"log", c"problem"],
            )?,
            requests: host.histogram(
                c"klog_slow_request_duration_seconds",
                c"Requests that took half a second or more.",
                [c"log", c"bottleneck", c"scope"],
            ),
        })
    }

    /// Hands the host what has changed.
    pub fn publish(&mut self, stats: &Stats) {
        let api = self.api;
        let name = self.name.as_c_str();
        // SAFETY: it takes no arguments.
        let now = unsafe { (api.cfl_time_now)() };
        let add = |counter, old: u64, new: u64, labels: &[*const c_char]| {
            let amount = new.saturating_sub(old) as f64;
            // SAFETY: the counter is alive and has this many labels, which are C strings that the host copies.
            unsafe { (api.cmt_counter_add)(counter, now, amount, labels.len() as c_int, labels.as_ptr()) };
        };
        for (family, total) in self.totals.iter_mut().zip([stats.lines_merged, stats.passed_through, stats.panics]) {
            family.update_total(name, total, add);
        }
        let tables = stats.tables();
        self.early_flushes.update(name, tables.early_flushes, add);
        self.entries.update(name, tables.entries, add);
        self.signals.update(name, tables.signals, add);
        self.exits.update(name, tables.exits, add);
        self.webhooks.update(name, tables.webhook_problems, add);
        if let Some((api, family)) = &mut self.requests {
            family.update(name, tables.slow_requests, |histogram, _, new, labels| {
                let buckets = new.buckets().as_ptr();
                let count = labels.len() as c_int;
                // SAFETY: as for a counter. The host reads a bucket for each bound and one more, as `new` has.
                unsafe {
                    (api.cmt_histogram_set_default)(
                        histogram,
                        now,
                        buckets,
                        new.seconds(),
                        new.count(),
                        count,
                        labels.as_ptr(),
                    )
                };
            });
        }
    }
}
