//! Publishes the incidents that are going on, as `fluentbit_filter_klog_incident_open`.

use super::guard::printable;
use super::sys::{GaugeApi, MetricsApi, Opaque};
use crate::text::shorten;
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{CStr, CString, c_int};

/// The labels after `name`.
const LABELS: [&CStr; 5] = [c"cause", c"culprit", c"node", c"impact", c"state"];
/// The host cannot remove a series. Past this many, a new one names no culprit and no node.
const MAX_SERIES: usize = 1024;
const MAX_VALUE: usize = 253;

type Labels = [String; LABELS.len()];

pub struct IncidentGauge {
    handle: Opaque,
    name: CString,
    /// Whether each series that the host has is at 1.
    series: BTreeMap<Labels, bool>,
}

impl IncidentGauge {
    /// # Safety
    /// `cmt` is a metrics context that outlives the result. It frees the gauge.
    pub unsafe fn new(cmt: Opaque, name: &CStr) -> Option<Self> {
        let keys: Vec<_> = [c"name"].iter().chain(&LABELS).map(|key| key.as_ptr()).collect();
        let [namespace, subsystem, metric, help] =
            [c"fluentbit", c"filter", c"klog_incident_open", c"1 while an incident is going on."].map(CStr::as_ptr);
        let create = GaugeApi::get()?.cmt_gauge_create;
        // SAFETY: the context is alive, and the host copies the strings.
        let handle = unsafe { create(cmt, namespace, subsystem, metric, help, keys.len() as c_int, keys.as_ptr()) };
        (!handle.is_null()).then(|| Self { handle, name: name.into(), series: BTreeMap::new() })
    }

    /// Takes the keys of each incident that is going on, and whether it is chronic.
    pub fn publish<'a>(&mut self, going_on: impl Iterator<Item = (&'a Value, bool)>) {
        let open: BTreeSet<_> = going_on.map(|(keys, is_chronic)| self.labels(keys, is_chronic)).collect();
        let ended = self.series.iter().filter(|(labels, is_open)| **is_open && !open.contains(*labels));
        let mut changes: Vec<_> = ended.map(|(labels, _)| (labels.clone(), false)).collect();
        changes.extend(
            open.into_iter().filter(|labels| self.series.get(labels) != Some(&true)).map(|labels| (labels, true)),
        );
        for (labels, is_open) in changes {
            self.set(&labels, is_open);
            self.series.insert(labels, is_open);
        }
    }

    fn labels(&self, keys: &Value, is_chronic: bool) -> Labels {
        let text = |key: &str| keys[key].as_str().unwrap_or_default();
        let nodes: Vec<_> = keys["nodes"].as_array().into_iter().flatten().filter_map(Value::as_str).collect();
        let state = if is_chronic { "chronic" } else { "open" };
        let labels = |culprit, nodes| {
            [text("cause"), culprit, nodes, text("impact"), state].map(|value: &str| shorten(value, MAX_VALUE).into())
        };
        let nodes = nodes.join(",");
        let whole = labels(text("culprit"), &nodes);
        if self.series.len() < MAX_SERIES || self.series.contains_key(&whole) { whole } else { labels("", "") }
    }

    fn set(&self, labels: &Labels, is_open: bool) {
        let (Some(gauges), Some(metrics)) = (GaugeApi::get(), MetricsApi::get()) else { return };
        let labels = labels.each_ref().map(|label| printable(label));
        let values: Vec<_> = [&self.name].into_iter().chain(&labels).map(|label| label.as_ptr()).collect();
        let value = f64::from(u8::from(is_open));
        // SAFETY: the gauge is alive and has this many labels, which are C strings that the host copies.
        unsafe {
            (gauges.cmt_gauge_set)(self.handle, (metrics.cfl_time_now)(), value, values.len() as c_int, values.as_ptr())
        };
    }
}
