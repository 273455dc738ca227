//! A first look at every text among the inputs, in archives too, before any is read as a log.
//!
//! A file's node and cluster can depend on files that are stored after it, and so can whether it is a copy.

use super::bytes::{BLOCK, Peeked};
use super::place::Place;
use super::unpack::{self, Visitor};
use super::walk::{LogFile, MAX_FILES};
use crate::cli::consumer::Log;
use crate::cli::stop;
use memchr::memmem;
use regex::bytes::Regex;
use std::collections::BTreeSet;
use std::io::{self, Read};
use std::sync::LazyLock;

/// How much of a text is looked at. Of etcd's it is a block, since the cluster's id comes after the flags.
const START: usize = 4 << 10;
const MAX_ETCD_IDS: usize = 8;

/// Which text: the number of its file among the inputs, and its own number in that file.
pub type TextId = (usize, usize);

/// What the start of a text shows.
#[derive(Debug)]
pub struct Text {
    pub id: TextId,
    pub path: String,
    /// The path of the innermost archive that it is in, or else empty.
    pub archive: String,
    pub is_found: bool,
    pub is_audit_log: bool,
    /// The ids of the etcd clusters that it mentions, if it is the log of a control plane's etcd.
    pub etcd_clusters: BTreeSet<u64>,
    /// A hash of its start, up to the end of its first line with a time. Two texts without times can be equal and still be two logs.
    pub signature: Option<u64>,
}

/// The texts of `files`, in order. Whatever cannot be read is left for the reading to report.
pub fn take(files: &[LogFile]) -> Vec<Text> {
    let mut texts = Vec::new();
    for (index, file) in files.iter().enumerate() {
        visit(file, index, &mut |id, content, log, archive| {
            texts.push(Text::read(id, content, log, archive));
            texts.len() < MAX_FILES
        });
    }
    texts
}

/// Is given a text's id, content, description and archive. It returns whether to go on.
type Take<'a> = &'a mut dyn FnMut(TextId, &mut dyn Read, &Log, &str) -> bool;

/// Calls `take` for each text in the file with this number. A pipe is left unread.
pub fn visit(file: &LogFile, index: usize, take: Take) {
    struct Numbered<'a> {
        next: TextId,
        take: Take<'a>,
        goes_on: bool,
    }
    impl Visitor for Numbered<'_> {
        fn text(&mut self, content: &mut dyn Read, log: &Log, archive: &str) -> io::Result<()> {
            self.goes_on = (self.take)(self.next, content, log, archive);
            self.next.1 += 1;
            Ok(())
        }

        fn goes_on(&mut self) -> bool {
            self.goes_on && !stop::is_asked()
        }
    }
    if file.is_regular()
        && !stop::is_asked()
        && let Ok(opened) = file.open()
    {
        let log = file.describe(&opened);
        let mut visitor = Numbered { next: (index, 0), take, goes_on: true };
        let _ = unpack::visit_file(&opened, unpack::is_zip(&opened), &log, &mut visitor);
    }
}

impl Text {
    fn read(id: TextId, content: &mut dyn Read, log: &Log, archive: &str) -> Self {
        let place = Place::of(&log.path);
        let is_etcd = place.component == "etcd" && !place.is_workload;
        let content = Peeked::new(content, if is_etcd { BLOCK } else { START }, |_| false);
        let start = content.head();
        let first_line = start.split(|byte| *byte == b'\n').find(|line| !line.trim_ascii().is_empty());
        Self {
            id,
            path: log.path.clone(),
            archive: archive.into(),
            is_found: log.is_found,
            is_audit_log: first_line.is_some_and(|line| memmem::find(line, br#""auditID""#).is_some()),
            etcd_clusters: if is_etcd { etcd_clusters(start) } else { BTreeSet::new() },
            signature: signature(&start[..start.len().min(START)]),
        }
    }
}

fn signature(start: &[u8]) -> Option<u64> {
    // An audit event's times can lie far behind its id.
    static TIME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u)(?:\d\d:\d\d:\d\d|\d{13}|"auditID")[^\r\n]*"#).expect("it is valid"));
    TIME.find(start).map(|line| xxhash_rust::xxh3::xxh3_64(&start[..line.end()]))
}

/// A member that has the wrong id logs that of its peers too, and so stays with them.
fn etcd_clusters(text: &[u8]) -> BTreeSet<u64> {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)(?:cluster-id\\?":\\?"|\b(?:in|to) cluster |mismatch \(got )([0-9a-f]{10,16})\b"#)
            .expect("it is valid")
    });
    let mut ids = BTreeSet::new();
    for found in ID.captures_iter(text) {
        ids.extend(u64::from_str_radix(&String::from_utf8_lossy(&found[1]), 16).ok());
        if ids.len() == MAX_ETCD_IDS {
            break;
        }
    }
    ids
}
