//! The sentences and tables that the screen and the page share. They hold log text as it is; each form escapes it.

use super::summary::{Stall, Summary, Time};

pub struct Table {
    pub title: String,
    /// A heading that starts with `>` is of a column of numbers.
    pub headings: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

pub fn duration(ms: f64) -> String {
    match ms {
        ..10.0 => format!("{ms:.1} ms"),
        ..999.5 => format!("{ms:.0} ms"),
        _ => format!("{:.1} s", ms / 1000.0),
    }
}

pub fn count(number: impl TryInto<u64>, one: &str, many: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {}", if number == 1 { one } else { many })
}

pub fn clock(summary: &Summary, time: Time) -> String {
    let day = |time: Option<Time>| time.map(|time| time.0.div_euclid(86_400_000));
    time.format(if day(summary.first) == day(summary.last) { "%H:%M:%S" } else { "%Y-%m-%d %H:%M:%S" })
}

pub fn overview(summary: &Summary) -> String {
    if summary.entries == 0 {
        return format!("No klog entries in {}.", count(summary.records, "line", "lines"));
    }
    let span = summary
        .first
        .zip(summary.last)
        .map(|(first, last)| format!(" from {} to {} UTC", first.format("%Y-%m-%d %H:%M:%S"), clock(summary, last)));
    let (slow, failures) =
        (count(summary.slow_requests, "slow request", "slow requests"), count(summary.failures, "failure", "failures"));
    format!("{}{}: {slow}, {failures}.", count(summary.entries, "entry", "entries"), span.unwrap_or_default())
}

/// Why there may be nothing to say about latency.
pub fn no_requests(summary: &Summary) -> Option<&'static str> {
    let hint = "No request traces or request logs. kube-apiserver 1.31 and later print traces only from -v=2.";
    (summary.entries > 0 && summary.slowest.is_empty()).then_some(hint)
}

/// What happened in a stall, and what failed in it.
pub fn stall(summary: &Summary, stall: &Stall) -> (String, Option<String>) {
    let what = match stall.cause {
        "storage" => "Storage stalled",
        "webhook" => "Webhooks were slow",
        "response" => "Responses were slow to write",
        _ => "Requests were slow",
    };
    let (from, to, requests) =
        (clock(summary, stall.from), clock(summary, stall.to), count(stall.requests, "request", "requests"));
    let failed = stall.failed.iter().take(3).map(|failed| {
        let how = if failed.error_class == "timeout" {
            "timed out".into()
        } else {
            format!("failed: {}", failed.error_class)
        };
        let dependency = if failed.dependency.is_empty() { String::new() } else { format!(" ({})", failed.dependency) };
        format!("{} × {} {how}{dependency}", failed.requests, failed.operation)
    });
    let failed = Some(failed.collect::<Vec<_>>().join("; ")).filter(|failed| !failed.is_empty());
    (format!("{what} from {from} to {to}: {requests} over 1 s, up to {}.", duration(stall.max_ms)), failed)
}

pub fn latency(summary: &Summary) -> Table {
    let source = if summary.latency_from == "trace" { "slow requests only" } else { "all requests" };
    let rows = summary.latency.iter().map(|row| {
        let names = [row.verb.clone(), row.resource.clone(), row.requests.to_string()];
        names.into_iter().chain([row.p50_ms, row.p90_ms, row.p99_ms, row.max_ms].map(duration)).collect()
    });
    let headings = &["verb", "resource", ">requests", ">p50", ">p90", ">p99", ">max"];
    Table { title: format!("Latency ({source})"), headings, rows: rows.collect() }
}

pub fn slowest(summary: &Summary) -> Table {
    let rows = summary.slowest.iter().map(|row| {
        let ended = row.time.get(11..19).unwrap_or_default().into();
        [ended, duration(row.latency_ms)]
            .into_iter()
            .chain([&row.operation, &row.bottleneck, &row.error_class, &row.object].map(String::clone))
            .collect()
    });
    Table {
        title: "Slowest requests".into(),
        headings: &["ended", ">took", "request", "time in", "error", "object"],
        rows: rows.collect(),
    }
}

pub fn errors(summary: &Summary) -> Table {
    let rows = summary
        .errors
        .iter()
        .map(|row| vec![row.error_class.clone(), row.dependency.clone(), row.entries.to_string(), row.example.clone()]);
    Table { title: "Errors".into(), headings: &["class", "dependency", ">entries", "example"], rows: rows.collect() }
}

pub fn webhooks(summary: &Summary) -> Table {
    let rows = summary.webhooks.iter().map(|row| {
        [row.webhook.clone(), row.error_class.clone()]
            .into_iter()
            .chain([row.entries, row.failed_open, row.failed_closed].map(|n| n.to_string()))
            .collect()
    });
    Table {
        title: "Failing webhooks".into(),
        headings: &["webhook", "class", ">entries", ">failed open", ">failed closed"],
        rows: rows.collect(),
    }
}
