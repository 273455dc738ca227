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
    let mut counts = BTreeMap::<_, usize>::new();
    for id in records.iter().filter_map(|record| field(record, "audit_id").as_str()) {
        *counts.entry(id).or_default() += 1;
    }
    counts.into_iter().max_by_key(|(_, count)| *count).unwrap().0
}

pub fn check(title: &str, rows: Rows, records: &[Value]) {
    let is = |record: &Value, path: &str, value: &str| field(record, path) == value;
    let has = |record: &Value, path: &str| !field(record, path).is_null();
    let number = |record: &Value, path: &str| field(record, path).as_f64();
    let audit = |record: &Value| is(record, "kind", "audit");
    let slow = |r: &Value| is(r, "trace.kind", "request") || audit(r) && number(r, "latency_ms") >= Some(500.0);
    // Each group's values of a field, the greatest first. A record without the field gives 1.
    let values = |of: &str, keep: &dyn Fn(&Value) -> bool, by: &[&str]| {
        let mut groups = BTreeMap::<_, Vec<f64>>::new();
        for record in records.iter().filter(|record| keep(record)) {
            let key = group(by.iter().map(|path| (*path, field(record, path))));
            groups.entry(key).or_default().push(number(record, of).unwrap_or(1.0));
        }
        groups.values_mut().for_each(|values| values.sort_by(|a, b| b.total_cmp(a)));
        groups
    };
    let has_ended = |r: &Value| {
        is(r, "stage", "ResponseComplete") || is(r, "stage", "Panic") || audit(r) && field(r, "status") == 401
    };
    let groups = match title {
        "What is wrong, anywhere?" => return check_last_words(rows, records),
        "What is loudest?" => {
            let patterns = values("repeats", &|r| has(r, "fingerprint") && !audit(r), &["fingerprint"]);
            let sums = patterns.into_iter().map(|(key, values)| (key["fingerprint"].clone(), values.iter().sum()));
            return check_loudest(rows, sums.collect(), records);
        }
        "Who makes the load?" => values("repeats", &has_ended, &["user", "user_agent"]),
        "Who still calls a deprecated API?" => {
            let by = ["removed_in", "api_group", "api_version", "resource", "user"];
            values("repeats", &|r| has_ended(r) && has(r, "deprecated"), &by)
        }
        "Are the latency objectives met?" => {
            let timed = |r: &Value| audit(r) && has(r, "resource") && has(r, "latency_ms");
            let limit = |r: &Value| if is(r, "verb", "list") { 30_000.0 } else { 1000.0 };
            let all = values("repeats", &timed, &["verb", "resource"]);
            let over =
                values("repeats", &|r| timed(r) && number(r, "latency_ms") > Some(limit(r)), &["verb", "resource"]);
            let share = |(key, over): (_, Vec<f64>)| {
                let share = over.len() as f64 / all[&key].iter().sum::<f64>();
                (key, vec![share])
            };
            over.into_iter().map(share).collect()
        }
        "The slowest requests" => {
            let all = values("latency_ms", &slow, &["verb", "url"]);
            let slowest = all.values().map(|values| values[0]).fold(0.0, f64::max);
            assert!(rows.len() == 10 && rows.iter().any(|(_, ms)| *ms == slowest), "{rows:?}");
            let least = rows.iter().map(|(_, ms)| *ms).fold(f64::MAX, f64::min);
            assert!(all.iter().all(|(key, values)| values[0] <= least || rows.iter().any(|(row, _)| row == key)));
            return assert!(rows.iter().all(|(key, ms)| all[key].contains(ms)), "{rows:?}");
        }
        "What is the cause?" => values("repeats", &|r| has(r, "signal"), &["signal"]),
        "p99 of slow requests by verb and resource" => values("latency_ms", &slow, &["kind", "verb", "resource"]),
        "etcd or a webhook?" => values("latency_ms", &slow, &["kind", "trace.bottleneck"]),
        "How many etcd operations were slow?" => {
            values("repeats", &|r| is(r, "message", "apply request took too long"), &["verb", "resource"])
        }
        "Which webhook fails, and does it fail open?" => {
            let failed = |r: &Value| is(r, "dependency", "webhook") || field(r, "fail_open") == true;
            values("repeats", &failed, &["kind", "webhook", "error_class", "fail_open"])
        }
        "Errors by class over time" => {
            let counts = |r: &Value| has(r, "error_class") && !has(r, "echo") && !has(r, "continued") && !audit(r);
            values("repeats", &counts, &["error_class"])
        }
        "Whose requests fail?" => {
            let failed = |r: &Value| has_ended(r) && number(r, "status") >= Some(500.0);
            values("repeats", &failed, &["user", "status"])
        }
        "Which client is behind the slow lists?" => {
            values("latency_ms", &|r| slow(r) && is(r, "verb", "list"), &["kind", "user", "user_agent", "client"])
        }
        "Everything about one audit id" => {
            let id = busiest_audit_id(records);
            values("repeats", &|r| is(r, "audit_id", id), &[])
        }
        _ => panic!("no answer is known for {title:?}"),
    };
    let mut got = BTreeMap::<_, f64>::new();
    rows.into_iter().for_each(|(key, value)| *got.entry(key).or_default() += value);
    assert!(!got.is_empty() && got.keys().eq(groups.keys()), "{title}: {got:?}, not {groups:?}");
    for (key, values) in &groups {
        // Stores interpolate percentiles, each in its own way.
        let [least, most] = match title.starts_with("p99") {
            true => [values[1.min(values.len() - 1)], values[0]],
            false => [values.iter().sum(); 2],
        };
        assert!(
            (least - 1e-3..=most + 1e-3).contains(&got[key]),
            "{title}: {key:?} is {}, not {least} to {most}",
            got[key]
        );
    }
}

/// Each row is the highest revision of an incident, and only those that were withdrawn have none.
fn check_last_words(rows: Rows, records: &[Value]) {
    let mut revisions: Vec<_> = records.iter().filter(|record| field(record, "kind") == "incident").collect();
    revisions.sort_by_key(|record| field(record, "incident.revision").as_u64());
    let last: BTreeMap<_, _> = revisions.iter().map(|r| (field(r, "incident.id").to_string(), *r)).collect();
    let paths = ["cluster", "node", "message", "incident.id", "incident.state", "incident.cause", "incident.impact"];
    let row = |record: &Value| {
        let revision = field(record, "incident.revision").as_f64().unwrap();
        (group(paths.into_iter().map(|path| (path, field(record, path)))), revision)
    };
    let want: Rows = last.into_values().filter(|r| field(r, "incident.state") != "withdrawn").map(row).collect();
    assert!(want.len() >= 2 && rows.len() == want.len(), "{rows:#?}, not {want:#?}");
    for (fields, revision) in want {
        let has_fields = |row: &BTreeMap<_, _>| fields.iter().all(|(name, value)| row.get(name) == Some(value));
        assert!(rows.iter().any(|row| has_fields(&row.0) && row.1 == revision), "{fields:?} is not in {rows:#?}");
    }
}

/// The rows are the 20 greatest sums, and each has a line of its own pattern.
fn check_loudest(rows: Rows, mut sums: BTreeMap<String, f64>, records: &[Value]) {
    assert_eq!(rows.len(), sums.len().min(20), "{rows:#?}");
    for (row, count) in &rows {
        assert_eq!(sums.remove(&row["fingerprint"]), Some(*count), "{row:?}");
        let shown = row.get("line").or(row.get("message")).or(row.get("error")).unwrap();
        let is_shown = |text: &str| shown.contains(text.chars().take(40).collect::<String>().trim());
        let mut own = records.iter().filter(|record| *field(record, "fingerprint") == row["fingerprint"]);
        assert!(
            own.any(|r| ["message", "error"].iter().filter_map(|name| field(r, name).as_str()).any(is_shown)),
            "{row:?}"
        );
    }
    assert!(sums.values().all(|left_out| rows.iter().all(|(_, count)| left_out <= count)), "{sums:?}");
}
