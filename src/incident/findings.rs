//! What the analysis gives. It serializes with the keys of the report's JSON.

use crate::event::Cause;
use crate::facts::Millis;
use serde::{Serialize, Serializer};

/// All that the evidence shows. Each list is in the order of clusters, and then of time.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Findings {
    /// What broke.
    pub incidents: Vec<Incident>,
    /// What fails all through the logs.
    pub chronic: Vec<Chronic>,
    /// Each end of a process, and each start after one.
    pub exits: Vec<Exit>,
    /// When each process ran.
    pub lives: Vec<Life>,
}

/// How much harm the logs show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Impact {
    /// Planned work, or a failure that no request or process suffered from.
    None,
    /// Some requests were slow or failed, or one of several replicas was down.
    Degraded,
    /// The cluster could not serve requests, or could not write.
    Outage,
}

impl Impact {
    /// Its name in the JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Degraded => "degraded",
            Self::Outage => "outage",
        }
    }
}

/// A line of a log, and where it is.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Excerpt {
    /// When it was logged.
    pub time: Millis,
    /// The file, if it was read from one.
    pub file: String,
    /// The program that wrote it.
    pub component: String,
    /// The node that wrote it.
    pub node: String,
    /// The entry, written from its fields.
    pub text: String,
}

/// One cause, with all that followed from it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Incident {
    /// The cluster, if it has a name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    /// When its first evidence began.
    pub from: Millis,
    /// When its last evidence was logged.
    pub to: Millis,
    /// Where the chain of failures starts.
    #[serde(serialize_with = "name")]
    pub cause: Cause,
    /// The webhook, user, flag or file at fault, if the logs name one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub culprit: String,
    /// Where the cause is, sorted. Empty if that is unknown, or on no node.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<String>,
    /// How much harm the logs show.
    pub impact: Impact,
    /// What happened, in a few sentences.
    pub summary: String,
    /// The log's own decisive words.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// What to check or do next.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub advice: String,
    /// Which log or flag would say more.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub hint: String,
    /// At least this many requests were slow because of it.
    pub slow_requests: u64,
    /// At least this many failed because of it.
    pub failed_requests: u64,
    /// The components that ended because of it.
    pub exited: Vec<String>,
    /// Those of them that started again.
    pub restarted: Vec<String>,
    /// The other causes whose signs followed from it.
    pub effects: Vec<&'static str>,
    /// The line that `reason` is from, then others of the cause, then those of its effects.
    pub evidence: Vec<Excerpt>,
    /// For a webhook that made requests wait: a controller's call that failed because of it.
    #[serde(skip)]
    pub consequence: String,
}

impl Incident {
    /// A key by which a worse incident is greater.
    pub fn severity(&self) -> impl Ord + use<> {
        let is_alarm = self.cause != Cause::Restart;
        (
            self.impact,
            is_alarm,
            !self.exited.is_empty(),
            self.failed_requests,
            self.slow_requests,
            self.to.0 - self.from.0,
        )
    }
}

/// A failure that goes on all through its log.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Chronic {
    /// The cluster, if it has a name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    /// Its first entry.
    pub from: Millis,
    /// Its last entry.
    pub to: Millis,
    /// What fails.
    #[serde(serialize_with = "name")]
    pub cause: Cause,
    /// The webhook, API or user at fault, if the logs name one.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub culprit: String,
    /// Where the cause is, sorted.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub nodes: Vec<String>,
    /// How much harm the logs show.
    pub impact: Impact,
    /// What happens, and how often.
    pub summary: String,
    /// The log's own decisive words.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// What to check or do next.
    pub advice: String,
    /// The entries of its commonest message.
    pub entries: u64,
    /// Their rate.
    pub per_minute: f64,
    /// Some of its lines.
    pub evidence: Vec<Excerpt>,
}

/// The end of a process, or its start after one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Exit {
    /// The cluster, if it has a name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    /// `crash`, `killed`, `lost_lease`, `fatal`, `start_failed` or `restart`.
    pub kind: &'static str,
    /// The line that shows it.
    #[serde(flatten)]
    pub line: Excerpt,
}

/// One run of a process, as far as its log shows it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Life {
    /// The cluster, if it has a name.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub cluster: String,
    /// The node, if it is known.
    pub node: String,
    /// The program, if it is known.
    pub component: String,
    /// Its start, or else the first entry of its log.
    pub from: Millis,
    /// Its end, or else the last entry of its log. For an end that it did not log, this is when others first failed to
    /// reach it, or else when it started again.
    pub to: Millis,
    /// Its start is in the logs.
    pub started: bool,
    /// When it began to serve.
    pub ready: Option<Millis>,
    /// How it ended.
    pub end: End,
    /// The logs that it wrote, as [`log_of`](super::log_of) names them. The name is empty for entries that have both a
    /// node and a component.
    #[serde(skip)]
    pub logs: Vec<String>,
}

/// How a run of a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum End {
    /// The logs show no end.
    Running,
    /// It was asked to stop.
    Stopped,
    /// It panicked, or dumped its stacks on a signal.
    Crash,
    /// The kernel or systemd killed it.
    Killed,
    /// It lost its lease.
    LostLease,
    /// It exited with an error.
    Fatal,
    /// It exited with an error before it had begun to serve.
    StartFailed,
    /// It started again, and had logged no end.
    Unknown,
}

fn name<S: Serializer>(cause: &Cause, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(cause.name())
}
