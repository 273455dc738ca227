//! `klog-filter report`: collects the events of all inputs, sums them up, and prints the summary in one of three forms.

mod collect;
mod opening;
mod page;
mod patterns;
mod seen;
mod stalls;
mod summary;
mod tally;
mod text;
mod words;

use crate::cli::args::ReportArguments;
use crate::cli::consumer::Need;
use crate::cli::failure::Failure;
use crate::cli::json;
use crate::cli::reader::Reader;
use crate::cli::select::Selection;
use collect::Collected;
use klog_filter::Config;
use klog_filter::incident::Evidence;
use patterns::Baseline;
use seen::Observer;
use std::io::{self, BufWriter, Write};
use summary::Inputs;
use tally::Tally;

pub fn run(arguments: &ReportArguments) -> Result<(), Failure> {
    let config = arguments.source.config()?;
    let selection = Selection::for_config(&arguments.filters, &config)?;
    let rows = arguments.top.unwrap_or(if arguments.json || arguments.html { 20 } else { 5 }).into();
    let baseline = baseline(arguments, config, &selection)?;
    let mut reader = Reader::open(&arguments.source, &selection, Need::Report)?;
    let mut page = page::Page::new(arguments.source.store.is_given());
    let observer = arguments.html.then_some(&mut page as &mut dyn Observer);
    let (mut tally, evidence) =
        read(&mut reader, Collected::new(&selection, Tally::new(rows, arguments.html), observer))?;
    let inputs = Inputs { files: reader.survey().clone(), filters: selection.describe().to_vec(), baseline };
    let mut outcome = reader.finish(false);
    if matches!(outcome, Err(Failure::Input)) && tally.totals.records == 0 {
        return outcome;
    }
    if arguments.html && arguments.source.store.is_given() && outcome.is_ok() {
        outcome = page.read_clients(&arguments.source, &selection);
    }
    let summary = summary::of(&mut tally, evidence, inputs);
    let out = &mut BufWriter::new(io::stdout().lock());
    match () {
        () if arguments.json => json::write_pretty(&summary, out)?,
        () if arguments.html => out.write_all(page.render(&summary, &tally)?.as_bytes())?,
        () => out.write_all(text::screen(&summary).as_bytes())?,
    }
    out.flush()?;
    outcome
}

fn baseline(arguments: &ReportArguments, config: Config, selection: &Selection) -> Result<Option<Baseline>, Failure> {
    if arguments.baseline.is_empty() {
        return Ok(None);
    }
    let mut reader = Reader::new(&arguments.baseline, config);
    let (tally, _) = read(&mut reader, Collected::new(&selection.at_any_time(), Tally::new(0, false), None))?;
    reader.finish(false)?;
    Baseline::of(&tally)
        .map(Some)
        .ok_or_else(|| Failure::Options("the --baseline has no entries to compare with".into()))
}

fn read(reader: &mut Reader, collected: Collected) -> Result<(Tally, Evidence), Failure> {
    reader.show_progress(true);
    reader.read_in_parallel(|| collected.collector())?;
    Ok(collected.finish())
}
