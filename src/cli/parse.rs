//! `klog-filter parse`: one JSON record a line, in the order of the input.

use super::args::Inputs;
use super::consumer::{Consumer, Log};
use super::failure::Failure;
use super::json::Records;
use super::reader::Reader;
use klog_filter::{Event, Record, Sink};
use std::io::{self, BufWriter, IsTerminal, StdoutLock, Write};

pub fn run(inputs: &Inputs) -> Result<(), Failure> {
    let config = inputs.options.config()?;
    let mut reader = Reader::naming(inputs, config.clone());
    // Records on the same terminal would tear a progress bar.
    reader.show_progress(!io::stdout().is_terminal());
    let out = BufWriter::with_capacity(128 << 10, io::stdout().lock());
    reader.read(&mut Printer { records: Records::new(&config), out, path: String::new(), result: Ok(()) })?;
    reader.finish(true)
}

struct Printer {
    records: Records,
    out: BufWriter<StdoutLock<'static>>,
    path: String,
    result: io::Result<()>,
}

impl Printer {
    fn print(&mut self, event: Option<&Event>, record: &Record) {
        if self.result.is_ok() {
            self.result = self.records.write(event, record, &self.path, &mut self.out);
        }
    }
}

impl Sink for Printer {
    fn event(&mut self, event: &Event, record: &Record) {
        self.print(Some(event), record);
    }

    fn pass(&mut self, record: &Record) {
        self.print(None, record);
    }
}

impl Consumer for Printer {
    fn start(&mut self, log: &Log) {
        self.path = if log.is_found { log.path.clone() } else { String::new() };
    }

    fn flush(&mut self) -> io::Result<()> {
        std::mem::replace(&mut self.result, Ok(())).and_then(|()| self.out.flush())
    }
}
