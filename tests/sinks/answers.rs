//! The right answer to each question of the cookbook, worked out from the records.

use crate::support::field;
use serde_json::Value;
use std::collections::BTreeMap;

/// A value for each group. A group is its fields' values, by the last word of their names; absent ones are left out.
pub type Rows = Vec<(BTreeMap<String, String>, f64)>;

pub fn group<'a>(fields: impl Iterator<Item = (&'a str, &'a Value)>) -> BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let fields = fields.filter(|(_, value)| !value.is_null());
    fields.map(|(name, value)| (name.rsplit(['.', '_']).next().unwrap().to_owned(), text(value))).collect()
}

/// The audit id that most records have.
pub fn busiest_audit_id(records: &[Value]) -> &str {
    let ids = || records.iter().filter_map(|record| field(record, "audit_id").as_str());
    ids().max_by_key(|id| ids().filter(|other| other == id).count()).unwrap()
}

pub fn check(title: &str, rows: Rows, records: &[Value]) {
    let is = |record: &Value, path: &str, value: &str| field(record, path) == value;
    let request = |record: &Value| is(record, "trace.kind", "request");
    let latencies = |keep: &dyn Fn(&Value) -> bool, by: &[&str]| {
        let mut groups = BTreeMap::<_, Vec<f64>>::new();
        for record in records.iter().filter(|record| keep(record)) {
            let key = group(by.iter().map(|path| (*path, field(record, path))));
            groups.entry(key).or_default().push(field(record, "latency_ms").as_f64().unwrap_or(0.0));
        }
        groups.values_mut().for_each(|values| values.sort_by(|a, b| b.total_cmp(a)));
        groups
    };
    let (sum, count) = (|values: &[f64]| [values.iter().sum(); 2], |values: &[f64]| [values.len() as f64; 2]);
    // Each gives the groups, and the least and the most that a group's value may be.
    let (groups, bounds): (_, fn(&[f64]) -> [f64; 2]) = match title {
        "The slowest requests" => {
            let all = latencies(&request, &["verb", "url"]);
            let slowest = all.values().map(|values| values[0]).fold(0.0, f64::max);
            assert!(rows.len() == 10 && rows.iter().any(|(_, ms)| *ms == slowest), "{rows:?}");
            let least = rows.iter().map(|(_, ms)| *ms).fold(f64::MAX, f64::min);
            assert!(all.iter().all(|(key, values)| values[0] <= least || rows.iter().any(|(row, _)| row == key)));
            return assert!(rows.iter().all(|(key, ms)| all[key].contains(ms)), "{rows:?}");
        }
        // Stores interpolate percentiles, each in its own way.
        "p99 of slow requests by verb and resource" => {
            (latencies(&request, &["verb", "resource"]), |values| [values[1.min(values.len() - 1)], values[0]])
        }
        "etcd or a webhook?" => (latencies(&request, &["trace.bottleneck"]), sum),
        "Which webhook fails, and does it fail open?" => {
            (latencies(&|r| is(r, "dependency", "webhook"), &["webhook", "error_class", "fail_open"]), count)
        }
        "Errors by class over time" => (latencies(&|r| field(r, "error_class").is_string(), &["error_class"]), count),
        "Which client is behind the slow lists?" => {
            (latencies(&|r| request(r) && is(r, "verb", "list"), &["user_agent", "client"]), sum)
        }
        "Everything about one audit id" => {
            let id = busiest_audit_id(records);
            (latencies(&|r| is(r, "audit_id", id), &[]), count)
        }
        _ => panic!("no answer is known for {title:?}"),
    };
    let mut got = BTreeMap::<_, f64>::new();
    rows.into_iter().for_each(|(key, value)| *got.entry(key).or_default() += value);
    assert!(!got.is_empty() && got.keys().eq(groups.keys()), "{title}: {got:?}, not {groups:?}");
    for (key, values) in &groups {
        let [least, most] = bounds(values);
        assert!(
            (least - 1e-3..=most + 1e-3).contains(&got[key]),
            "{title}: {key:?} is {}, not {least} to {most}",
            got[key]
        );
    }
}
