//! Stream keys. A key is the source, the section that a banner started, and what tells the writers in it apart.

use crate::component;
use crate::envelope::prefix::Prefixes;
use crate::line::Source;
use crate::merge::{Merger, StreamId};
use crate::parse::identity::node_of_banner;
use crate::text::is_equal;
use foldhash::HashMap;

/// Past this many sources with banners, their sections are forgotten.
const MAX_SECTIONS: usize = 1024;
const MAX_TITLE: usize = 512;

/// Finds each line's stream. It remembers the last, which is nearly always the next.
#[derive(Debug, Default)]
pub struct StreamKeys {
    key: Vec<u8>,
    source_end: usize,
    section_end: usize,
    /// Where the host's name for the writer ends, and the envelope's begins.
    writer_end: usize,
    found: Option<Option<StreamId>>,
    /// The title of each source's last banner.
    sections: HashMap<Vec<u8>, Vec<u8>>,
    /// The component that the section's banner names.
    pub component: &'static str,
    /// The node that it names.
    pub node: Vec<u8>,
    pub prefixes: Prefixes,
}

impl StreamKeys {
    pub fn start(&mut self, source: Source) {
        if Source::decode(&self.key) != Some(source) {
            self.key.clear();
            source.encode_into(&mut self.key);
            self.source_end = self.key.len();
            self.enter_section();
        }
    }

    pub fn start_section(&mut self, title: &[u8]) {
        if self.sections.len() >= MAX_SECTIONS {
            self.sections.clear();
        }
        self.sections.insert(self.key[..self.source_end].to_vec(), title[..title.len().min(MAX_TITLE)].to_vec());
        self.enter_section();
    }

    fn enter_section(&mut self) {
        self.key.truncate(self.source_end);
        let title = self.sections.get(&self.key).map_or(&[][..], Vec::as_slice);
        self.key.extend_from_slice(title);
        self.key.push(b'\n');
        self.section_end = self.key.len();
        self.component = component::of_banner(title);
        node_of_banner(title).clone_into(&mut self.node);
        self.found = None;
    }

    pub fn source(&self) -> Source<'_> {
        Source::of_key(&self.key)
    }

    /// The key that was looked up last.
    pub fn key(&self) -> &[u8] {
        &self.key
    }

    /// The stream that was looked up last.
    pub fn last(&self) -> Option<StreamId> {
        self.found.flatten()
    }

    /// To be called whenever a stream is removed, or is created by other means.
    pub fn forget(&mut self) {
        self.found = None;
    }

    /// `writer` is the host's name for the writer, and `inner` is the envelope's.
    #[inline]
    pub fn find(&mut self, writer: &[u8], inner: &[u8], merger: &Merger) -> Option<StreamId> {
        match self.found {
            Some(found)
                if is_equal(&self.key[self.section_end + 4..self.writer_end], writer)
                    && is_equal(&self.key[self.writer_end..], inner) =>
            {
                found
            }
            _ => self.look_up(writer, inner, merger),
        }
    }

    fn look_up(&mut self, writer: &[u8], inner: &[u8], merger: &Merger) -> Option<StreamId> {
        self.key.truncate(self.section_end);
        self.key.extend_from_slice(&(writer.len() as u32).to_le_bytes());
        self.key.extend_from_slice(writer);
        self.writer_end = self.key.len();
        self.key.extend_from_slice(inner);
        *self.found.insert(merger.find(&self.key))
    }

    /// Creates the stream that was looked up last and not found.
    pub fn create(&mut self, merger: &mut Merger) -> StreamId {
        let id = merger.create(&self.key);
        self.found = Some(Some(id));
        id
    }
}
