//! The sentences and tables that the screen and the page share. They hold log text as it is; each form escapes it.

use super::patterns::Pattern;
use super::stalls::Stall;
use super::summary::Summary;
use crate::cli::terminal::{count, duration, list};
use klog_filter::facts::Millis;
use klog_filter::incident::Exit;

pub struct Table {
    pub title: String,
    /// A heading that starts with `>` is of a column of numbers.
    pub headings: &'static [&'static str],
    pub rows: Vec<Vec<String>>,
}

fn table<T>(title: &str, headings: &'static [&'static str], items: &[T], row: impl Fn(&T) -> Vec<String>) -> Table {
    Table { title: title.into(), headings, rows: items.iter().map(row).collect() }
}

/// A table's title, which says so if `--top` has cut it.
fn title(summary: &Summary, key: &str, title: &str, rows: usize) -> String {
    summary.total_rows.get(key).map_or(title.into(), |total| format!("{title}: {rows} of {total} rows"))
}

pub fn cluster(name: &str) -> &str {
    if name.is_empty() { "(no name)" } else { name }
}

macro_rules! cells {
    ($($cell:expr),*) => { vec![$($cell.to_string()),*] };
}

pub fn clock(summary: &Summary, time: Millis) -> String {
    if time == Millis::UNKNOWN {
        return String::new();
    }
    let day = |time: Option<Millis>| time.map(|time| time.0.div_euclid(86_400_000));
    time.format(if day(summary.first) == day(summary.last) { "%H:%M:%S" } else { "%Y-%m-%d %H:%M:%S" })
}

/// From one time to another. The second has its date only if that is another.
pub fn period(summary: &Summary, from: Millis, to: Millis) -> String {
    if from == Millis::UNKNOWN || from.0.div_euclid(1000) == to.0.div_euclid(1000) {
        return clock(summary, to);
    }
    let is_same_day = from.0.div_euclid(86_400_000) == to.0.div_euclid(86_400_000);
    format!("{} to {}", clock(summary, from), if is_same_day { to.format("%H:%M:%S") } else { clock(summary, to) })
}

/// What to say when there is no incident and no chronic failure. It claims no more than was read and understood.
pub fn verdict(summary: &Summary) -> Option<String> {
    let verdict = match () {
        () if summary.entries == 0 => return None,
        () if summary.other_lines > summary.entries => {
            return Some(format!(
                "Most of the input was not understood: {} in no known format. The {} no incident.",
                count(summary.other_lines, "line is", "lines are"),
                count(summary.entries, "entry shows", "entries show"),
            ));
        }
        () if summary.files.failed > 0 || summary.files.is_cut_short => {
            "Not all of the input was read. What was read shows no incident."
        }
        () if !summary.filters.is_empty() => "No incidents in what the filters select.",
        () => "No incidents.",
    };
    Some(verdict.into())
}

pub fn overview(summary: &Summary) -> String {
    if summary.entries == 0 && summary.filtered_out > 0 {
        return format!(
            "The filters select no entry among {}.",
            count(summary.records + summary.filtered_out, "record", "records")
        );
    }
    if summary.entries == 0 {
        return format!("No klog entries in {}.", count(summary.records, "line", "lines"));
    }
    let span = summary
        .first
        .zip(summary.last)
        .map(|(first, last)| format!(" from {} to {} UTC", first.format("%Y-%m-%d %H:%M:%S"), clock(summary, last)));
    format!(
        "{}{}{}: {}, {} failed; {}.",
        count(summary.entries, "entry", "entries"),
        if summary.files.read > 1 { format!(" in {} files", summary.files.read) } else { String::new() },
        span.unwrap_or_default(),
        count(summary.slow_requests, "slow request", "slow requests"),
        summary.failed_requests,
        count(summary.failures, "error", "errors"),
    )
}

/// What the reader should know about the input, and about what the report could not hold.
pub fn notes(summary: &Summary) -> Vec<String> {
    let mut notes = Vec::new();
    if summary.entries == 0 && summary.filtered_out == 0 {
        notes.extend(
            summary
                .files
                .sample
                .iter()
                .map(|(path, line)| format!("{} starts with: {line}", if path == "-" { "The input" } else { path })),
        );
        notes.push(
            "Expected klog lines such as `I0511 05:40:11.276594 1 file.go:71] …`, etcd's log, or audit events.".into(),
        );
    }
    if summary.entries > 0 && summary.slowest.is_empty() && summary.may_have_api_server && summary.filtered_out == 0 {
        notes.push(
            "No traces, request logs or audit events. kube-apiserver 1.31 and later print traces only from -v=2."
                .into(),
        );
    }
    if !summary.filters.is_empty() {
        notes.push(format!(
            "The counts cover only what {} selects, and leave out {}. An incident is listed if it has a selected entry, and \
             is described from all the entries in the selected time.",
            summary.filters.join(" "),
            count(summary.filtered_out, "record", "records"),
        ));
    }
    if summary.clusters.len() > 1 {
        notes.push(format!(
            "Each of the {} clusters has its own incidents, exits and stalls. The other counts are sums over all of them; \
             --cluster gives one's.",
            summary.clusters.len()
        ));
    }
    if summary.files.is_cut_short {
        notes.push("The reading was interrupted, so this report is incomplete.".into());
    }
    notes.extend(summary.files.notes.iter().cloned());
    notes.extend(summary.files.skipped_sentence());
    if summary.entries > 0 && summary.other_lines > summary.entries / 10 {
        notes.push(format!(
            "{} in no known format, and not analysed.",
            count(summary.other_lines, "line is", "lines are")
        ));
    }
    if summary.latency_is_collapsed {
        notes.push(
            "Routine requests came collapsed, each group with one latency, so the percentiles are upper bounds.".into(),
        );
    }
    let mut left_out = summary.left_out.clone();
    if left_out.remove("baseline_patterns").is_some() {
        notes.push("The baseline had too many patterns to keep, so a rare one may be shown as new.".into());
    }
    let left_out: Vec<_> = left_out.iter().map(|(what, count)| format!("{count} {}", what.replace('_', " "))).collect();
    notes.extend((!left_out.is_empty()).then(|| format!("The tables are capped, and left out {}.", list(&left_out))));
    notes
}

/// What happened in a stall, and what failed in it.
pub fn stall(summary: &Summary, stall: &Stall) -> Vec<String> {
    let failed = stall.failed.iter().take(3).map(|failed| {
        let dependency = if failed.dependency.is_empty() { String::new() } else { format!(" ({})", failed.dependency) };
        format!("{} × {} {}{dependency}", failed.requests, failed.operation, failed.error_class)
    });
    cells![
        in_cluster(summary, &stall.cluster, &period(summary, stall.from, stall.to)),
        stall.requests,
        duration(stall.max_ms),
        stall.cause,
        failed.collect::<Vec<_>>().join("; ")
    ]
}

/// `text`, after its cluster's name if there are several.
fn in_cluster(summary: &Summary, name: &str, text: &str) -> String {
    if summary.clusters.len() > 1 { format!("{} {text}", cluster(name)) } else { text.into() }
}

/// One row for each program, node and way of ending.
fn exits(summary: &Summary) -> Table {
    let rank = |exit: &Exit| summary.exits.iter().position(|first| first.kind == exit.kind);
    let mut exits: Vec<_> = summary.exits.iter().collect();
    exits.sort_by_cached_key(|exit| (rank(exit), &exit.cluster, &exit.line.component, &exit.line.node));
    let key = |exit: &Exit| (exit.kind, exit.cluster.clone(), exit.line.component.clone(), exit.line.node.clone());
    let groups: Vec<_> = exits.chunk_by(|a, b| key(a) == key(b)).collect();
    table("Processes that ended", &["how", "component", "node", ">times", "first", "last words"], &groups, |group| {
        let Exit { kind, cluster, line, .. } = group[0];
        let how = match *kind {
            "crash" => "crashed",
            "lost_lease" => "lost its lease",
            "fatal" => "fatal error",
            "start_failed" => "failed to start",
            "restart" => "restarted",
            other => other,
        };
        let message = line.text.split_once("] ").filter(|(source, _)| !source.contains(' '));
        let words = if *kind == "restart" { "" } else { message.map_or(&*line.text, |(_, message)| message) };
        cells![
            how,
            line.component,
            in_cluster(summary, cluster, &line.node),
            group.len(),
            clock(summary, line.time),
            words
        ]
    })
}

/// The tables of what did harm, the worst first.
pub fn harm(summary: &Summary) -> Vec<Table> {
    let first = |pattern: &Pattern| pattern.first.map(|time| clock(summary, time)).unwrap_or_default();
    let changes = summary.changes.as_deref().unwrap_or_default();
    vec![
        exits(summary),
        table(
            &title(summary, "webhooks", "Failing webhooks", summary.webhooks.len()),
            &["webhook", "class", ">entries", ">failed open", ">failed closed"],
            &summary.webhooks,
            |row| cells![row.webhook, row.error_class, row.entries, row.failed_open, row.failed_closed],
        ),
        table(
            "New or much more frequent than in the baseline",
            &["change", ">entries", "first", "class", "example"],
            changes,
            |row| {
                let change = row.rise.map_or("new".into(), |rise| format!("{rise:.0} × the rate"));
                cells![change, row.pattern.count, first(&row.pattern), row.pattern.error_class, row.pattern.example]
            },
        ),
    ]
}

/// The tables of failed requests and of their clients.
pub fn requests(summary: &Summary) -> Vec<Table> {
    vec![
        table(
            &title(summary, "failed", "Failed requests", summary.failed.len()),
            &["request", ">failed", "class", "dependency"],
            &summary.failed,
            |row| {
                cells![
                    if row.operation.is_empty() { "(not logged)" } else { &row.operation },
                    row.requests,
                    row.error_class,
                    row.dependency
                ]
            },
        ),
        table(
            &title(summary, "clients", "Clients of slow and failed requests", summary.clients.len()),
            &["client", ">slow", ">failed", ">waited", "mostly"],
            &summary.clients,
            |row| cells![row.client, row.slow_requests, row.failed_requests, duration(row.waited_ms), row.operation],
        ),
    ]
}

pub fn latency(summary: &Summary) -> Table {
    let covers =
        if summary.latency_from == "trace" { "Latency (slow requests only)" } else { "Latency (all requests)" };
    let title = title(summary, "latency", covers, summary.latency.len());
    table(&title, &["verb", "resource", ">requests", ">p50", ">p90", ">p99", ">max"], &summary.latency, |row| {
        cells![
            row.verb,
            row.resource,
            row.requests,
            duration(row.p50_ms),
            duration(row.p90_ms),
            duration(row.p99_ms),
            duration(row.max_ms)
        ]
    })
}

pub fn time_spent(summary: &Summary) -> Option<String> {
    let parts =
        summary.time_spent.parts().map(|(name, ms, share)| format!("{name} {:.0}% ({})", share * 100.0, duration(ms)));
    match summary.time_spent.parts() {
        _ if summary.slow_requests == 0 => None,
        [.., (_, _, 1.0)] => {
            Some("These logs do not show where the time went. kube-apiserver's traces do, from -v=2.".into())
        }
        _ => Some(format!("Where the time went: {}", parts.join(", "))),
    }
}

pub fn slowest(summary: &Summary) -> Table {
    table("Slowest requests", &["ended", ">took", "request", "time in", "error", "object"], &summary.slowest, |row| {
        cells![
            row.time.get(11..19).unwrap_or_default(),
            duration(row.latency_ms),
            row.operation,
            row.bottleneck,
            row.error_class,
            row.object
        ]
    })
}

/// The tables of counts.
pub fn counts(summary: &Summary) -> Vec<Table> {
    vec![
        table(
            &title(summary, "errors", "Errors", summary.errors.len()),
            &["class", "dependency", ">entries", "example"],
            &summary.errors,
            |row| cells![row.error_class, row.dependency, row.entries, row.example],
        ),
        table(
            &title(summary, "patterns", "Top patterns", summary.patterns.len()),
            &[">entries", "first", "source", "example"],
            &summary.patterns,
            |row| {
                cells![
                    row.count,
                    row.first.map(|time| clock(summary, time)).unwrap_or_default(),
                    row.source,
                    row.example
                ]
            },
        ),
    ]
}
