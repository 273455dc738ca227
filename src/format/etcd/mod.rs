//! etcd's own log, in the three ways that it is written, and its client's lines in other programs' logs.
//!
//! ```text
//! {"level":"warn","ts":"2026-05-11T05:40:09.272Z","caller":"wal/wal.go:805","msg":"slow fdatasync","took":"1.2s"}
//! 2026-05-11T05:40:09.272Z⇥warn⇥wal/wal.go:805⇥slow fdatasync⇥{"took": "1.2s"}           zap's console, from 3.6
//! 2026-05-11 05:40:09.272000 W | wal: sync duration of 1.2s, expected less than 1s       capnslog, up to 3.4
//! ```

mod capnslog;
mod journal;
mod message;
mod operation;
mod packages;
mod zap;

pub use capnslog::FORMAT as CAPNSLOG;
pub use journal::{read as read_headerless, sounds_like_etcd};
pub use zap::{CONSOLE, JSON};
