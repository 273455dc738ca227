//! The table of causes: how much evidence each takes, what it can follow from, and what it explains.
//!
//! `docs/causes.md` gives the reason for each threshold.

use super::findings::Impact;
use super::logs::MAX_PAUSE_MS;
use crate::event::Cause;
use Effect::*;

/// How long after its cause an effect can show. A request waits 7 s for etcd, and a leader 10 s for its lease.
pub const AFTERMATH_MS: i64 = 12_000;

/// What the logs can show. Several of these can have one cause. Each is decided after those that can explain it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    DiskFull,
    Exhausted,
    BadConfig,
    /// The kubelet cannot read the manifest of a static pod.
    BadManifest,
    EtcdData,
    Certificate,
    Encryption,
    AuthProvider,
    StartFailed,
    /// The kubelet cannot create a container of the control plane.
    PodNotStarted,
    Crash,
    ClockSkew,
    EtcdDisk,
    EtcdSpace,
    Datastore,
    QuorumLost,
    /// An etcd member ended without a word.
    MemberDown,
    /// Its peers or its API server could not reach a member.
    MemberUnreachable,
    /// A member had no leader, and nothing more is known.
    NoLeader,
    /// An API server could not use etcd, and no log shows how many members were affected.
    EtcdUnreachable,
    Election,
    /// The API server ended without a word.
    ApiServerDown,
    ApiServerUnreachable,
    ClientLoad,
    WebhookFailing,
    WebhookSlow,
    ConversionWebhook,
    AggregatedApi,
    EtcdSlow,
    Throttled,
    Forbidden,
    Credentials,
    RuntimeDown,
    PlegUnhealthy,
    /// A process gave up starting because a call failed.
    StartGaveUp,
    /// A running process gave up because a call failed.
    GaveUp,
    /// systemd saw a process end, and its own last words are missing.
    Ended,
    Restart,
    CrashLoop,
    LeaseLost,
    /// Calls to the API server timed out.
    NoAnswer,
    /// Requests stalled or failed.
    Requests,
    /// A process kept logging an error.
    Errors,
}

/// What a finding looks like when something else has caused it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing else causes it.
    Origin,
    /// A start that fails for a reason that no rule knows better.
    Start,
    Panic,
    Quorum,
    MemberEnd,
    Member,
    Leadership,
    Storage,
    ApiServer,
    Load,
    Extension,
    /// The wait for a webhook.
    Wait,
    Exit,
    Stop,
    Lease,
    Noise,
}

impl Effect {
    /// Whether only something on the same node can cause it.
    pub fn is_local(self) -> bool {
        matches!(self, Start | Panic | MemberEnd | Member | ApiServer | Exit | Stop)
    }
}

/// What follows when an etcd member cannot serve.
pub const OF_ETCD: &[Effect] = &[Quorum, Member, Leadership, Storage, ApiServer, Load, Exit, Stop, Lease, Noise];
/// What follows when storage stalls.
const OF_STORAGE: &[Effect] = &[Storage, Load, Exit, Lease, Noise];
/// What follows when an API server cannot serve.
pub const OF_API_SERVER: &[Effect] = &[Storage, ApiServer, Load, Exit, Lease, Noise];
/// What follows in the very process that cannot do its work.
const OF_OWN: &[Effect] = &[Exit, Stop, Lease, Noise];

/// Which pieces of evidence can be one incident.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GroupBy {
    Time,
    Culprit,
    Component,
    Place,
}

#[derive(Debug)]
pub struct Rule {
    pub cause: Cause,
    pub is: Effect,
    /// What it explains anywhere, if that begins while it lasts.
    pub explains: &'static [Effect],
    /// What it explains in the processes that logged it.
    pub explains_own: &'static [Effect],
    /// How long before its own first evidence an effect can show.
    pub lead_ms: i64,
    /// It takes this many entries over this long, or one entry that took `min_latency_ms`.
    pub min_entries: u64,
    pub min_span_ms: i64,
    pub min_latency_ms: u64,
    /// It is one incident across pauses this long.
    pub pause_ms: i64,
    pub group_by: GroupBy,
    /// It happens as a matter of course while a process comes up.
    pub is_normal_at_start: bool,
    /// A cluster can live with it, so it is chronic if it goes on all through the log.
    pub is_tolerated: bool,
    /// The least impact that it has.
    pub impact: Impact,
}

/// Something that happens, and is soon over.
const EVENT: Rule = Rule {
    cause: Cause::Unknown,
    is: Origin,
    explains: &[],
    explains_own: &[],
    lead_ms: 10_000,
    min_entries: 1,
    min_span_ms: 0,
    min_latency_ms: u64::MAX,
    pause_ms: 25_000,
    group_by: GroupBy::Time,
    is_normal_at_start: true,
    is_tolerated: false,
    impact: Impact::Degraded,
};
/// Something that stays broken until it is mended, and shows whenever it is tried.
const FAULT: Rule = Rule { explains_own: OF_OWN, pause_ms: MAX_PAUSE_MS, is_normal_at_start: false, ..EVENT };
/// The end of a process.
const END: Rule = Rule { group_by: GroupBy::Component, explains_own: &[Noise], ..FAULT };
/// Something outside the control plane that fails some requests.
const STATE: Rule = Rule {
    explains: &[Noise],
    explains_own: &[],
    lead_ms: 2000,
    min_entries: 3,
    group_by: GroupBy::Culprit,
    is_normal_at_start: true,
    is_tolerated: true,
    ..FAULT
};
/// What the machine has run out of makes a process fail in any way.
const MACHINE: Rule = Rule { explains_own: &[Start, Panic, MemberEnd, Exit, Stop, Lease, Noise], ..FAULT };
/// The kubelet cannot run a static pod. It says so only when the old container has ended, which can take half a minute.
const POD: Rule = Rule { explains_own: &[], lead_ms: 35_000, group_by: GroupBy::Culprit, ..FAULT };

macro_rules! rules {
    ($($finding:ident => $base:ident { $($field:ident: $value:expr),* })*) => {
        impl Finding {
            pub fn rule(self) -> &'static Rule {
                match self {
                    $(Self::$finding => &Rule { $($field: $value,)* ..$base },)*
                }
            }
        }

        #[cfg(test)]
        const ALL: &[Finding] = &[$(Finding::$finding),*];
    };
}

rules! {
    DiskFull => MACHINE { cause: Cause::DiskFull }
    Exhausted => MACHINE { cause: Cause::Exhausted }
    BadConfig => END { cause: Cause::BadConfig, explains_own: OF_OWN }
    BadManifest => POD { cause: Cause::BadConfig, impact: Impact::None }
    EtcdData => MACHINE { cause: Cause::EtcdData, explains: &[Lease, Noise] }
    Certificate => FAULT {
        cause: Cause::Certificate,
        min_entries: 3,
        explains_own: &[Start, Storage, ApiServer, Exit, Stop, Lease, Noise]
    }
    Encryption => FAULT { cause: Cause::Encryption, explains: &[Noise], explains_own: &[Start, Storage, Exit, Lease], min_entries: 2 }
    AuthProvider => STATE { cause: Cause::AuthProvider, explains_own: &[Exit], min_entries: 2, group_by: GroupBy::Time }
    StartFailed => END { cause: Cause::StartFailed, is: Start, explains_own: OF_OWN }
    PodNotStarted => POD { cause: Cause::StartFailed, is: Start, min_entries: 2 }
    Crash => END { cause: Cause::Crash, is: Panic }
    ClockSkew => STATE { cause: Cause::ClockSkew, explains: &[], min_entries: 1, group_by: GroupBy::Time, is_normal_at_start: false }

    EtcdDisk => EVENT { cause: Cause::EtcdDisk, explains: OF_ETCD, pause_ms: 120_000, is_normal_at_start: false }
    EtcdSpace => FAULT { cause: Cause::EtcdSpace, explains: OF_STORAGE, explains_own: &[], lead_ms: 2000, impact: Impact::Outage }
    Datastore => EVENT { cause: Cause::Datastore, explains: OF_ETCD, min_entries: 2, min_latency_ms: 3000, pause_ms: 120_000 }
    QuorumLost => EVENT {
        cause: Cause::EtcdUnavailable,
        is: Quorum,
        explains: &[MemberEnd, Member, Leadership, Storage, ApiServer, Load, Extension, Exit, Stop, Lease, Noise],
        lead_ms: 25_000,
        impact: Impact::Outage
    }
    MemberDown => EVENT { cause: Cause::EtcdNetwork, is: MemberEnd, group_by: GroupBy::Place, pause_ms: 120_000 }
    MemberUnreachable => EVENT {
        cause: Cause::EtcdNetwork,
        is: Member,
        explains: OF_ETCD,
        // A follower's first word of a peer that is gone comes from its prober.
        lead_ms: 20_000,
        group_by: GroupBy::Place,
        pause_ms: 120_000
    }
    NoLeader => EVENT { cause: Cause::EtcdNetwork, is: Leadership, explains: OF_ETCD, group_by: GroupBy::Place }
    EtcdUnreachable => EVENT { cause: Cause::EtcdUnavailable, is: Storage, explains: OF_ETCD, min_entries: 2, pause_ms: 120_000 }
    Election => EVENT {
        cause: Cause::EtcdElection,
        is: Leadership,
        explains: &[Storage, Load, Exit, Lease, Noise],
        impact: Impact::None
    }

    ApiServerDown => EVENT { cause: Cause::ApiserverDown, is: MemberEnd, group_by: GroupBy::Place, pause_ms: 120_000 }
    ApiServerUnreachable => EVENT {
        cause: Cause::ApiserverDown,
        is: ApiServer,
        explains: OF_API_SERVER,
        min_entries: 2,
        pause_ms: 120_000
    }
    ClientLoad => EVENT { cause: Cause::ClientLoad, is: Load, explains: OF_STORAGE, lead_ms: 2000, group_by: GroupBy::Culprit, pause_ms: 120_000 }
    WebhookFailing => STATE { cause: Cause::WebhookFailing, explains_own: &[Lease], impact: Impact::None }
    WebhookSlow => STATE { cause: Cause::WebhookSlow, is: Wait, min_entries: 2, min_latency_ms: 5000 }
    ConversionWebhook => STATE { cause: Cause::ConversionWebhook, min_entries: 2 }
    AggregatedApi => STATE { cause: Cause::AggregatedApi, is: Extension, min_entries: 2 }
    EtcdSlow => EVENT { cause: Cause::EtcdSlow, is: Storage, explains: OF_STORAGE, min_entries: 5, min_latency_ms: 3000 }
    Throttled => STATE { cause: Cause::Throttled, is: Load, explains_own: &[Lease], min_entries: 5, group_by: GroupBy::Time, pause_ms: 120_000 }
    Forbidden => STATE { cause: Cause::Forbidden, explains: &[], explains_own: &[Exit, Lease, Noise], min_span_ms: 10_000 }
    Credentials => STATE {
        cause: Cause::Credentials,
        explains: &[],
        explains_own: &[Exit, Lease],
        min_entries: 10,
        group_by: GroupBy::Time,
        pause_ms: 120_000
    }
    RuntimeDown => FAULT { cause: Cause::RuntimeDown, min_entries: 3, group_by: GroupBy::Place, is_normal_at_start: true }
    PlegUnhealthy => FAULT { cause: Cause::PlegUnhealthy, group_by: GroupBy::Place, is_normal_at_start: true }

    StartGaveUp => END { cause: Cause::StartFailed, is: Exit }
    GaveUp => END { cause: Cause::Crash, is: Exit }
    Ended => END { is: Exit }
    Restart => END { cause: Cause::Restart, is: Stop, group_by: GroupBy::Time, pause_ms: 120_000, impact: Impact::None }
    CrashLoop => POD { cause: Cause::CrashLoop, is: Exit }
    LeaseLost => EVENT { is: Lease, explains: &[Lease, Noise], lead_ms: 25_000 }
    NoAnswer => EVENT { is: Lease, explains: &[Noise], min_entries: 3, min_span_ms: 5000 }
    Requests => EVENT { is: Noise, explains: &[Noise], min_entries: 5 }
    Errors => STATE { is: Noise, explains: &[], min_entries: 5, min_span_ms: 10_000, group_by: GroupBy::Component, pause_ms: 60_000, impact: Impact::None }
}

impl Finding {
    /// Whether it is the kubelet's word on a static pod, which is its culprit.
    pub fn is_of_pod(self) -> bool {
        matches!(self, Self::BadManifest | Self::PodNotStarted | Self::CrashLoop)
    }

    /// What an entry with this signal shows. `None` if it takes more than that entry to tell.
    pub fn of_signal(cause: Cause) -> Option<Self> {
        Some(match cause {
            Cause::DiskFull => Self::DiskFull,
            Cause::Exhausted => Self::Exhausted,
            Cause::BadConfig => Self::BadConfig,
            Cause::StartFailed => Self::StartFailed,
            Cause::EtcdData => Self::EtcdData,
            Cause::Certificate => Self::Certificate,
            Cause::Encryption => Self::Encryption,
            Cause::AuthProvider => Self::AuthProvider,
            Cause::Crash => Self::Crash,
            Cause::ClockSkew => Self::ClockSkew,
            Cause::EtcdDisk => Self::EtcdDisk,
            Cause::EtcdSpace => Self::EtcdSpace,
            Cause::Datastore => Self::Datastore,
            Cause::EtcdUnavailable | Cause::EtcdNetwork => Self::EtcdUnreachable,
            Cause::EtcdElection => Self::Election,
            Cause::ApiserverDown => Self::ApiServerUnreachable,
            Cause::WebhookFailing => Self::WebhookFailing,
            Cause::WebhookSlow => Self::WebhookSlow,
            Cause::ConversionWebhook => Self::ConversionWebhook,
            Cause::AggregatedApi => Self::AggregatedApi,
            Cause::EtcdSlow => Self::EtcdSlow,
            Cause::Throttled => Self::Throttled,
            Cause::Forbidden => Self::Forbidden,
            Cause::Credentials => Self::Credentials,
            Cause::RuntimeDown => Self::RuntimeDown,
            Cause::PlegUnhealthy => Self::PlegUnhealthy,
            Cause::CrashLoop => Self::CrashLoop,
            Cause::ClientLoad | Cause::Restart | Cause::Unknown => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_cause_has_a_rule_and_a_row_in_the_manual() {
        let manual = include_str!("../../docs/causes.md");
        for cause in Cause::ALL {
            assert!(ALL.iter().any(|finding| finding.rule().cause == *cause), "{cause:?}");
            assert!(manual.contains(&format!("| `{}` |", cause.name())), "{cause:?}");
        }
        assert!(ALL.is_sorted());
    }
}
