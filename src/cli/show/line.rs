//! An entry as people read it: one line, and under a trace the tree of its steps.

use crate::cli::terminal::{duration, printable};
use anstyle::{AnsiColor, Style};
use klog_filter::event::{Kind, Severity, Step, TraceKind};
use klog_filter::{Event, facts};
use std::io::{self, Write};

const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default();
const YELLOW: Style = AnsiColor::Yellow.on_default();
const CYAN: Style = AnsiColor::Cyan.on_default();
const PLAIN: Style = Style::new();
const INDENT: &str = "    ";

pub struct LineWriter<'a> {
    pub out: &'a mut Vec<u8>,
    pub has_colour: bool,
}

impl LineWriter<'_> {
    /// Writes `text` after `lead`, if there is any text.
    fn part(&mut self, lead: &str, style: Style, text: &str) -> io::Result<()> {
        let style = if self.has_colour { style } else { PLAIN };
        if text.is_empty() { Ok(()) } else { write!(self.out, "{lead}{style}{}{style:#}", printable(text)) }
    }

    /// Text that has no fields, under the entry that it follows.
    pub fn text(&mut self, text: &[u8]) -> io::Result<()> {
        for line in String::from_utf8_lossy(text).split('\n') {
            self.part(INDENT, DIM, line)?;
            self.out.push(b'\n');
        }
        Ok(())
    }

    pub fn entry(&mut self, event: &Event, text: &[u8]) -> io::Result<()> {
        let time = event.time.map(|time| time.to_string()[..23].replace('T', " "));
        let (letter, style) = match event.severity {
            Some(Severity::Fatal) => ("F", RED.bold()),
            Some(Severity::Error) => ("E", RED),
            Some(Severity::Warning) => ("W", YELLOW),
            _ => ("I", PLAIN),
        };
        self.part("", DIM, &format!("{:23}", time.unwrap_or_default()))?;
        self.part(" ", style, letter)?;
        self.part(" ", CYAN, event.component)?;
        self.part(if event.component.is_empty() { " @" } else { "@" }, CYAN, event.node)?;
        self.part(" cluster=", CYAN, event.cluster)?;
        self.part(" ", DIM, event.source)?;
        if event.continued {
            self.part(" ", DIM, "(continued)")?;
            self.out.push(b'\n');
            return self.text(text);
        }
        let is_request = matches!(event.kind, Kind::RequestLog | Kind::Audit)
            || event.trace.is_some_and(|trace| trace.kind == Some(TraceKind::Request));
        // An incident's sentence is its record's text.
        let message = if event.kind == Kind::Incident { String::from_utf8_lossy(text) } else { event.message.into() };
        let (message, more) = message.split_once('\n').unwrap_or((&message, ""));
        self.part(" ", style, if is_request { "" } else { message })?;
        if is_request || event.latency_ms.is_some() {
            self.request(event)?;
        }
        self.part(" err=", RED, event.error)?;
        let pairs = if is_request { &[] } else { event.kv };
        pairs.iter().try_for_each(|(key, value)| self.part(" ", DIM, &format!("{key}={value}")))?;
        let labels = [event.error_class, event.dependency, event.webhook].into_iter().filter(|label| !label.is_empty());
        if !event.error_class.is_empty() {
            self.part(" ", RED.bold(), &format!("[{}]", labels.collect::<Vec<_>>().join(" ")))?;
        }
        self.part(" ", YELLOW.bold(), &event.repeats.map(|repeats| format!("×{repeats}")).unwrap_or_default())?;
        self.part(
            " ",
            RED.bold(),
            &facts::exit(event).map(|kind| format!("(exit: {})", kind.name())).unwrap_or_default(),
        )?;
        self.part(" ", DIM, if event.incomplete { "(incomplete)" } else { "" })?;
        self.out.push(b'\n');
        if event.kind == Kind::Crash {
            return memchr::memchr(b'\n', text).map_or(Ok(()), |end| self.text(&text[end + 1..]));
        }
        if !more.is_empty() && !is_request {
            self.text(more.as_bytes())?;
        }
        self.steps(event.trace.map_or(&[], |trace| trace.steps))
    }

    fn request(&mut self, event: &Event) -> io::Result<()> {
        let request = &event.request;
        self.part(" ", PLAIN, request.verb)?;
        self.part(" ", PLAIN, if request.resource.is_empty() { event.url } else { request.resource })?;
        self.part("/", PLAIN, request.subresource)?;
        self.part(" ", PLAIN, request.namespace)?;
        self.part(if request.namespace.is_empty() { " " } else { "/" }, PLAIN, request.name)?;
        self.part(
            " → ",
            if facts::has_failed(event) { RED } else { PLAIN },
            &event.status.map(|code| code.to_string()).unwrap_or_default(),
        )?;
        self.part(
            " in ",
            if facts::is_slow(event) { YELLOW.bold() } else { PLAIN },
            &event.latency_ms.map(duration).unwrap_or_default(),
        )?;
        self.part(" by ", DIM, facts::client(event))
    }

    fn steps(&mut self, steps: &[Step]) -> io::Result<()> {
        for (index, step) in steps.iter().enumerate() {
            // A branch goes on if another step at its depth comes before a shallower one.
            let goes_on = |depth| {
                steps[index + 1..].iter().find(|later| later.depth <= depth).is_some_and(|later| later.depth == depth)
            };
            let trunk: String =
                (0..step.depth.min(16)).map(|depth| if goes_on(depth) { "│  " } else { "   " }).collect();
            self.part(INDENT, DIM, &(trunk + if goes_on(step.depth) { "├─" } else { "└─" }))?;
            self.part(" ", PLAIN, step.name)?;
            self.part(" ", YELLOW, &step.duration_ms.map(duration).unwrap_or_default())?;
            self.part(" err=", RED, step.error)?;
            self.out.push(b'\n');
        }
        Ok(())
    }
}
