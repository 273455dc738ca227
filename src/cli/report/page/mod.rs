//! The report as one page that loads nothing. The template escapes all text, and the script only ever sets text.
//!
//! `content` is what the template prints: the incidents, the notes and the tables of the whole input. `data` is what the
//! script counts and draws for a view: `messages` and `requests` as `series` of counts, on the timeline's `lanes`.

mod activity;
mod content;
mod data;
mod lanes;
mod messages;
mod requests;
mod series;
mod wording;

use super::seen::{Observer, Seen};
use super::summary::Summary;
use super::tally::Tally;
use crate::cli::args::Source;
use crate::cli::clients;
use crate::cli::failure::Failure;
use crate::cli::select::Selection;
use crate::cli::terminal::printable;
use activity::Activity;
use content::{Clients, Content};
use klog_filter::facts::shorten_middle;
use messages::Messages;
use minijinja::{AutoEscape, Environment, Value, context};
use std::io;

const MAX_BYTES: usize = 4_800_000;
/// The most rows of a list. Each list's own limit is a multiple or a part of it.
const MAX_ROWS: usize = 512;
/// The most characters of a text that the template prints. Evidence is shorter, and a file's name can be any length.
const MAX_TEXT: usize = 4000;

const STYLES: [&str; 5] = [
    include_str!("style/base.css"),
    include_str!("style/incidents.css"),
    include_str!("style/timeline.css"),
    include_str!("style/lists.css"),
    include_str!("style/media.css"),
];

/// The script's modules, each after those that it imports.
const MODULES: [&str; 16] = [
    include_str!("script/data.js"),
    include_str!("script/dom.js"),
    include_str!("script/format.js"),
    include_str!("script/colours.js"),
    include_str!("script/address.js"),
    include_str!("script/counts.js"),
    include_str!("script/lives.js"),
    include_str!("script/bars.js"),
    include_str!("script/incidents.js"),
    include_str!("script/timeline.js"),
    include_str!("script/controls.js"),
    include_str!("script/messages.js"),
    include_str!("script/requests.js"),
    include_str!("script/slowest.js"),
    include_str!("script/totals.js"),
    include_str!("script/main.js"),
];

/// What the page needs of the events, beside the report's summary.
pub struct Page {
    messages: Messages,
    activity: Activity,
    clients: Clients,
    is_from_store: bool,
}

impl Observer for Page {
    fn add(&mut self, seen: &Seen) {
        self.messages.add(seen);
        self.activity.add(seen);
        if !self.is_from_store {
            self.clients.tally.add(seen.event);
        }
    }
}

impl Page {
    pub fn new(is_from_store: bool) -> Self {
        let unread = "The store's reply was incomplete, so it was not asked for the tables of clients.";
        let warnings = is_from_store.then(|| unread.into()).into_iter().collect();
        Self {
            messages: Messages::default(),
            activity: Activity::default(),
            clients: Clients { warnings, ..Clients::default() },
            is_from_store,
        }
    }

    /// For a report, a store counts routine requests without their users. So the tables of clients take a second search.
    pub fn read_clients(&mut self, source: &Source, selection: &Selection) -> Result<(), Failure> {
        let reading = clients::read(source, selection)?;
        let mut warnings = Vec::new();
        if reading.outcome.is_err() {
            warnings.push("The search for the tables of clients did not finish, so they are incomplete.".into());
            warnings.extend(reading.files.notes);
        }
        self.clients = Clients { tally: reading.tally, warnings };
        reading.outcome
    }

    pub fn render(mut self, summary: &Summary, tally: &Tally) -> io::Result<String> {
        let mut templates = Environment::new();
        templates.set_auto_escape_callback(|_| AutoEscape::Html);
        templates.set_formatter(|out, state, value| match value.as_str() {
            Some(text) if !value.is_safe() => {
                minijinja::escape_formatter(out, state, &printable(&shorten_middle(text, MAX_TEXT)).into())
            }
            _ => minijinja::escape_formatter(out, state, value),
        });
        let template = templates.template_from_str(include_str!("page.html")).map_err(io::Error::other)?;
        let style = Value::from_safe_string(STYLES.concat());
        let script = Value::from_safe_string(script());
        let clients = std::mem::take(&mut self.clients).tables(tally.rows.min(MAX_ROWS));
        // Text that is all escapes takes several times its length, so the size is known only afterwards.
        let mut rows = MAX_ROWS;
        loop {
            let content = Content::new(summary, &clients, self.is_from_store, rows);
            let data = data::json(summary, tally, &self.messages, &self.activity, &content.incidents, rows)?;
            if data.len() <= MAX_BYTES || rows == 1 {
                let data = Value::from_safe_string(data);
                let values = context! { data, style, script, ..Value::from_serialize(&content) };
                let page = template.render(values).map_err(io::Error::other)?;
                if page.len() <= MAX_BYTES || rows == 1 {
                    return Ok(page);
                }
            }
            rows /= 2;
            self.messages.halve();
        }
    }
}

/// The modules as one. They share a scope then, so no two may declare the same name, and an import takes one line.
fn script() -> String {
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    lines.filter(|line| !line.starts_with("import ")).collect()
}
