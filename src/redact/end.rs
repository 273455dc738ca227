//! Finds where a value ends. The search can go on in the next line, or in the next part of a line.

use super::bytes::{Quote, starts_with_any, word_length};
use memchr::{memchr_iter, memchr3_iter};

/// What ends a value.
#[derive(Clone, Copy, Debug)]
pub enum End {
    /// This quote, or that of a string around it.
    Quote(Quote),
    /// The bracket that closes it, which is part of the value.
    Bracket(Brackets),
    /// One of these, which all start with the same byte.
    Phrase(&'static [&'static str]),
    Word,
    /// The last line of a PEM block.
    Pem,
    /// The next line of YAML that is indented by this much or less.
    Indent(usize),
    /// The same, if the next line starts a list.
    List(usize),
    /// The end of the entry, or of the string that the value is in.
    Entry,
}

impl End {
    /// Where the value that goes on at `from` ends, if it does in `text`.
    pub fn find(&mut self, text: &[u8], from: usize) -> Option<usize> {
        let rest = &text[from..];
        let length = match self {
            Self::Quote(quote) => quotes(rest).find(|(_, found)| found.depth <= quote.depth).map(|(at, _)| at),
            Self::Bracket(brackets) => brackets.find(rest),
            Self::Phrase(phrases) => {
                memchr_iter(phrases[0].as_bytes()[0], rest).find(|at| starts_with_any(&rest[*at..], phrases))
            }
            Self::Word => Some(word_length(rest)).filter(|length| *length < rest.len()),
            Self::Pem => (0..rest.len()).find(|at| {
                rest[*at..].starts_with(b"-----END") || Quote::starting(&rest[*at..]).is_some() || rest[*at] == b'\''
            }),
            Self::List(indent) => {
                *self = if rest.is_empty() { *self } else { Self::Indent(*indent) };
                None
            }
            Self::Indent(_) | Self::Entry => None,
        };
        length.map(|length| from + length)
    }
}

/// Each quote, and where its backslashes start.
fn quotes(text: &[u8]) -> impl Iterator<Item = (usize, Quote)> {
    memchr_iter(b'"', text).map(|at| {
        let quote = Quote::ending_at(text, at);
        (at + 1 - quote.width(), quote)
    })
}

/// The state of a search for a closing bracket.
#[derive(Clone, Copy, Debug)]
pub struct Brackets {
    pair: [u8; 2],
    depth: usize,
    /// The quote of the strings inside. `None` if Go has printed them bare, so that they may have any bracket.
    quote: Option<Quote>,
    is_in_string: bool,
}

impl Brackets {
    /// For a search that starts after `opening`, which is `{` or `[`.
    pub fn new(opening: u8, quote: Option<Quote>) -> Self {
        Self { pair: if opening == b'{' { *b"{}" } else { *b"[]" }, depth: 1, quote, is_in_string: false }
    }

    pub fn has_quotes(&self) -> bool {
        self.quote.is_some()
    }

    pub fn closing(&self) -> u8 {
        self.pair[1]
    }

    fn find(&mut self, text: &[u8]) -> Option<usize> {
        for at in memchr3_iter(self.pair[0], self.pair[1], b'"', text) {
            if text[at] == b'"' {
                let found = Quote::ending_at(text, at);
                match self.quote {
                    Some(quote) if found.depth < quote.depth => return Some(at + 1 - found.width()),
                    Some(quote) if found == quote => self.is_in_string = !self.is_in_string,
                    _ => {}
                }
            } else if self.is_in_string {
                continue;
            } else if text[at] == self.pair[0] {
                self.depth += 1;
            } else if self.closes(&text[at + 1..]) {
                return Some(at + 1);
            }
        }
        None
    }

    /// Takes a closing bracket. Among bare strings, only what follows it tells whether it is the last.
    fn closes(&mut self, after: &[u8]) -> bool {
        self.depth = self.depth.saturating_sub(1);
        if self.quote.is_some() {
            return self.depth == 0;
        }
        let is_before_field = starts_with_any(after, &[",Args:", " Args:", ",WorkingDir:", " WorkingDir:", ",Type:"]);
        is_before_field || self.depth == 0 && after.first().is_none_or(|byte| b" ,:)]}\"\\".contains(byte))
    }
}
