//! `--follow`: one thread for each log, and a look at the folders every second for new logs.

use super::files::Files;
use super::growing::{OpenedFiles, POLL};
use super::place;
use super::walk::{self, LogFile};
use crate::cli::consumer::Consumer;
use crate::cli::stop;
use crate::cli::survey::Survey;
use std::collections::{HashMap, VecDeque};
use std::io;
use std::path::PathBuf;

/// Each followed log has a thread and its buffers.
const MAX_FOLLOWED: usize = 128;
const POLLS_BETWEEN_LOOKS: u32 = 10;
/// How many polls a log waits for a thread to end: those of deleted files, and of files that are no logs, soon do.
const MAX_POLLS_WAITED: u32 = 30;
/// The number of a file that the plan does not have.
const UNPLANNED: usize = usize::MAX;

/// Reads every log, and goes on with what is added until a signal comes or `tick` fails. That is called several times a
/// second.
pub fn follow<C: Consumer + Send>(
    files: &Files,
    consumer: impl Fn() -> C,
    mut tick: impl FnMut() -> io::Result<()>,
) -> io::Result<()> {
    let folders: Vec<_> = files.paths.iter().filter(|path| path.is_dir()).cloned().collect();
    let opened = &OpenedFiles::default();
    // Each log's parts, and the number of the first in the plan.
    let mut waiting: VecDeque<_> =
        files.logs.iter().map(|parts| (files.files[parts.clone()].to_vec(), parts.start)).collect();
    std::thread::scope(|scope| {
        let mut threads: HashMap<PathBuf, std::thread::ScopedJoinHandle<_>> = HashMap::new();
        let mut polls_waited = 0;
        for poll in (1..).take_while(|_| !stop::is_asked()) {
            threads.retain(|_, thread| !thread.is_finished());
            if poll % POLLS_BETWEEN_LOOKS == 0 && waiting.is_empty() {
                let new = new_logs(&folders, opened).filter(|file| !threads.contains_key(&file.path));
                waiting.extend(new.map(|file| (vec![file], UNPLANNED)));
            }
            polls_waited += 1;
            while threads.len() < MAX_FOLLOWED
                && let Some((parts, first)) = waiting.pop_front()
            {
                let path = parts.last().map(|file| file.path.clone()).unwrap_or_default();
                let mut consumer = consumer();
                let read = move || files.read_log(&parts, first, Some(opened), &mut consumer).map_err(|_| stop::ask());
                threads.insert(path, scope.spawn(read));
                polls_waited = 0;
            }
            match waiting.front() {
                Some((parts, _)) if polls_waited > MAX_POLLS_WAITED => {
                    stop::ask();
                    let error = format!("more than {MAX_FOLLOWED} logs cannot be followed: name fewer");
                    files.survey().fail(&parts[0].path.to_string_lossy(), &error);
                }
                Some(_) => {}
                None if threads.is_empty() && folders.is_empty() => break,
                None => polls_waited = 0,
            }
            std::thread::sleep(POLL);
            if waiting.is_empty() {
                tick().inspect_err(|_| stop::ask())?;
            }
        }
        io::Result::Ok(())
    })?;
    files.finish_incidents(&mut consumer())
}

/// The files in the folders that are logs being written, and have not been read. Rotated parts are not among them.
fn new_logs(folders: &[PathBuf], opened: &OpenedFiles) -> impl Iterator<Item = LogFile> {
    let found: Vec<_> = walk::logs(folders, &mut Survey::silent()).into_iter().flatten().collect();
    opened.forget_deleted(&found.iter().filter_map(|file| file.identity).collect());
    found.into_iter().filter(|file| {
        let is_current_log = file.part().is_current() && place::is_named_as_log(&file.path.to_string_lossy());
        // One that cannot be opened would be reported every second.
        is_current_log && !opened.has(file) && file.open().is_ok()
    })
}
