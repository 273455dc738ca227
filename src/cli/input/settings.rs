//! What the threads that read logs share.

use crate::cli::survey::Survey;
use indicatif::ProgressBar;
use klog_filter::Config;
use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// What `--cluster`, `--node` and `--one-cluster` ask for. An empty name was not given.
#[derive(Clone, Debug, Default)]
pub struct Naming {
    pub cluster: String,
    pub node: String,
    /// The names replace those that the inputs show. Otherwise they select among those.
    pub replaces: bool,
    /// Folders are not split into clusters.
    pub is_one_cluster: bool,
    /// A file that was named itself gets no path, component or node.
    pub hides_named_file: bool,
}

pub struct Settings {
    pub config: Config,
    pub naming: Naming,
    pub progress: ProgressBar,
    /// `--cluster` and `--node` have selected a record.
    pub has_selected: AtomicBool,
    survey: Mutex<Survey>,
}

impl Settings {
    pub fn new(config: Config, naming: Naming, survey: Survey) -> Self {
        Self { config, naming, progress: ProgressBar::hidden(), has_selected: false.into(), survey: survey.into() }
    }

    pub fn survey(&self) -> MutexGuard<'_, Survey> {
        self.survey.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn fail(&self, path: &str, error: &io::Error) {
        self.progress.suspend(|| self.survey().fail(path, error));
    }
}
