//! Wraps the lines of each input as records, as Fluent Bit's tail would, and runs them through the engine.

use super::{Failure, complain, input};
use klog_filter::msgpack::Append;
use klog_filter::{Config, Engine, Outcome, Source};
use memchr::{memchr_iter, memrchr};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant, SystemTime};

/// A longer line is handed over in pieces: a MessagePack string cannot reach 4 GiB.
const MAX_LINE: usize = 1 << 30;

/// Takes a chunk of enriched events.
pub type Consumer<'a> = &'a mut dyn FnMut(&[u8]) -> io::Result<()>;

/// Reads every file, also after one has failed.
pub fn files(paths: &[PathBuf], config: Config, shows_progress: bool, consume: Consumer) -> Result<(), Failure> {
    let mut keys = Vec::new();
    for key in config.text_path() {
        keys.put_map(1);
        keys.put_str(key.as_bytes());
    }
    let standard_input = [PathBuf::from("-")];
    let mut result = Ok(());
    for path in if paths.is_empty() { &standard_input } else { paths } {
        // An engine of its own, so that no file takes its year or its open entries from another.
        let mut feed = Feed {
            engine: Engine::new(config.clone()),
            keys: &keys,
            chunk: vec![],
            out: vec![],
            waited: Duration::ZERO,
        };
        if let Some(error) = feed.file(path, shows_progress, consume)? {
            complain(&format!(
                "{}: {error}",
                if path == Path::new("-") { "standard input".into() } else { path.to_string_lossy() }
            ));
            result = Err(Failure::Input);
        }
    }
    result
}

struct Feed<'a> {
    engine: Engine,
    /// A record's body up to its text.
    keys: &'a [u8],
    chunk: Vec<u8>,
    out: Vec<u8>,
    /// The engine's clock. It runs only while a pipe is silent, so a slow disk or reader times nothing out.
    waited: Duration,
}

impl Feed<'_> {
    /// Fails if the output does. Returns the error that ended the input, if one did.
    fn file(&mut self, path: &Path, shows_progress: bool, consume: Consumer) -> io::Result<Option<io::Error>> {
        let input = match input::open(path, shows_progress) {
            Ok(input) => input,
            Err(error) => return Ok(Some(error)),
        };
        let time = || input.modified.unwrap_or_else(SystemTime::now);
        let mut unread = Vec::new();
        let error = loop {
            match self.receive(&input) {
                Ok(Ok(block)) => {
                    let complete = memrchr(b'\n', &block).map(|newline| unread.len() + newline + 1);
                    unread.extend_from_slice(&block);
                    if let Some(length) = complete.or((unread.len() > MAX_LINE).then_some(unread.len())) {
                        self.lines(&unread[..length], time(), consume)?;
                        unread.drain(..length);
                    }
                }
                Ok(Err(error)) => break Some(error),
                Err(RecvTimeoutError::Disconnected) => break None,
                Err(RecvTimeoutError::Timeout) => {}
            }
            self.flush(false, consume)?;
        };
        self.lines(&unread, time(), consume)?;
        self.flush(true, consume)?;
        Ok(error)
    }

    fn receive(&mut self, input: &input::Input) -> Result<io::Result<Vec<u8>>, RecvTimeoutError> {
        if input.modified.is_some() {
            return Ok(input.blocks.recv()?);
        }
        let start = Instant::now();
        let received = match self.engine.next_deadline() {
            Some(deadline) => input.blocks.recv_timeout(Duration::from_millis(deadline).saturating_sub(self.waited)),
            None => input.blocks.recv().map_err(Into::into),
        };
        self.waited += start.elapsed();
        received
    }

    fn lines(&mut self, text: &[u8], time: SystemTime, consume: Consumer) -> io::Result<()> {
        let seconds = time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_secs();
        let mut head = vec![0x92];
        head.put_uint(seconds.min(u64::from(u32::MAX - 2)));
        head.extend_from_slice(self.keys);

        self.chunk.clear();
        let mut start = 0;
        for end in memchr_iter(b'\n', text).chain((!text.is_empty() && !text.ends_with(b"\n")).then_some(text.len())) {
            let line = &text[start..end];
            self.chunk.extend_from_slice(&head);
            self.chunk.put_str(line.strip_suffix(b"\r").unwrap_or(line));
            start = end + 1;
        }
        self.out.clear();
        match self.engine.process(
            Source { input: 0, tag: b"" },
            &self.chunk,
            self.waited.as_millis() as u64,
            &mut self.out,
        ) {
            Outcome::Unchanged => consume(&self.chunk),
            Outcome::Rewritten => consume(&self.out),
        }
    }

    fn flush(&mut self, is_end: bool, consume: Consumer) -> io::Result<()> {
        let (now, mut result) = (self.waited.as_millis() as u64, Ok(()));
        let deliver = |_: Source, events: &[u8]| {
            if result.is_ok() {
                result = consume(events);
            }
            true
        };
        if is_end {
            self.engine.drain(now, deliver)
        } else {
            self.engine.expire(now, deliver)
        }
        result
    }
}
