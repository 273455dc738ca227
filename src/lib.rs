//! Merges and enriches Kubernetes control-plane logs.
//!
//! A [`Pipeline`] takes lines, and gives a typed [`Event`] for each entry to a [`Sink`]:
//!
//! ```
//! use klog_filter::{Config, Event, Line, Pipeline, Source};
//!
//! let line = b"E0511 05:40:11.276594       1 status.go:71] etcdserver: request timed out";
//! let mut failures = Vec::new();
//! let mut sink = |event: &Event| failures.push(format!("{} in {}", event.error_class, event.dependency));
//!
//! let mut pipeline = Pipeline::new(Config::from_pairs([("node", "cp-1")])?);
//! pipeline.batch(Source::default(), 0, &mut sink).push(Line::new(line, 1778478011));
//! pipeline.drain(0, &mut sink);
//!
//! assert_eq!(failures, ["timeout in etcd"]);
//! # Ok::<(), klog_filter::ConfigError>(())
//! ```
//!
//! An [`Engine`] is a pipeline for chunks of Fluent Bit log events, which the filter and the C API use:
//!
//! ```
//! use klog_filter::{Config, Engine, Outcome, Source};
//! use serde_json::{Value, json};
//!
//! let line = "E0511 05:40:11.276594       1 status.go:71] etcdserver: request timed out";
//! let chunk = rmp_serde::to_vec(&json!([[1778478011, {}], {"log": line}]))?;
//!
//! let mut engine = Engine::new(Config::from_pairs([("keep_original", "off")])?);
//! let mut out = Vec::new();
//! let outcome = engine.process(Source { input: 0, tag: b"kube.apiserver" }, &chunk, 0, &mut out);
//!
//! assert_eq!(outcome, Outcome::Rewritten);
//! let event: Value = rmp_serde::from_slice(&out)?;
//! assert_eq!(event[1]["klog"]["error_class"], "timeout");
//! assert_eq!(event[1]["klog"]["dependency"], "etcd");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![deny(unsafe_code)]

mod classify;
mod component;
mod config;
mod engine;
mod enrich;
mod envelope;
pub mod event;
pub mod facts;
mod fault;
#[cfg(feature = "ffi")]
#[allow(unsafe_code)]
mod ffi;
mod format;
pub mod incident;
mod line;
mod merge;
#[doc(hidden)]
pub mod msgpack;
mod parse;
#[doc(hidden)]
pub mod probes;
mod record;
pub mod redact;
mod restore;
mod scan;
pub mod signal;
mod stage;
mod stats;
mod table;
mod text;
#[cfg(feature = "vrl")]
pub mod vrl;

pub use classify::{DEPENDENCIES, ERROR_CLASSES, RULES, Rule, UserRule};
pub use component::component_in;
pub use config::{Config, ConfigError, OPTIONS, OptionInfo};
pub use engine::{Batch, Pipeline};
pub use envelope::export;
pub use event::Event;
pub use line::{Frame, HostRecord, Line, Origin, Record, Sink, Source, Wrapper};
pub use record::{Engine, Host, Outcome};
pub use restore::RestoreError;
pub use stats::{Histogram, Stats};
