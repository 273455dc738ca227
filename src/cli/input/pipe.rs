//! A pipe or a terminal, read on a thread of its own so that silence and signals can be noticed.

use super::bytes::{BLOCK, HEAD, read_more};
use crate::cli::stop;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::{Duration, Instant};

/// How often a silent input lets held entries time out.
const TICK: Duration = Duration::from_millis(25);
/// How long the first bytes wait for more, so that a download's form is told from more than its first line.
const GATHER: Duration = Duration::from_millis(50);
/// After a signal, what had been written before it is still read, for this long at most.
const GRACE: Duration = Duration::from_millis(200);

/// Is told how long an input was silent. It returns whether to go on reading.
pub type Wait<'a> = &'a dyn Fn(Duration) -> bool;

pub struct Pipe<'a> {
    blocks: Receiver<io::Result<Vec<u8>>>,
    block: Cursor<Vec<u8>>,
    wait: Wait<'a>,
    has_started: bool,
    /// An error that came while the first bytes were gathered.
    error: Option<io::Error>,
    /// When the reading ends, once a signal has come.
    deadline: Option<Instant>,
}

impl<'a> Pipe<'a> {
    pub fn new(mut file: File, wait: Wait<'a>) -> Self {
        let (sender, blocks) = sync_channel(2);
        std::thread::spawn(move || {
            let mut buffer = vec![0; BLOCK];
            loop {
                let block = read_more(&mut file, &mut buffer).map(|length| buffer[..length].to_vec());
                let is_last = !block.as_ref().is_ok_and(|block| !block.is_empty());
                if sender.send(block).is_err() || is_last {
                    return;
                }
            }
        });
        Self { blocks, block: Cursor::default(), wait, has_started: false, error: None, deadline: None }
    }

    fn gather_start(&mut self) {
        let end = Instant::now() + GATHER;
        while self.block.get_ref().len() < HEAD {
            match self.blocks.recv_timeout(end.saturating_duration_since(Instant::now())) {
                Ok(Ok(more)) => self.block.get_mut().extend(more),
                Ok(Err(error)) => self.error = Some(error),
                Err(_) => break,
            }
        }
    }
}

impl Read for Pipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.block.position() == self.block.get_ref().len() as u64 {
            let start = Instant::now();
            if stop::is_asked() && start > *self.deadline.get_or_insert(start + GRACE) {
                return Ok(0);
            }
            match self.blocks.recv_timeout(TICK) {
                Ok(block) => {
                    self.block = Cursor::new(block?);
                    if !std::mem::replace(&mut self.has_started, true) {
                        self.gather_start();
                    }
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return self.error.take().map_or(Ok(0), Err),
            }
            if !(self.wait)(start.elapsed()) {
                return Ok(0);
            }
        }
        self.block.read(buffer)
    }
}
