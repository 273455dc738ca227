//! The lines that have no header of klog's or etcd's, and yet say why a process ended or could not start.
//!
//! Any program can write such a line. So it is an entry only if its writer is known to be a part of the control plane,
//! or if its own words show that.

mod kernel;
mod logrus;
mod plain;
mod systemd;
mod talos;

pub use plain::sounds_like_error;

use super::etcd;
use super::row::Read;
use crate::event::LogFormat;

/// In the order that they are tried.
pub const READERS: [(LogFormat, Read); 6] = [
    (LogFormat::Logrus, logrus::read),
    (LogFormat::Systemd, systemd::read),
    (LogFormat::Kernel, kernel::read),
    (LogFormat::Talos, talos::read),
    (LogFormat::Etcd, etcd::read_headerless),
    (LogFormat::Plain, plain::read),
];

/// The format whose mark starts `line`. No entry of another logger has a later line that starts so.
#[inline]
pub fn marked_format(line: &[u8]) -> Option<LogFormat> {
    Some(match () {
        () if plain::is_marked(line) => LogFormat::Plain,
        () if logrus::is_marked(line) => LogFormat::Logrus,
        () if kernel::is_marked(line) => LogFormat::Kernel,
        () if talos::is_marked(line) => LogFormat::Talos,
        () if systemd::is_marked(line) => LogFormat::Systemd,
        () => return None,
    })
}
