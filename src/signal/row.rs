//! A row of the table of signals, and the macros that rows and their examples are written with.

use crate::event::{Cause, Event};

/// One kind of evidence.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Signal {
    /// Its name.
    pub id: &'static str,
    /// What it is evidence of.
    pub cause: Cause,
    /// If there are any, the message or the error must have one. They match whole words, in either case, but not
    /// inside a quoted name or a path, which a client can choose.
    pub phrases: &'static [&'static str],
    pub(super) test: fn(&Event) -> bool,
    /// Entries that this row decides. They are model-labelled, and a test runs them through the whole pipeline.
    pub matches: &'static [&'static str],
    /// Near misses, which are no evidence of its cause.
    pub misses: &'static [&'static str],
}

/// Defines a topic's `ROWS`. A row is `id => cause;`, its phrases if it has any, its test, and its examples.
macro_rules! signals {
    ($($id:literal => $cause:ident; $(phrases [$($phrase:literal),+ $(,)?])? when $test:expr;
        matches $matches:tt misses $misses:tt)*) => {
        pub(super) const ROWS: &[super::row::Signal] = &[$(super::row::Signal {
            id: $id,
            cause: crate::event::Cause::$cause,
            phrases: &[$($($phrase),+)?],
            test: $test,
            matches: &$matches,
            misses: &$misses,
        }),*];
    };
}

/// A line of etcd's log.
macro_rules! etcd {
    ($level:literal, $caller:literal, $message:literal $(, $rest:literal)*) => {
        concat!(r#"{"level":""#, $level, r#"","ts":"2026-05-11T05:40:09.272000Z","caller":""#, $caller, r#"","msg":""#,
            $message, '"', $(",", $rest,)* "}")
    };
}

/// A klog entry.
macro_rules! klog {
    ($severity:literal, $source:literal, $($text:literal),+) => {
        concat!($severity, "0511 05:40:09.272000       1 ", $source, "] ", $($text),+)
    };
}

/// The entry with which a Kubernetes program gives up.
macro_rules! command_failed {
    ($($error:literal),+) => {
        klog!("E", "run.go:72", r#""command failed" err=""#, $($error),+, "\"")
    };
}

/// A line of a unit in the journal.
macro_rules! journal {
    ($unit:literal, $($text:literal),+) => {
        concat!("May 11 05:40:09 cp-1 ", $unit, "[700]: ", $($text),+)
    };
}

/// A logrus line in the journal.
macro_rules! logrus {
    ($unit:literal, $level:literal, $($text:literal),+) => {
        journal!($unit, r#"time="2026-05-11T05:40:09Z" level="#, $level, r#" msg=""#, $($text),+, "\"")
    };
}

/// A Go crash with the first frame of its stack.
macro_rules! crash {
    ($message:literal, $function:literal) => {
        concat!($message, "\n\ngoroutine 87 [running]:\n", $function, "(0xc4200a4f00)")
    };
}

/// An audit event of a request that took three seconds.
macro_rules! audit {
    ($user:literal, $verb:literal, $url:literal, $object:literal, $status:literal $(, $annotations:literal)?) => {
        concat!(r#"{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"Metadata","auditID":"1","#,
            r#""stage":"ResponseComplete","requestURI":""#, $url, r#"","verb":""#, $verb, r#"","user":{"username":""#, $user,
            r#""},"objectRef":"#, $object, r#","responseStatus":"#, $status,
            r#","requestReceivedTimestamp":"2026-05-11T05:40:06.272000Z","stageTimestamp":"2026-05-11T05:40:09.272000Z""#,
            $(r#","annotations":"#, $annotations,)? "}")
    };
    ($status:literal $(, $annotations:literal)?) => {
        audit!("dana", "get", "/api/v1/nodes/a", r#"{"resource":"nodes","name":"a"}"#, $status $(, $annotations)?)
    };
}
