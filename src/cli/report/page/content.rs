//! What the template prints: the headline, what the report covers, the incidents, and the tables of the whole input.

use crate::cli::clients::{self, Column, Table};
use crate::cli::report::summary::Summary;
use crate::cli::report::words;
use crate::cli::terminal::{count, list};
use klog_filter::incident::{Chronic, Excerpt, Impact, Incident};
use serde::Serialize;
use std::cmp::Reverse;

/// The most nodes that a card names.
const MAX_NODES: usize = 50;

/// The audit events' counts, and why they are incomplete.
#[derive(Default)]
pub struct Clients {
    pub tally: clients::Tally,
    pub warnings: Vec<String>,
}

pub struct ClientTables {
    tables: Vec<Table>,
    notes: Vec<String>,
    warnings: Vec<String>,
}

impl Clients {
    pub fn tables(self, rows: usize) -> ClientTables {
        let summary = self.tally.summary(Some(rows));
        ClientTables { tables: summary.tables(), notes: summary.notes, warnings: self.warnings }
    }
}

#[derive(Serialize)]
pub struct Content<'a> {
    headline: String,
    /// That of the worst incident, or `healthy` if there is none and all of the input was read and understood.
    state: &'static str,
    overview: String,
    /// Why the report is not of everything. These stand out.
    warnings: Vec<String>,
    notes: Vec<String>,
    has_entries: bool,
    pub incidents: Vec<Card<'a>>,
    /// The incidents that have no card.
    more_incidents: usize,
    /// What the tables cover.
    scope: &'static str,
    tables: Vec<Table>,
    client_tables: Vec<Table>,
    client_notes: &'a [String],
}

/// An incident or a chronic failure.
#[derive(Serialize)]
pub struct Card<'a> {
    pub from: i64,
    pub to: i64,
    pub impact: &'static str,
    pub is_chronic: bool,
    pub cluster: &'a str,
    pub nodes: &'a [String],
    period: String,
    cause: &'static str,
    /// The first sentence of its summary, and the others.
    title: &'a str,
    harm: &'a str,
    reason: &'a str,
    consequence: &'a str,
    advice: &'a str,
    hint: &'a str,
    evidence: Vec<&'a Excerpt>,
}

impl<'a> Card<'a> {
    fn of_incident(summary: &Summary, incident: &'a Incident) -> Self {
        let (title, harm) = split_first_sentence(&incident.summary);
        Self {
            from: incident.from.0,
            to: incident.to.0,
            impact: incident.impact.name(),
            is_chronic: false,
            cluster: &incident.cluster,
            nodes: &incident.nodes[..incident.nodes.len().min(MAX_NODES)],
            period: words::period(summary, incident.from, incident.to),
            cause: incident.cause.name(),
            title,
            harm,
            reason: &incident.reason,
            consequence: &incident.consequence,
            advice: &incident.advice,
            hint: &incident.hint,
            evidence: without_repeats(&incident.evidence),
        }
    }

    fn of_chronic(failure: &'a Chronic) -> Self {
        let (title, harm) = split_first_sentence(&failure.summary);
        Self {
            from: failure.from.0,
            to: failure.to.0,
            impact: failure.impact.name(),
            is_chronic: true,
            cluster: &failure.cluster,
            nodes: &failure.nodes[..failure.nodes.len().min(MAX_NODES)],
            period: "All the time".into(),
            cause: failure.cause.name(),
            title,
            harm,
            reason: &failure.reason,
            consequence: "",
            advice: &failure.advice,
            hint: "",
            evidence: without_repeats(&failure.evidence),
        }
    }
}

impl<'a> Content<'a> {
    /// No list has more than `rows`.
    pub fn new(summary: &'a Summary, clients: &'a ClientTables, is_from_store: bool, rows: usize) -> Self {
        let mut incidents = cards(summary);
        let more_incidents = incidents.drain(incidents.len().min(rows)..).count();
        let is_partial = summary.files.failed > 0 || summary.files.is_cut_short;
        let is_filtered = !summary.filters.is_empty();
        let is_whole = !is_partial && !is_filtered && summary.entries > 0 && summary.entries >= summary.other_lines;
        let mut warnings = Vec::new();
        if is_filtered {
            let filters = summary.filters.join(" ");
            warnings.push(format!(
                "Filtered by {filters}. The totals, the bars and the tables count only what that selects."
            ));
        }
        if is_partial {
            warnings.push("Incomplete: not all of the input was read, so incidents and counts may be missing.".into());
        }
        warnings.extend(clients.warnings.iter().cloned());
        let mut notes = words::notes(summary);
        if is_from_store {
            notes.push(
                "Read from a store. Warnings, errors, and slow and failed requests were fetched one by one. The store \
                 counted all other entries, which are only in the total and in the tables at the end."
                    .into(),
            );
        }
        if summary.changes.as_ref().is_some_and(Vec::is_empty) {
            notes.push("No pattern is new or much more frequent than in the baseline.".into());
        }
        // The tables of clients have the audit log's latencies, with their objectives.
        let has_own_latencies = summary.latency_from != "audit" || clients.tables.is_empty();
        let tables = words::harm(summary).into_iter().chain(has_own_latencies.then(|| words::latency(summary)));
        Self {
            headline: headline(summary),
            state: incidents.first().map_or(if is_whole { "healthy" } else { "none" }, |worst| worst.impact),
            overview: words::overview(summary),
            warnings,
            notes,
            has_entries: summary.entries > 0,
            incidents,
            more_incidents,
            scope: match (is_filtered, is_partial) {
                (true, _) => "all that the filters select",
                (false, true) => "all that was read",
                (false, false) => "the whole input",
            },
            tables: tables.filter(|table| !table.rows.is_empty()).map(|table| cut(&convert(table), rows)).collect(),
            client_tables: clients.tables.iter().map(|table| cut(table, rows)).collect(),
            client_notes: &clients.notes,
        }
    }
}

/// The worst first, as in the text report.
fn cards(summary: &Summary) -> Vec<Card<'_>> {
    let mut incidents: Vec<_> = summary.incidents.iter().collect();
    incidents.sort_by_key(|incident| Reverse(incident.severity()));
    let incidents = incidents.into_iter().map(|own| (own.impact, Card::of_incident(summary, own)));
    let mut cards: Vec<_> =
        incidents.chain(summary.chronic.iter().map(|own| (own.impact, Card::of_chronic(own)))).collect();
    cards.sort_by_key(|(impact, _)| Reverse(*impact));
    cards.into_iter().map(|(_, card)| card).collect()
}

fn headline(summary: &Summary) -> String {
    let with = |impact| summary.incidents.iter().filter(|incident| incident.impact == impact).count();
    let kinds = [
        (with(Impact::Outage), "outage", "outages"),
        (with(Impact::Degraded), "degradation", "degradations"),
        (with(Impact::None), "incident without impact", "incidents without impact"),
        (summary.chronic.len(), "chronic failure", "chronic failures"),
    ];
    let kinds = kinds.into_iter().filter(|(number, ..)| *number > 0);
    let kinds: Vec<_> = kinds.map(|(number, one, many)| count(number, one, many)).collect();
    match words::verdict(summary) {
        _ if !kinds.is_empty() => list(&kinds),
        Some(verdict) => verdict,
        None if summary.filtered_out > 0 => "No log entries were selected.".into(),
        None => "No log entries were found.".into(),
    }
}

/// One line can be evidence of a cause and of its effect.
fn without_repeats(lines: &[Excerpt]) -> Vec<&Excerpt> {
    lines.iter().enumerate().filter(|(at, line)| !lines[..*at].contains(line)).map(|(_, line)| line).collect()
}

/// The first sentence, and the rest.
fn split_first_sentence(text: &str) -> (&str, &str) {
    text.split_at(text.find(". ").map_or(text.len(), |stop| stop + 1))
}

fn convert(table: words::Table) -> Table {
    let columns = table.headings.iter().map(|heading| Column::new(heading)).collect();
    Table { title: table.title, columns, rows: table.rows, more: 0 }
}

/// A row of a client's user agent has no user, and is not counted among the rows that were cut.
fn cut(table: &Table, rows: usize) -> Table {
    let (kept, rest) = table.rows.split_at(table.rows.len().min(rows));
    Table {
        title: table.title.clone(),
        columns: table.columns.clone(),
        rows: kept.to_vec(),
        more: table.more + rest.iter().filter(|row| !row[0].is_empty()).count(),
    }
}
