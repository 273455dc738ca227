//! The one place where a command gets its records, whether they are in files or in a store.

use super::args::{Inputs, Source};
use super::consumer::{Consumer, Need};
use super::failure::Failure;
use super::input::{self, Files, Naming};
use super::search::Search;
use super::select::Selection;
use super::survey::Survey;
use super::terminal::complain;
use klog_filter::Config;
use std::io;
use std::path::PathBuf;
use std::sync::MutexGuard;

pub struct Reader<'a> {
    backend: Backend<'a>,
    selection: Option<&'a Selection>,
}

enum Backend<'a> {
    Files(Box<Files>),
    Store(Box<Search<'a>>),
}

impl<'a> Reader<'a> {
    /// Reads every record under `paths`. With no path, standard input is read.
    pub fn new(paths: &[PathBuf], config: Config) -> Self {
        Self { backend: Backend::Files(Files::new(paths, config, Naming::default()).into()), selection: None }
    }

    /// For `parse`, where `--cluster` and `--node` name the records, as the filter's options do.
    pub fn naming(inputs: &Inputs, config: Config) -> Self {
        let naming = Naming { replaces: true, hides_named_file: inputs.files.len() <= 1, ..naming(inputs) };
        let files = Files::new(&inputs.files, config, naming);
        Self { backend: Backend::Files(files.into()), selection: None }
    }

    /// For the commands with filters, where `--cluster` and `--node` select. The caller applies `selection`.
    pub fn open(source: &'a Source, selection: &'a Selection, need: Need) -> Result<Self, Failure> {
        let backend = if source.store.is_given() {
            Backend::Store(Search::new(source, selection, need)?.into())
        } else {
            let files = Files::new(&source.inputs.files, source.config()?, naming(&source.inputs));
            files.check_selection()?;
            Backend::Files(files.into())
        };
        Ok(Self { backend, selection: Some(selection) })
    }

    /// It is drawn only for a large input, and if standard error is a terminal. A store always shows its own.
    pub fn show_progress(&mut self, is_wanted: bool) {
        if let (Backend::Files(files), true) = (&mut self.backend, is_wanted) {
            files.show_progress();
        }
    }

    /// Reads one log after another.
    pub fn read(&self, consumer: &mut dyn Consumer) -> Result<(), Failure> {
        match &self.backend {
            Backend::Files(files) => Ok(files.read(consumer)?),
            Backend::Store(search) => search.read(consumer),
        }
    }

    /// Reads several logs at once, each thread with a consumer of its own.
    pub fn read_in_parallel<C: Consumer>(&self, consumer: impl Fn() -> C + Sync) -> Result<(), Failure> {
        match &self.backend {
            Backend::Files(files) => files.read_in_parallel(consumer)?,
            Backend::Store(search) => search.read(&mut consumer())?,
        }
        for warning in self.selection.into_iter().flat_map(Selection::warnings) {
            self.survey().warn(warning);
        }
        Ok(())
    }

    /// Goes on with what is added to the logs until a signal comes or `tick` fails.
    pub fn follow<C: Consumer + Send>(
        &self,
        consumer: impl Fn() -> C,
        tick: impl FnMut() -> io::Result<()>,
    ) -> Result<(), Failure> {
        let Backend::Files(files) = &self.backend else {
            return Err(Failure::Options("--follow reads files, and not a store".into()));
        };
        std::mem::take(&mut self.survey().warnings).iter().for_each(|warning| complain(warning));
        Ok(input::follow(files, consumer, tick)?)
    }

    /// Whether the only input is a pipe or a terminal.
    pub fn is_live(&self) -> bool {
        matches!(&self.backend, Backend::Files(files) if files.is_live())
    }

    pub fn survey(&self) -> MutexGuard<'_, Survey> {
        match &self.backend {
            Backend::Files(files) => files.survey(),
            Backend::Store(search) => search.survey(),
        }
    }

    /// How the reading went. With `prints_warnings`, standard error gets what a summary would have in its notes.
    pub fn finish(self, prints_warnings: bool) -> Result<(), Failure> {
        if let Backend::Files(files) = &self.backend {
            files.clear_progress();
        }
        let survey = self.survey();
        if prints_warnings {
            survey.warnings.iter().cloned().chain(survey.skipped_sentence()).for_each(|warning| complain(&warning));
        }
        if survey.is_cut_short {
            Err(Failure::Stopped)
        } else if survey.failed > 0 {
            Err(Failure::Input)
        } else {
            Ok(())
        }
    }
}

fn naming(inputs: &Inputs) -> Naming {
    Naming {
        cluster: inputs.options.value("cluster").into(),
        node: inputs.options.value("node").into(),
        is_one_cluster: inputs.is_one_cluster,
        ..Naming::default()
    }
}
