//! Finds the logs that are among the inputs twice, as in a folder that holds a tarball of itself.
//!
//! A text is a copy if another is equal to it or starts with all of it, as a log that has grown since does.

use super::bytes::{BLOCK, read_more};
use super::inventory::{self, Text, TextId};
use super::place::Place;
use super::walk::LogFile;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use xxhash_rust::xxh3::Xxh3;

/// More texts than this with the same start are not compared, since each is compared with each.
const MAX_ALIKE: usize = 64;

/// For each text, lengths from its start and the hashes of that much.
type Digests = BTreeMap<TextId, BTreeMap<u64, u128>>;

/// Each copy, and the text that is read in its place.
pub fn find(texts: &[Text], files: &[LogFile]) -> BTreeMap<TextId, TextId> {
    let mut by_signature: BTreeMap<u64, Vec<&Text>> = BTreeMap::new();
    for text in texts {
        if let Some(signature) = text.signature {
            by_signature.entry(signature).or_default().push(text);
        }
    }
    let mut pairs = Vec::new();
    for alike in by_signature.values().filter(|alike| alike.len() <= MAX_ALIKE) {
        for copy in alike.iter().filter(|copy| copy.is_found) {
            pairs.extend(alike.iter().filter(|other| may_be_copies(copy, other)).map(|other| (*copy, *other)));
        }
    }

    let candidates = pairs.iter().flat_map(|(copy, other)| [copy.id, other.id]);
    let wholes = digests(candidates.map(|id| (id, BTreeSet::from([u64::MAX]))).collect(), files);
    let whole = |text: &Text| wholes.get(&text.id)?.first_key_value().map(|(length, hash)| (*length, *hash));
    // The longest is read. Of equal ones it is a file that was named, then one outside archives, then a pod's own.
    let rank = |text: &Text| {
        let length = whole(text).map(|(length, _)| length);
        (length, !text.is_found, text.archive.is_empty(), !Place::of(&text.path).is_link_name, Reverse(text.id))
    };
    pairs.retain(|(copy, other)| rank(copy) < rank(other));
    pairs.sort_by_cached_key(|(_, other)| rank(other));

    let mut wanted: BTreeMap<TextId, BTreeSet<u64>> = BTreeMap::new();
    for (copy, other) in &pairs {
        if let Some((length, _)) = whole(copy).filter(|digest| Some(*digest) != whole(other)) {
            wanted.entry(other.id).or_default().insert(length);
        }
    }
    let starts = digests(wanted, files);
    let is_copy = |(copy, other): &&(&Text, &Text)| {
        whole(copy).is_some_and(|(length, hash)| {
            [&wholes, &starts].iter().any(|known| known.get(&other.id).and_then(|of| of.get(&length)) == Some(&hash))
        })
    };
    // A later pair replaces an earlier one, so each copy ends up with the best of its originals.
    pairs.iter().filter(is_copy).map(|(copy, other)| (copy.id, other.id)).collect()
}

/// Copies come from archiving, from compressing, and from collecting the kubelet's links as files. Two audit logs with
/// the same events are copies whatever they are called.
fn may_be_copies(a: &Text, b: &Text) -> bool {
    let is_compressed = |text: &Text| text.path.ends_with(".gz") || text.path.ends_with(".zst");
    let places = [Place::of(&a.path), Place::of(&b.path)];
    let are_stored_apart = a.archive != b.archive
        || is_compressed(a) != is_compressed(b)
        || places[0].is_link_name != places[1].is_link_name;
    let may_be_one_node = places[0].node == places[1].node || places.iter().any(|place| place.node.is_empty());
    let folders = [a, b].map(|text| text.path.rsplit_once('/').map(|(folder, _)| folder));
    (are_stored_apart || a.is_audit_log && a.id != b.id && folders[0] == folders[1]) && may_be_one_node
}

/// Hashes the start of each text at these lengths, or all of it where it is shorter. A text that fails is left out.
fn digests(wanted: BTreeMap<TextId, BTreeSet<u64>>, files: &[LogFile]) -> Digests {
    let mut digests = Digests::new();
    for index in wanted.keys().map(|(file, _)| *file).collect::<BTreeSet<_>>() {
        inventory::visit(&files[index], index, &mut |id, content, _, _| {
            digests
                .extend(wanted.get(&id).and_then(|lengths| hash_starts(content, lengths)).map(|hashes| (id, hashes)));
            true
        });
    }
    digests
}

fn hash_starts(content: &mut dyn Read, lengths: &BTreeSet<u64>) -> Option<BTreeMap<u64, u128>> {
    let mut hashes = BTreeMap::new();
    let mut hasher = Xxh3::new();
    let mut buffer = vec![0; BLOCK];
    let mut done = 0;
    for length in lengths {
        let mut part = content.take(length - done);
        while let more @ 1.. = read_more(&mut part, &mut buffer).ok()? {
            hasher.update(&buffer[..more]);
            done += more as u64;
        }
        hashes.insert(done, hasher.digest128());
    }
    Some(hashes)
}
