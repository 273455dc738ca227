//! The VRL function `parse_klog_entry`, for those who build their own Vector or embed VRL.
//!
//! ```
//! let functions: Vec<Box<dyn vrl::compiler::Function>> = vec![Box::new(klog_filter::vrl::ParseKlogEntry)];
//! assert!(vrl::compiler::compile(".klog = parse_klog_entry!(.message)", &functions).is_ok());
//! ```

mod value;

use crate::config::{Config, OptionInfo};
use crate::engine::Pipeline;
use crate::event::Event;
use crate::line::{Line, Record, Sink, Source};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use vrl::compiler::prelude::*;

/// The options that bear on one entry. Each is an optional parameter of the same name.
const OPTIONS: [&str; 8] =
    ["timezone", "formats", "envelope", "split_joined", "rules_file", "redact", "cluster", "node"];
/// A longer value is refused.
const MAX_BYTES: usize = 16 << 20;
/// The entry is at hand whole, so no limit on holding is to cut it.
const FIXED: [(&str, &str); 2] = [("max_entry_bytes", "1G"), ("max_held_bytes", "1G")];

const NO_ENTRY: &str = "value is not an entry in any of the formats that are read";
const SEVERAL: &str = "value holds more than one entry, or lines that are no part of its entry";
const TOO_LONG: &str = "value is longer than 16 MiB";

/// `parse_klog_entry(value, [timestamp], [timezone], [formats], [envelope], [split_joined], [rules_file], [redact],
/// [cluster], [node])`.
#[derive(Clone, Copy, Debug)]
pub struct ParseKlogEntry;

impl Function for ParseKlogEntry {
    fn identifier(&self) -> &'static str {
        "parse_klog_entry"
    }

    fn summary(&self) -> &'static str {
        "parse and classify an entry of a Kubernetes control-plane log"
    }

    fn usage(&self) -> &'static str {
        "Parses `value` as one entry of a Kubernetes control-plane log, with all of its lines, and returns its fields: \
         the header, the request, the latency, the class of the error and the steps of a trace."
    }

    fn category(&self) -> &'static str {
        "Parse"
    }

    fn internal_failure_reasons(&self) -> &'static [&'static str] {
        &[
            "`value` is not an entry in any of the formats that are read.",
            "`value` holds more than one entry, or lines that are no part of its entry.",
            "`value` is longer than 16 MiB.",
        ]
    }

    fn return_kind(&self) -> u16 {
        kind::OBJECT
    }

    fn return_rules(&self) -> &'static [&'static str] {
        &["A field whose value is unknown is left out.", "`time` is an RFC 3339 string in UTC."]
    }

    fn notices(&self) -> &'static [&'static str] {
        &[
            "The function remembers nothing. The lines of a trace have to be merged before it, by `multiline` or \
             `reduce`, and no field comes from an earlier entry.",
            "klog prints no year. It is inferred from `timestamp`, or from the current time without one.",
            "Every parameter after `timestamp` has to be a literal, and is checked when the program is compiled.",
        ]
    }

    fn parameters(&self) -> &'static [Parameter] {
        static PARAMETERS: LazyLock<Vec<Parameter>> = LazyLock::new(|| {
            let options = OPTIONS.iter().filter_map(|name| OptionInfo::named(name));
            [
                Parameter::required("value", kind::BYTES, "The entry's lines, joined by newlines."),
                Parameter::optional("timestamp", kind::TIMESTAMP, "When the entry was read or written."),
            ]
            .into_iter()
            .chain(options.map(|option| Parameter::optional(option.name, kind::BYTES, option.help)))
            .collect()
        });
        &PARAMETERS
    }

    fn examples(&self) -> &'static [Example] {
        &[
            example! {
                title: "Parse a line",
                source: r#"parse_klog_entry!("I0511 05:40:11.276594       1 server.go:70] Serving", t'2026-05-11T06:00:00Z')"#,
                result: Ok(indoc! {r#"{
                    "file": "server.go",
                    "kind": "log",
                    "line": 70,
                    "message": "Serving",
                    "pid": 1,
                    "severity": "info",
                    "source": "server.go:70",
                    "time": "2026-05-11T05:40:11.276594Z"
                }"#}),
            },
            example! {
                title: "Classify an error",
                source: indoc! {r#"
                    entry = parse_klog_entry!("E0511 05:40:11.276594       1 status.go:71] etcdserver: request timed out")
                    [entry.error_class, entry.dependency]
                "#},
                result: Ok(r#"["timeout", "etcd"]"#),
            },
            example! {
                title: "Read a merged trace from a node that is not on UTC",
                source: indoc! {r#"
                    entry = parse_klog_entry!(
                        "I0511 07:40:09.000001       1 trace.go:236] Trace[7]: \"Get\" url:/api/v1/nodes/n " +
                        "(11-May-2026 07:40:08.400) (total time: 600ms):\n" +
                        "Trace[7]: ---\"About to write a response\" 599ms (07:40:08.999)\n" +
                        "Trace[7]: [600.5ms] [600.5ms] END",
                        timestamp: t'2026-05-11T06:00:00Z',
                        timezone: "Europe/Berlin"
                    )
                    [entry.time, entry.resource, entry.latency_ms, entry.trace.slowest_step]
                "#},
                result: Ok(r#"["2026-05-11T05:40:09.000001Z", "nodes", 600.5, "About to write a response"]"#),
            },
            example! {
                title: "Text of another program",
                source: r#"parse_klog_entry!("GET /healthz 200")"#,
                result: Err(
                    r#"function call error for "parse_klog_entry" at (0:37): value is not an entry in any of the formats that are read"#
                ),
            },
        ]
    }

    fn compile(&self, state: &TypeState, _: &mut FunctionCompileContext, arguments: ArgumentList) -> Compiled {
        let mut given = Vec::new();
        for name in OPTIONS {
            if let Some(value) = arguments.optional_literal(name, state)? {
                given.push((name, value.as_str().unwrap_or_default().into_owned()));
            }
        }
        let config = Config::from_pairs(given.iter().map(|(name, value)| (*name, value.as_str())).chain(FIXED))
            .map_err(|error| Box::new(ExpressionError::from(error.to_string())) as Box<dyn DiagnosticMessage>)?;
        let parser = Arc::new(Parser { config, idle: Mutex::default() });
        Ok(Call { value: arguments.required("value"), timestamp: arguments.optional("timestamp"), parser }.as_expr())
    }
}

#[derive(Clone, Debug)]
struct Call {
    value: Box<dyn Expression>,
    timestamp: Option<Box<dyn Expression>>,
    parser: Arc<Parser>,
}

impl FunctionExpression for Call {
    fn resolve(&self, ctx: &mut Context) -> Resolved {
        let text = self.value.resolve(ctx)?.try_bytes()?;
        let seconds = match &self.timestamp {
            Some(timestamp) => timestamp.resolve(ctx)?.try_timestamp()?.timestamp(),
            None => jiff::Timestamp::now().as_second(),
        };
        Ok(self.parser.parse(&text, seconds)?)
    }

    fn type_def(&self, _: &TypeState) -> TypeDef {
        TypeDef::object(value::kind_of::<Event>()).fallible()
    }
}

/// Reads entries on any number of threads.
#[derive(Debug)]
struct Parser {
    config: Config,
    /// Pipelines that remember nothing. Making one costs more than reading an entry.
    idle: Mutex<Vec<Pipeline>>,
}

impl Parser {
    fn parse(&self, text: &[u8], seconds: i64) -> Result<Value, &'static str> {
        if text.len() > MAX_BYTES {
            return Err(TOO_LONG);
        }
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let pipeline = idle().pop();
        let (mut pipeline, mut found) =
            (pipeline.unwrap_or_else(|| Pipeline::new(self.config.clone())), Found::default());
        let mut batch = pipeline.batch(Source::default(), 0, &mut found);
        for line in text.strip_suffix(b"\n").unwrap_or(text).split(|byte| *byte == b'\n') {
            batch.push(Line::new(line, seconds));
        }
        batch.end_streams();
        drop(batch);
        // A secret that was left open does not reach into the next value.
        pipeline.drain(0, &mut found);
        // A line that passed may have been a banner, which names the component of all that follows it.
        if !(found.has_passed && self.config.finds_wrappers()) {
            idle().push(pipeline);
        }
        match found.first {
            Some(fields) if found.records == 1 => Ok(fields),
            Some(_) => Err(SEVERAL),
            None => Err(NO_ENTRY),
        }
    }
}

/// What came of one value.
#[derive(Default)]
struct Found {
    first: Option<Value>,
    records: usize,
    has_passed: bool,
}

impl Sink for Found {
    fn event(&mut self, event: &Event, _: &Record) {
        self.first.get_or_insert_with(|| value::of(event));
        self.records += 1;
    }

    fn pass(&mut self, _: &Record) {
        self.records += 1;
        self.has_passed = true;
    }
}
