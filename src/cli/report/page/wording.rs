//! The text of some entries of one message: all of it if they are equal, and else the words that all of them have.

use std::cell::OnceCell;
use std::sync::Arc;
use xxhash_rust::xxh3::xxh3_64;

/// `messages.js` splits at the same characters.
fn is_separator(character: char) -> bool {
    matches!(character, ' ' | '"' | '=' | ',' | '/' | ':' | '(' | ')' | '[' | ']' | '{' | '}')
}

/// One entry's text.
#[derive(Clone)]
pub struct Text {
    pub line: Arc<str>,
    /// The sorted hashes of its words. Most entries repeat a text, and never need them.
    words: OnceCell<Vec<u64>>,
}

impl Text {
    pub fn new(line: &str) -> Self {
        Self { line: line.into(), words: OnceCell::new() }
    }

    fn words(&self) -> &[u64] {
        self.words.get_or_init(|| {
            let words = self.line.split(is_separator).filter(|word| !word.is_empty());
            let mut hashes: Vec<_> = words.map(|word| xxh3_64(word.as_bytes())).collect();
            hashes.sort_unstable();
            hashes.dedup();
            hashes
        })
    }
}

/// It does not depend on the order in which texts are added.
pub struct Wording {
    /// The text that sorts first.
    example: Arc<str>,
    /// The hashes of the words that every text has, if the texts differ.
    shared: Option<Vec<u64>>,
    /// The bytes of the longest text.
    pub longest: usize,
}

impl Wording {
    pub fn new(text: &Text) -> Self {
        Self { example: text.line.clone(), shared: None, longest: text.line.len() }
    }

    pub fn add(&mut self, text: &Text) {
        if text.line == self.example {
            return;
        }
        self.keep_words(text.words());
        self.longest = self.longest.max(text.line.len());
        if text.line < self.example {
            self.example = text.line.clone();
        }
    }

    pub fn merge(&mut self, other: Self) {
        if let Some(words) = &other.shared {
            self.keep_words(words);
        }
        self.longest = self.longest.max(other.longest);
        self.add(&Text { line: other.example, words: OnceCell::new() });
    }

    fn keep_words(&mut self, words: &[u64]) {
        let shared = self.shared.get_or_insert_with(|| Text::new(&self.example).words().to_vec());
        shared.retain(|word| words.binary_search(word).is_ok());
    }

    /// One of the texts, if they differ.
    pub fn example(&self) -> Option<&str> {
        self.shared.as_ref().map(|_| &*self.example)
    }

    /// The text, with `…` for each run of words that not all entries have.
    pub fn text(&self) -> String {
        let Some(shared) = &self.shared else { return self.example.to_string() };
        let mut text = String::new();
        // Where the last `…` ends, as long as only separators follow it.
        let mut gap = None;
        for piece in self.example.split_inclusive(is_separator) {
            let word = piece.trim_end_matches(is_separator);
            if word.is_empty() {
                text += piece;
            } else if shared.binary_search(&xxh3_64(word.as_bytes())).is_ok() {
                text += piece;
                gap = None;
            } else {
                match gap {
                    Some(end) => text.truncate(end),
                    None => text.push('…'),
                }
                gap = Some(text.len());
                text += &piece[word.len()..];
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_words_that_every_text_has_are_left() {
        let mut wording = Wording::new(&Text::new("get pods/b by bob: denied"));
        assert_eq!((wording.text().as_str(), wording.example()), ("get pods/b by bob: denied", None));
        wording.add(&Text::new("get nodes/a by ann: denied"));
        assert_eq!(wording.text(), "get … by …: denied");
        assert_eq!(wording.example(), Some("get nodes/a by ann: denied"));
    }
}
