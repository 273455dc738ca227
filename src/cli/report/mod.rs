//! `klog-filter report`: tallies the records of a log, sums them up, and prints the summary in one of three forms.

mod html;
mod record;
mod summary;
mod tally;
mod text;
mod words;

use super::args::ReportArguments;
use super::{Failure, feed};
use std::io::{self, Write};
use tally::Tally;

pub fn run(arguments: &ReportArguments) -> Result<(), Failure> {
    let config = arguments.inputs.options.config(&[("key", "log"), ("target_key", "klog"), ("keep_original", "on")])?;
    let rows = arguments.top.unwrap_or(if arguments.json || arguments.html { 20 } else { 5 });
    let mut tally = Tally::new(rows.into());
    let read = feed::files(&arguments.inputs.files, config, true, &mut |events| {
        record::for_each(events, |text, fields| tally.add(text, fields));
        Ok(())
    });
    let summary = summary::of(tally);
    if read.is_ok() || summary.records > 0 {
        let page = match () {
            () if arguments.json => json(&summary)?,
            () if arguments.html => html::page(&summary),
            () => text::screen(&summary),
        };
        io::stdout().write_all(page.as_bytes())?;
    }
    read
}

/// serde_json leaves DEL and the C1 controls as they are, and they can only be inside strings.
fn json(summary: &summary::Summary) -> io::Result<String> {
    let text = serde_json::to_string_pretty(summary)? + "\n";
    Ok(text
        .chars()
        .map(|c| if c.is_control() && c != '\n' { format!("\\u{:04x}", u32::from(c)) } else { c.into() })
        .collect())
}
