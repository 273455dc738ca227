//! `klog-filter report`: tallies the events of all inputs, sums them up, and prints the summary in one of three forms.

mod collect;
mod incidents;
mod page;
mod patterns;
mod stalls;
mod summary;
mod tally;
mod text;
mod time;
mod words;

use super::args::ReportArguments;
use super::consumer::Need;
use super::failure::Failure;
use super::json;
use super::reader::Reader;
use super::select::Selection;
use collect::Collector;
use patterns::Baseline;
use std::io::{self, BufWriter, Write};
use std::sync::{Mutex, PoisonError};
use tally::Tally;

pub fn run(arguments: &ReportArguments) -> Result<(), Failure> {
    let config = arguments.source.config()?;
    let selection = Selection::for_config(&arguments.filters, &config)?;
    let rows = arguments.top.unwrap_or(if arguments.json || arguments.html { 20 } else { 5 }).into();
    let mut baseline = None;
    if !arguments.baseline.is_empty() {
        let mut reader = Reader::new(&arguments.baseline, config.clone());
        let tally = read(&mut reader, &selection.at_any_time(), Tally::new(0, false))?;
        reader.finish(false)?;
        baseline = Some(
            Baseline::of(&tally)
                .ok_or_else(|| Failure::Options("the --baseline has no entries to compare with".into()))?,
        );
    }
    let mut reader = Reader::open(&arguments.source, &selection, Need::Report)?;
    let tally = read(&mut reader, &selection, Tally::new(rows, arguments.html))?;
    let survey = reader.survey().clone();
    let outcome = reader.finish(false);
    if matches!(outcome, Err(Failure::Input)) && tally.records == 0 {
        return outcome;
    }
    let summary = summary::of(&tally, survey, baseline.as_ref());
    let out = &mut BufWriter::new(io::stdout().lock());
    match () {
        () if arguments.json => json::write_pretty(&summary, out)?,
        () if arguments.html => out.write_all(page::render(&summary, &tally)?.as_bytes())?,
        () => out.write_all(text::screen(&summary).as_bytes())?,
    }
    out.flush()?;
    outcome
}

fn read(reader: &mut Reader, selection: &Selection, tally: Tally) -> Result<Tally, Failure> {
    let tally = Mutex::new(tally);
    reader.show_progress(true);
    reader.read_in_parallel(|| Collector::new(&tally, selection))?;
    Ok(tally.into_inner().unwrap_or_else(PoisonError::into_inner))
}
