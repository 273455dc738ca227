//! Removes secrets from text and from records, before anything is parsed from them. `docs/secrets.md` lists the kinds.
//!
//! `search` finds the few places where a secret may start. The `rules` decide about each, and mark what is to go.
//! Redacting twice changes nothing more, valid JSON stays valid, and a klog header is never changed. The time is
//! linear in the input, and nothing recurses.

mod bytes;
mod edits;
mod end;
mod entry;
mod line;
mod names;
mod pass;
mod record;
mod rules;
mod scope;
mod search;

pub use entry::line;
pub(crate) use entry::{Carry, Cut, WITHHELD, alone, text};
pub(crate) use record::keys;
pub(crate) use search::Search;
