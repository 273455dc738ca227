//! From events to incidents: what broke, where, and what followed from it.
//!
//! [`Evidence`] takes events one at a time, in any order, and keeps bounded counts by log time. [`analyze`] is a pure
//! function from those to [`Findings`]. Nothing here reads a file or a clock, so the command and the filter share it.
//! Clusters never mix. `docs/causes.md` describes the causes.
//!
//! ```
//! use klog_filter::incident::{Evidence, analyze};
//! use klog_filter::{Config, Event, Line, Pipeline, Source};
//!
//! let line = b"E0511 05:40:11.276594       1 status.go:71] etcdserver: mvcc: database space exceeded";
//! let mut evidence = Evidence::default();
//! let mut sink = |event: &Event| evidence.add(event);
//!
//! let mut pipeline = Pipeline::new(Config::default());
//! pipeline.batch(Source::default(), 0, &mut sink).push(Line::new(line, 1778478011));
//! pipeline.drain(0, &mut sink);
//!
//! let incident = &analyze(&evidence).incidents[0];
//! assert_eq!((incident.cause.name(), incident.impact.name()), ("etcd_space", "outage"));
//! ```
//!
//! | Step | File |
//! |---|---|
//! | Counts by time, and which address is which node | `evidence`, `series`, `timeline`, `logs`, `topology` |
//! | Each process's lives and downtimes, and the noise of its starts | `lives`, `startup` |
//! | Pieces of evidence, each of one finding | `pieces`, `etcd`, `traffic` |
//! | What is chronic, and what explains what | `rules`, `chronic`, `chain` |
//! | Nodes, impact and words | `describe`, `locate`, `harm`, `quotes`, `sentence`, `advice` |

mod advice;
mod chain;
mod chronic;
mod describe;
mod episode;
mod etcd;
mod evidence;
mod findings;
mod harm;
mod lives;
mod locate;
mod logs;
mod pieces;
mod quotes;
mod rules;
mod sentence;
mod series;
mod startup;
mod timeline;
mod topology;
mod traffic;

pub use crate::facts::Millis;
pub use evidence::{Evidence, log_of};
pub use findings::{Chronic, End, Excerpt, Exit, Findings, Impact, Incident, Life};
pub use logs::{MAX_PAUSE_MS, group_by_time};

/// An incident with no evidence for this long is over, unless more comes within [`MAX_PAUSE_MS`].
pub const QUIET_MS: i64 = logs::GAP_MS + rules::AFTERMATH_MS;

/// The incidents, chronic failures and lives that the evidence shows.
pub fn analyze(evidence: &Evidence) -> Findings {
    let mut findings = Findings::default();
    for logs in &logs::Logs::of(evidence) {
        let mut runs = pieces::runs(logs);
        let mut lives = lives::lives(logs);
        let downtimes = lives::downtimes(logs, &mut lives, &mut runs);
        let starts = startup::Starts::new(logs, &lives);
        runs.retain(|run| !starts.is_noise(run));
        let chain = chain::Chain::new(logs, pieces::of(logs, runs, &downtimes));
        describe::add_failures(logs, chain, &mut findings);
        describe::add_lives(logs, &lives, &mut findings);
    }
    findings
}
