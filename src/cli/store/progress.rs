//! What the user sees while a store is read: a progress line on a terminal, and messages on standard error.

use crate::cli::terminal::{complain, duration};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::time::Duration;

const REDRAW: Duration = Duration::from_millis(200);

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        let bar = ProgressBar::no_length().with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(REDRAW);
        }
        let progress = Self(bar);
        progress.begin("Asking the store");
        progress
    }

    /// Starts a step whose size is not known yet.
    pub fn begin(&self, step: &'static str) {
        self.set_style("{spinner} {msg}: {human_pos} after {elapsed}");
        self.0.set_message(step);
        self.0.set_position(0);
    }

    pub fn set_total(&self, records: u64) {
        self.0.set_length(records);
        self.set_style("{spinner} {msg}: {wide_bar} {human_pos}/{human_len}, {eta} left");
    }

    pub fn advance(&self) {
        self.0.inc(1);
    }

    pub fn waiting(&self, status: u16, wait: Duration) {
        let wait = duration(wait.as_secs_f64() * 1000.0);
        self.say(&format!("the store is busy (status {status}); trying again in {wait}"));
    }

    pub fn say(&self, message: &str) {
        self.0.suspend(|| complain(message));
    }

    fn set_style(&self, template: &str) {
        self.0.set_style(ProgressStyle::with_template(template).expect("the template is valid"));
    }
}
