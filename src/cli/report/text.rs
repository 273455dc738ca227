//! The report for a terminal.

use super::opening::{self, WIDTH};
use super::summary::{Bucket, Summary};
use super::words::{self, Table};
use crate::cli::terminal::{fit, printable};
use comfy_table::{CellAlignment, presets};
use klog_filter::facts::shorten_middle;
use klog_filter::incident::Excerpt;

const MAX_CELL: usize = 48;
/// The most stalls that are listed. The JSON has all.
const MAX_STALLS: usize = 10;
const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

pub fn screen(summary: &Summary) -> String {
    let mut blocks = opening::blocks(summary);
    let about = [words::overview(summary)].into_iter().chain(words::notes(summary));
    blocks.push(about.flat_map(|sentence| opening::wrap("", &sentence)).collect());
    blocks.extend(words::harm(summary).iter().chain(&words::requests(summary)).map(table));
    if summary.changes.as_ref().is_some_and(Vec::is_empty) {
        blocks.push(vec!["No pattern is new or much more frequent than in the baseline.".into()]);
    }
    blocks.extend([evidence(summary), timeline(summary), stalls(summary), table(&words::latency(summary))]);
    blocks.extend([words::time_spent(summary).into_iter().collect(), table(&words::slowest(summary))]);
    blocks.extend(words::counts(summary).iter().map(table));
    let lines =
        |block: &Vec<String>| block.iter().map(|line| printable(line).trim_end().to_owned() + "\n").collect::<String>();
    blocks.iter().filter(|block| !block.is_empty()).map(lines).collect::<Vec<_>>().join("\n")
}

/// Where each incident's decisive line is.
fn evidence(summary: &Summary) -> Vec<String> {
    let quote = |line: &Excerpt| {
        let place = if matches!(line.file.as_str(), "" | "-") {
            format!("{} {}", line.component, line.node)
        } else {
            line.file.clone()
        };
        let title = format!("  {} {}", words::clock(summary, line.time), place.trim());
        [title].into_iter().chain(opening::wrap("    ", &shorten_middle(&line.text, 2 * WIDTH - 30)))
    };
    let lines: Vec<_> =
        opening::worst(summary).iter().filter_map(|incident| incident.evidence.first()).flat_map(quote).collect();
    if lines.is_empty() { lines } else { ["Evidence".into()].into_iter().chain(lines).collect() }
}

fn stalls(summary: &Summary) -> Vec<String> {
    let mut worst: Vec<_> = summary.stalls.iter().collect();
    worst.sort_by_key(|stall| std::cmp::Reverse(stall.requests as u64 * stall.max_ms as u64));
    let title = match worst.drain(worst.len().min(MAX_STALLS)..).count() {
        0 => "Stalls (requests over 1 s)".into(),
        more => format!("Stalls (requests over 1 s): the worst {MAX_STALLS}, and {more} more in --json"),
    };
    worst.sort_by_key(|stall| stall.from);
    let rows = worst.into_iter().map(|stall| words::stall(summary, stall)).collect();
    table(&Table { title, headings: &["when", ">requests", ">up to", "time in", "failed"], rows })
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
    let mut grid = comfy_table::Table::new();
    grid.load_preset(presets::NOTHING).set_header(table.headings.iter().map(|heading| heading.trim_start_matches('>')));
    // The last column has the room that the others leave.
    let width_of = |column: usize| {
        let cells = table.rows.iter().map(|row| row[column].chars().count().clamp(1, MAX_CELL));
        cells.fold(table.headings[column].trim_start_matches('>').len(), usize::max) + 2
    };
    let room = WIDTH.saturating_sub((0..table.headings.len() - 1).map(width_of).sum::<usize>() + 2).max(20);
    for row in &table.rows {
        grid.add_row(row.iter().enumerate().map(|(column, text)| match printable(text) {
            text if column + 1 == row.len() => shorten_middle(&text, room).into_owned(),
            text if text.is_empty() => "-".into(),
            text => fit(&text, MAX_CELL),
        }));
    }
    for (column, heading) in grid.column_iter_mut().zip(table.headings) {
        column.set_padding((2, 0)).set_cell_alignment(if heading.starts_with('>') {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    [table.title.clone()].into_iter().chain(grid.lines()).collect()
}
