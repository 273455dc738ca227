//! The options that bear on merging. `docs/options.md` describes them.

/// What waits for the next call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    None,
    Open,
    All,
}

/// When a line is taken for several whose newlines were collapsed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SplitJoined {
    Off,
    Auto,
    On,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub flush_timeout_ms: u64,
    pub max_entry_bytes: usize,
    pub max_held_bytes: usize,
    pub max_streams: usize,
    pub split_joined: SplitJoined,
}
