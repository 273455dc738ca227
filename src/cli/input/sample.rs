//! The first line of a text, for a message that says what was not understood.

use klog_filter::{Config, Event, Line, Pipeline, Record, Sink, Source};

/// The line as it leaves a pipeline, and so without its secrets.
pub fn first_line(text: &[u8], config: &Config) -> String {
    let line = text.trim_ascii_start().split(|byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default();
    let mut pipeline = Pipeline::without_incidents(config.clone());
    let mut text = Text(Vec::new());
    pipeline.batch(Source::default(), 0, &mut text).push(Line::new(line, 0));
    pipeline.drain(0, &mut text);
    String::from_utf8_lossy(&text.0).into_owned()
}

struct Text(Vec<u8>);

impl Sink for Text {
    fn event(&mut self, _: &Event, record: &Record) {
        self.pass(record);
    }

    fn pass(&mut self, record: &Record) {
        self.0.extend_from_slice(record.text);
    }
}
