//! The log formats. Each is one file that reads an entry's text into an event.
//!
//! klog's text and Go's crashes span lines, so the merger knows how they start and end. A format that has an entry
//! a line is a row of the table in `formats.rs`, and nothing else knows of it.

mod audit;
mod crash;
mod entry;
mod etcd;
mod formats;
mod headerless;
mod klog;
mod klog_json;
mod row;

pub use entry::{History, Log, read};
pub use formats::Formats;
