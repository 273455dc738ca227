//! What was found among the inputs, for saying what was left out and why nothing was recognised.

use super::terminal::{complain, count, fit, list};
use serde::Serialize;
use std::collections::BTreeMap;

/// Further notes are dropped. The counts still include what they were about.
const MAX_NOTES: usize = 20;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Survey {
    /// The logs that were read.
    pub read: u64,
    /// The files that were not, by what they are.
    pub skipped: BTreeMap<&'static str, u64>,
    /// Those that could not be read to their end.
    pub failed: u64,
    /// Sentences that a summary of the inputs must include in order to be true. They are sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// Those of the notes that `parse` and `show` print too.
    #[serde(skip)]
    pub warnings: Vec<String>,
    /// A signal left input unread.
    #[serde(skip)]
    pub is_cut_short: bool,
    /// Failures are counted and not printed.
    #[serde(skip)]
    pub is_silent: bool,
    /// The path and the first line of one text that had no entry.
    #[serde(skip)]
    pub sample: Option<(String, String)>,
}

impl Survey {
    pub fn silent() -> Self {
        Self { is_silent: true, ..Self::default() }
    }

    pub fn skip(&mut self, what: &'static str) {
        *self.skipped.entry(what).or_default() += 1;
    }

    pub fn fail(&mut self, path: &str, error: &dyn std::fmt::Display) {
        self.failed += 1;
        let name = display_name(path);
        self.note(format!("Not read in full: {name}: {error}."));
        if !self.is_silent {
            complain(&format!("{name}: {error}"));
        }
    }

    pub fn note(&mut self, sentence: String) {
        insert_sorted(&mut self.notes, sentence);
    }

    pub fn warn(&mut self, sentence: String) {
        insert_sorted(&mut self.warnings, sentence.clone());
        self.note(sentence);
    }

    /// Whether a sample from this path would be kept. That of the first path is, whichever thread reads it.
    pub fn wants_sample(&self, path: &str) -> bool {
        self.sample.as_ref().is_none_or(|(first, _)| path < first.as_str())
    }

    /// `line` must have been redacted.
    pub fn offer_sample(&mut self, path: &str, line: &str) {
        if !line.trim().is_empty() && self.wants_sample(path) {
            self.sample = Some((path.into(), fit(line.trim(), 80)));
        }
    }

    pub fn skipped_sentence(&self) -> Option<String> {
        let kinds: Vec<_> = self.skipped.iter().map(|(what, files)| format!("{files} {what}")).collect();
        let total: u64 = self.skipped.values().sum();
        (total > 0).then(|| format!("Skipped {}: {}.", count(total, "file", "files"), list(&kinds)))
    }
}

/// A path as a message names it.
pub fn display_name(path: &str) -> &str {
    if path == "-" { "standard input" } else { path }
}

/// Sorted, so that the result does not depend on the threads.
fn insert_sorted(sentences: &mut Vec<String>, sentence: String) {
    if let Err(at) = sentences.binary_search(&sentence) {
        sentences.insert(at, sentence);
        sentences.truncate(MAX_NOTES);
    }
}
