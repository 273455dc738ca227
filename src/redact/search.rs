//! Finds the places where a secret may start. This is all that happens to most lines, so it has to be cheap.
//!
//! Names are found by the `:` or `=` after them, so that their number costs nothing. The few secrets that have no such
//! separator are found by words, which are searched for together with vector instructions.

use super::bytes::{run_back, tail};
use super::names::{self, Role};
use crate::scan::{Block, STRIDE, WIDTH};
use aho_corasick::packed::{Config, Searcher};
use once_cell::sync::Lazy;

/// What was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clue {
    /// The separator after a name that ends this many bytes earlier.
    Separator(Role, u8),
    /// An `@`, which may follow a password.
    At,
    /// The end of a name that may have its value after a space.
    Name,
    Jwt,
    /// The base64 of something that starts as a token or a key does.
    Encoded,
    PrivateKey,
    Bearer,
    Basic,
    Command,
    Exec,
    Proxy,
    /// The start of an error's quotation of a request.
    Quotation,
    /// An object that is printed as a list of numbers.
    Bytes,
    /// The end of a write that kine prints.
    TransactionEnd,
}

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub start: usize,
    pub end: usize,
    pub clue: Clue,
}

/// A word lacks its first letters where they may be in either case, or are frequent in logs.
///
/// The order matters for speed. Every eighth word shares a filter, which lets through any mix of their first four
/// bytes. In this order no such mix is frequent in a control plane's logs; another can cost five times as much.
const WORDS: &[(&str, Clue)] = &[
    ("assword", Clue::Name),
    ("...|", Clue::Quotation),
    ("PRIVATE KEY", Clue::PrivateKey),
    ("oken", Clue::Name),
    ("Exec", Clue::Exec),
    ("[123 34 ", Clue::Bytes),
    ("Basic ", Clue::Basic),
    ("earer", Clue::Bearer),
    ("eyJh", Clue::Jwt),
    ("' is missing in '", Clue::Quotation),
    ("key ", Clue::Name),
    ("ZXlK", Clue::Encoded),
    ("\" > >", Clue::TransactionEnd),
    ("mand", Clue::Command),
    ("/proxy", Clue::Proxy),
    (".eyJ", Clue::Jwt),
    ("es may not change fields", Clue::Quotation),
    ("LS0tLS1CRUdJTi", Clue::Encoded),
    ("ret ", Clue::Name),
    ("[107 56 115 ", Clue::Bytes),
];

/// The zeros before the text. They let the end of a name be read before any separator.
const LEAD: usize = 6;
/// The word search reads this many bytes, and then whole vectors. Where it starts, and where a last vector has to
/// overlap, it takes most bytes for candidates. The zeros around the text spare it both.
const WORD_LEAD: usize = 3;
const VECTOR: usize = 32;
/// A buffer that has grown past this is not kept.
const MAX_IDLE_BYTES: usize = 256 << 10;

/// A stride, with the bytes before it.
type Window = [u8; LEAD + STRIDE];

static SEARCHER: Lazy<Searcher> = Lazy::new(|| {
    let build = |config: &mut Config| config.builder().extend(WORDS.iter().map(|(word, _)| word)).build();
    build(Config::new().heuristic_pattern_limits(false))
        .or_else(|| build(Config::new().only_rabin_karp(true)))
        .expect("Rabin-Karp needs no vector instructions")
});

/// Keeps its buffers, so that a search allocates nothing.
#[derive(Debug)]
pub struct Search {
    padded: Vec<u8>,
    hits: Vec<Hit>,
}

impl Default for Search {
    /// The searcher is built here, since a filter call may run on a small stack.
    fn default() -> Self {
        Lazy::force(&SEARCHER);
        Self { padded: Vec::new(), hits: Vec::new() }
    }
}

impl Search {
    /// The hits from `from` on, in order.
    #[inline]
    pub fn hits(&mut self, text: &[u8], from: usize) -> &[Hit] {
        if self.padded.capacity() > MAX_IDLE_BYTES {
            *self = Self::default();
        }
        let length = text.len() - from;
        self.hits.clear();
        self.padded.clear();
        self.padded.extend_from_slice(&[0; LEAD]);
        self.padded.extend_from_slice(&text[from..]);
        self.padded.extend_from_slice(&[0; STRIDE]);
        find_separators(&self.padded, text, from, &mut self.hits);
        let searched = WORD_LEAD + (LEAD - WORD_LEAD + length).next_multiple_of(VECTOR);
        find_words(&self.padded[..searched], text, from, &mut self.hits);
        if self.hits.len() > 1 {
            self.hits.sort_unstable_by_key(|hit| hit.start);
        }
        &self.hits
    }
}

/// `padded` has `text` from `start` on.
#[inline]
fn find_separators(mut padded: &[u8], text: &[u8], mut start: usize, hits: &mut Vec<Hit>) {
    while let Some(window) = padded.first_chunk() {
        let mut found = separators(window);
        while found != 0 {
            let offset = found.trailing_zeros() as usize;
            found &= found - 1;
            if may_matter(window, offset) {
                add_separator(text, start + offset, hits);
            }
        }
        padded = &padded[STRIDE..];
        start += STRIDE;
    }
}

/// One test covers `:`, `=` and `@`. The four bytes between them are rare.
#[inline(always)]
fn separators(window: &Window) -> u64 {
    let blocks = window[LEAD..].as_chunks().0.iter().enumerate();
    blocks.fold(0, |found, (index, block)| found | u64::from(Block::new(block).within(b':', b'@')) << (index * WIDTH))
}

/// Turns away nearly every separator, with no branch that depends on the name before it.
#[inline(always)]
fn may_matter(window: &Window, offset: usize) -> bool {
    let at = LEAD + offset % STRIDE;
    // A space or a quote may stand between a name and its separator.
    let name = at - 4 - usize::from(window[at - 1] <= b'\'');
    window[at] == b'@' || window[name..].first_chunk().is_some_and(|last| names::may_have_role(*last))
}

#[inline(never)]
fn add_separator(text: &[u8], at: usize, hits: &mut Vec<Hit>) {
    let gap = match text[..at] {
        [ref name @ .., b'"'] => 1 + run_back(tail(name, 63), |byte| byte == b'\\'),
        [.., b' ' | b'\''] => 1,
        _ => 0,
    };
    let clue = match (text[at], names::role(&text[..at - gap])) {
        (b'@', _) => Clue::At,
        (_, Some(Role::AuditTime)) if text.starts_with(br#"{"kind""#) => return,
        (b':' | b'=', Some(role)) => Clue::Separator(role, gap as u8),
        _ => return,
    };
    hits.push(Hit { start: at, end: at + 1, clue });
}

/// `padded` has `text` from `start` on.
#[inline]
fn find_words(padded: &[u8], text: &[u8], start: usize, hits: &mut Vec<Hit>) {
    let mut at = 0;
    while let Some(found) = SEARCHER.find_in(padded, (at..padded.len()).into()) {
        let (word, clue) = WORDS[found.pattern().as_usize()];
        let hit = Hit { start: start + found.start() - LEAD, end: start + found.end() - LEAD, clue };
        if clue != Clue::Name || names::role(&text[..hit.start + word.trim_end().len()]).is_some() {
            hits.push(hit);
        }
        at = found.end();
    }
}
