//! The report for a terminal.

use super::summary::{Bucket, Summary};
use super::words::{self, Table};
use crate::cli::printable;

const WIDTH: usize = 110;
const MAX_CELL: usize = 48;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn screen(summary: &Summary) -> String {
    let mut blocks = vec![vec![words::overview(summary)]];
    blocks[0].extend(words::no_requests(summary).map(String::from));
    let stalls = summary.stalls.iter().map(|stall| words::stall(summary, stall));
    blocks.push(
        stalls
            .flat_map(|(what, failed)| [what].into_iter().chain(failed.map(|failed| format!("  {failed}"))))
            .collect(),
    );
    blocks.push(timeline(summary));
    blocks.push(table(&words::latency(summary)));
    if summary.slow_requests > 0 {
        let parts = summary
            .time_spent
            .parts()
            .map(|(name, ms, share)| format!("{name} {:.0}% ({})", share * 100.0, words::duration(ms)));
        blocks.push(vec![format!("Where the time went: {}", parts.join(", "))]);
    }
    blocks.extend([words::slowest(summary), words::errors(summary), words::webhooks(summary)].iter().map(table));
    if summary.entries > 0 && summary.webhooks.is_empty() {
        blocks.push(vec!["No failing webhooks.".into()]);
    }
    let lines = |block: &Vec<String>| {
        block.iter().map(|line| fit(printable(line).trim_end(), WIDTH) + "\n").collect::<String>()
    };
    blocks.iter().filter(|block| !block.is_empty()).map(lines).collect::<Vec<_>>().join("\n")
}

fn timeline(summary: &Summary) -> Vec<String> {
    let (Some(first), Some(last)) = (summary.timeline.first(), summary.timeline.last()) else { return Vec::new() };
    let row = |label: &str, count: fn(&Bucket) -> u64| {
        let peak = summary.timeline.iter().map(count).max().unwrap_or(0);
        let bar =
            |bucket| if count(bucket) == 0 { '·' } else { BARS[((count(bucket) * 8).div_ceil(peak) - 1) as usize] };
        format!("  {label:<9}{}  peak {peak}", summary.timeline.iter().map(bar).collect::<String>())
    };
    let (from, to) = (words::clock(summary, first.start), words::clock(summary, last.start));
    let gap = summary.timeline.len().saturating_sub(from.len() + to.len()).max(1);
    vec![
        format!("Timeline ({} s a column)", summary.bucket_seconds),
        row("slow", |bucket| bucket.slow_requests),
        row("failures", |bucket| bucket.failures),
        format!("{:11}{from}{:gap$}{to}", "", ""),
    ]
}

fn table(table: &Table) -> Vec<String> {
    if table.rows.is_empty() {
        return Vec::new();
    }
    let headings: Vec<String> = table.headings.iter().map(|heading| heading.trim_start_matches('>').into()).collect();
    let rows = || [&headings].into_iter().chain(&table.rows);
    let cell = |(column, text): (usize, &String)| {
        let width = rows().map(|row| row[column].chars().count()).max().unwrap_or(0).min(MAX_CELL);
        match text.as_str() {
            _ if table.headings[column].starts_with('>') => format!("  {text:>width$}"),
            _ if column + 1 == headings.len() => format!("  {text}"),
            "" => format!("  {:width$}", "-"),
            _ => format!("  {:width$}", fit(text, width)),
        }
    };
    [table.title.clone()].into_iter().chain(rows().map(|row| row.iter().enumerate().map(cell).collect())).collect()
}

fn fit(text: &str, width: usize) -> String {
    if text.chars().count() <= width { text.into() } else { text.chars().take(width - 1).chain(['…']).collect() }
}
