//! What an instance of the plugin is: the filter with what follows it, or a dummy input's processor.

use super::delivery::Timer;
use super::filter::Filter;
use super::guard::{guard, lock};
use super::inputs::Input;
use super::shipping::{Records, Reshape, Safeguard, Spool};
use std::sync::Mutex;

pub enum Plugin {
    Chain(Box<Chain>),
    Safeguard(Box<Safeguard>),
}

/// Records go through these in order. Those that the filter delivers later come back through the host, and then go
/// through the other two.
pub struct Chain {
    pub filter: Filter,
    pub reshape: Option<Mutex<Reshape>>,
    pub spool: Option<Spool>,
}

impl Plugin {
    pub fn chain(&self) -> Option<&Chain> {
        match self {
            Self::Chain(chain) => Some(chain),
            Self::Safeguard(_) => None,
        }
    }

    /// The chunk that replaces `chunk`, if any does.
    pub fn process(&self, input: impl FnOnce() -> Option<Input>, tag: &[u8], chunk: &[u8]) -> Option<Vec<u8>> {
        match self {
            Self::Chain(chain) => match &chain.spool {
                Some(spool) => spool.process(tag, chunk, || chain.records(input, tag, chunk)),
                None => chain.records(input, tag, chunk).map(|records| records.bytes),
            },
            Self::Safeguard(safeguard) => {
                guard(|| safeguard.tick(input()));
                Some(Vec::new())
            }
        }
    }
}

impl Chain {
    /// Takes a timer, or the reason why there is none.
    pub fn connect(&self, timer: Result<Timer, &str>) {
        self.filter.connect(timer);
        self.spool.iter().for_each(|spool| spool.connect(timer));
    }

    fn records(&self, input: impl FnOnce() -> Option<Input>, tag: &[u8], chunk: &[u8]) -> Option<Records> {
        let filtered = self.filter.filter(input, tag, chunk);
        let apply = |reshape: &Mutex<Reshape>| guard(|| lock(reshape).apply(filtered.as_deref().unwrap_or(chunk)))?;
        self.reshape.as_ref().and_then(apply).or(filtered.map(|bytes| Records { bytes, count: 0 }))
    }

    pub fn tick(&self) {
        self.filter.tick();
        self.spool.iter().for_each(Spool::empty);
    }

    pub fn stop(&self) {
        // First, so that the filter moves these on through any emitters with its own.
        self.spool.iter().for_each(Spool::empty);
        self.filter.stop();
        self.spool.iter().for_each(Spool::finish);
    }
}
