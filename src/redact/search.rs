//! Finds the places where a secret may start. This is all that happens to most lines, so it has to be cheap.
//!
//! Names are found by the `:` or `=` after them, so that their number costs nothing. The few secrets that have no such
//! separator are found by words, which are searched for together with vector instructions.

use super::bytes::{head, run_back, tail};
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

/// How many bytes before a stride are needed to see the end of a name.
const LEAD: usize = 5;
type Window = [u8; LEAD + STRIDE];

/// The vector search needs text of about this length.
const MIN_SEARCHED: usize = 24;

static SEARCHER: Lazy<Searcher> = Lazy::new(|| {
    let build = |config: &mut Config| config.builder().extend(WORDS.iter().map(|(word, _)| word)).build();
    build(Config::new().heuristic_pattern_limits(false))
        .or_else(|| build(Config::new().only_rabin_karp(true)))
        .expect("Rabin-Karp needs no vector instructions")
});

/// The hits from `from` on, in order. It allocates only if there is one.
#[inline]
pub fn hits(text: &[u8], from: usize) -> Vec<Hit> {
    let mut hits = Vec::new();
    find_separators(text, from, &mut hits);
    find_words(text, from, &mut hits);
    if hits.len() > 1 {
        hits.sort_unstable_by_key(|hit| hit.start);
    }
    hits
}

/// Reads the text a stride at a time. Each stride comes with the bytes before it, so that no index needs a check.
#[inline]
fn find_separators(text: &[u8], from: usize, hits: &mut Vec<Hit>) {
    let mut start = from;
    while start < text.len() {
        // The last stride overlaps the one before.
        let base = start.min(text.len().saturating_sub(STRIDE));
        let padded;
        let window = match base.checked_sub(LEAD).and_then(|at| text[at..].first_chunk()) {
            Some(window) => window,
            None => {
                padded = padded_window(text, base);
                &padded
            }
        };
        let mut found = separators(window) & (u64::MAX << (start - base));
        while found != 0 {
            let offset = found.trailing_zeros() as usize;
            found &= found - 1;
            if may_matter(window, offset) {
                add_separator(text, base + offset, hits);
            }
        }
        start = base + STRIDE;
    }
}

/// The window of a stride that is too near an end of the text, with spaces for what is not there.
#[inline(never)]
fn padded_window(text: &[u8], base: usize) -> Window {
    let mut window = [b' '; LEAD + STRIDE];
    let lead = base.min(LEAD);
    let bytes = head(&text[base - lead..], lead + STRIDE);
    window[LEAD - lead..][..bytes.len()].copy_from_slice(bytes);
    window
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

#[inline]
fn find_words(text: &[u8], from: usize, hits: &mut Vec<Hit>) {
    let mut padded = [0; MIN_SEARCHED];
    let mut searched = &text[from..];
    if searched.len() < MIN_SEARCHED {
        padded[..searched.len()].copy_from_slice(searched);
        searched = &padded;
    }
    let mut at = 0;
    while let Some(found) = SEARCHER.find_in(searched, (at..searched.len()).into()) {
        let (word, clue) = WORDS[found.pattern().as_usize()];
        let hit = Hit { start: from + found.start(), end: from + found.end(), clue };
        if clue != Clue::Name || names::role(&text[..hit.start + word.trim_end().len()]).is_some() {
            hits.push(hit);
        }
        at = found.end();
    }
}
