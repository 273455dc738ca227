//! Counts by group, from metric queries.
//!
//! Loki refuses a query that gives more than 500 series. Such a query is asked again in parts, each for a range of the
//! groups' keys.

use super::api::{Api, Labels, Period, halves, has_too_many_series, is_period_too_long};
use super::logql::{Fields, TextRange, quote};
use crate::cli::store::search::{
    Filter, Group, Key, LAST_TIME, LATENCY, LATENCY_BOUNDS_MS, Problem, REPEATS, Scope, TIME, Take,
};
use klog_filter::event::Time;
use std::collections::{BTreeSet, HashMap};

/// The stream labels that say where a record is from, for records that do not say so themselves.
static STREAM_LABELS: [&str; 3] = ["cluster", "node", "component"];
/// A range is cut so that each part has about this many of the sample's keys. Most have more that the sample lacks.
const KEYS_PER_PART: usize = 200;
const NANOS_PER_MILLI: i64 = 1_000_000;

pub struct Grouping<'a> {
    api: &'a Api<'a>,
    /// The selector, and the stages that keep the lines to be counted.
    lines: String,
    /// Each key's label and path.
    keys: Vec<(String, &'a str)>,
    fields: Fields,
    stream_labels: &'static [&'static str],
}

impl<'a> Grouping<'a> {
    pub fn new(api: &'a Api<'a>, selector: &str, scope: &Scope, filter: &Filter, keys: &'a [Key]) -> Self {
        let mut fields = Fields::default();
        let labels: Vec<_> = keys.iter().map(|key| (fields.label(key.path()), key.path())).collect();
        let [time, ..] = [TIME, LAST_TIME, REPEATS, LATENCY].map(|path| fields.label(path));
        let mut lines = format!("{selector} {}", fields.stages(filter));
        if scope.since.is_some() || scope.until.is_some() {
            let since = scope.since.map_or(0, |time| time.0.max(0));
            let until = scope.until.map_or(i64::MAX, |time| time.0.max(0));
            lines += &set_label("klog_micros", &micros(&format!(".{time}")));
            lines += &format!("| klog_micros >= {since} and klog_micros <= {until}");
        }
        let label_of = |(key, (label, path)): (&Key, (String, &'a str))| {
            let value = match key {
                Key::Value(_) => return (label, path),
                Key::Presence(_) => "*".into(),
                Key::LatencyBand => band(&label),
            };
            let derived = format!("{label}_key");
            lines += &set_label(&derived, &format!("{{{{ if .{label} }}}}{value}{{{{ end }}}}"));
            (derived, path)
        };
        let is_by_node = keys.iter().any(|key| key.path() == "klog.node");
        let stream_labels = if is_by_node { &STREAM_LABELS } else { &STREAM_LABELS[..1] };
        let keys = keys.iter().zip(labels).map(label_of).collect();
        Self { api, lines, keys, fields, stream_labels }
    }

    pub fn read(&mut self, period: &Period, take: Take<Group>) -> Result<(), Problem> {
        let mut parts = vec![(period.clone(), TextRange::default())];
        while let Some((period, range)) = parts.pop() {
            match (self.count(&period, &range), halves(&period)) {
                (Err(problem), _) if has_too_many_series(&problem) => {
                    let ranges = self.split(&period, &range)?.ok_or(problem)?;
                    parts.extend(ranges.into_iter().map(|range| (period.clone(), range)));
                }
                (Err(problem), Some(halves)) if is_period_too_long(&problem) => {
                    parts.extend(halves.map(|half| (half, range.clone())));
                }
                (groups, _) => groups?.into_iter().try_for_each(&mut *take)?,
            }
        }
        Ok(())
    }

    fn labels(&self) -> impl Iterator<Item = &str> {
        self.stream_labels.iter().copied().chain(self.keys.iter().map(|(label, _)| label.as_str()))
    }

    /// The template that gives a line's whole key as one text.
    fn whole_key(&self) -> String {
        self.labels().map(|label| format!("{{{{ .{label} }}}}|")).collect()
    }

    fn lines_in(&self, range: &TextRange) -> String {
        match range.stages(".klog_key") {
            all if all.is_empty() => self.lines.clone(),
            stages => format!("{} {} {stages}", self.lines, set_label("klog_key", &self.whole_key())),
        }
    }

    fn split(&self, period: &Period, range: &TextRange) -> Result<Option<Vec<TextRange>>, Problem> {
        let query = format!("{} | line_format {} | keep job", self.lines_in(range), quote(&self.whole_key()));
        let page = self.api.page(&query, period)?;
        let sample: BTreeSet<_> = page.entries.iter().map(|entry| entry.line.as_str()).collect();
        let parts = sample.len().div_ceil(KEYS_PER_PART).max(2);
        Ok(range.split(sample.into_iter().collect(), parts))
    }

    /// A metric query gives one number a group, so each measure is a query.
    fn count(&mut self, period: &Period, range: &TextRange) -> Result<Vec<Group>, Problem> {
        let [time, last_time, repeats, latency] =
            [TIME, LAST_TIME, REPEATS, LATENCY].map(|path| self.fields.label(path));
        let lines = self.lines_in(range);
        let by = self.labels().collect::<Vec<_>>().join(", ");
        let length = (period.end - period.start) / NANOS_PER_MILLI;
        let measure = |function: &str, template: String| {
            let values =
                format!(r#"{lines} {} | klog_value!="" | unwrap klog_value"#, set_label("klog_value", &template));
            let query = match function {
                "sum" => format!("sum by ({by}) (sum_over_time({values} [{length}ms]))"),
                _ => format!("{function}_over_time({values} [{length}ms]) by ({by})"),
            };
            // A metric query covers the time up to and with its instant.
            let samples = self.api.samples(&query, period.end - 1)?;
            Ok::<HashMap<_, _>, Problem>(
                samples.into_iter().map(|(labels, value)| (non_empty(labels), value)).collect(),
            )
        };
        let counts = measure("sum", format!("{{{{ or .{repeats} 1 }}}}"))?;
        if counts.is_empty() {
            return Ok(Vec::new());
        }
        let firsts = measure("min", micros(&format!(".{time}")))?;
        let lasts = measure("max", micros(&format!("(or .{last_time} .{time})")))?;
        let latencies = measure("max", format!("{{{{ .{latency} }}}}"))?;
        let group = |(labels, count): (Labels, f64)| {
            let value = |(label, path): &(String, &str)| Some((path.to_string(), labels.get(label)?.clone()));
            Some(Group {
                values: self.keys.iter().filter_map(value).collect(),
                count: count as u64,
                first: Time(*firsts.get(&labels)? as i64),
                last: Time(*lasts.get(&labels)? as i64),
                max_latency_ms: latencies.get(&labels).copied(),
                labels,
            })
        };
        let groups = counts.into_iter().map(group).collect::<Option<_>>();
        groups.ok_or_else(|| Problem::Partial("a group of records is missing from one of its queries".into()))
    }
}

fn set_label(label: &str, template: &str) -> String {
    format!(" | label_format {label}={} ", quote(template))
}

/// The template that gives the first bound that a latency is under.
fn band(label: &str) -> String {
    let tests = LATENCY_BOUNDS_MS.map(|bound| format!("if lt $ms {bound:.1} }}}}{bound}{{{{ else "));
    format!("{{{{ $ms := float64 .{label} }}}}{{{{ {}}}}}more{{{{ end }}}}", tests.concat())
}

/// The template that gives an RFC 3339 time in Unix microseconds, which a float holds exactly.
fn micros(value: &str) -> String {
    format!(r#"{{{{ div (unixEpochNanos (toDate "2006-01-02T15:04:05Z07:00" {value})) 1000 }}}}"#)
}

/// An empty label and an absent one are the same to Loki.
fn non_empty(mut labels: Labels) -> Labels {
    labels.retain(|_, value| value != "");
    labels
}
