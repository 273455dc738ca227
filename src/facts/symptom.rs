//! What one entry adds to the analysis of incidents.

use super::culprit::culprit;
use super::names::{called_address, is_from_etcd, member_ids, peer_id, says, value};
use super::process::{API_SERVER, ExitKind, Lifecycle, lifecycle, process, program};
use super::request::{RequestFact, Source, client, ends_request, request};
use crate::event::{Cause, Event, Kind, LogFormat, Severity};
use crate::signal::STALL_MS;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// The kinds of symptom.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Sign {
    /// The process started or ended.
    Life(Lifecycle),
    /// Direct evidence of the symptom's cause.
    Signal,
    /// The target refused a connection, so its host is up and the process is not.
    Refused,
    /// The target's host could not be reached.
    Unreachable,
    /// A connection to an etcd peer ended.
    Disconnected,
    /// A call to the API server timed out.
    NoAnswer,
    /// etcd told its client that it has no leader.
    ToldNoLeader,
    /// An etcd member lost its leader, who is the symptom's peer.
    LostLeader,
    /// An etcd member gave up leading, because it did not hear from a majority.
    SteppedDown,
    /// An etcd member has no leader.
    NoLeader,
    /// An etcd member learned who leads.
    HasLeader,
    /// An etcd member saw another leader take over from the symptom's peer, or took over itself.
    NewLeader,
    /// etcd's leader handed over on purpose.
    Transfer,
    /// A request was slow, but did not stall.
    Slow(Source),
    /// A request stalled.
    Stalled(Source),
    /// A list was slow. The subject is the client, and the peer is the resource.
    SlowList(Source),
    /// A request failed.
    Failed(Source),
    /// Any other failure of the process's own.
    #[default]
    Error,
}

/// What a failed call went to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Target {
    /// The API server.
    ApiServer,
    /// etcd, from a client.
    Etcd,
    /// An etcd member, from another.
    Peer,
}

/// What a failure did to the request that met it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Outcome {
    /// The entry does not say.
    #[default]
    Unknown,
    /// It went on at once, without a webhook.
    FailedOpen,
    /// It went on without a webhook, after waiting for it until the timeout.
    TimedOutOpen,
    /// It failed.
    Failed,
    /// It failed, after waiting until a timeout.
    TimedOut,
}

/// One observation. Entries with equal symptoms are counted together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Symptom<'a> {
    /// What was observed.
    pub sign: Sign,
    /// The cause that the entry shows by itself.
    pub cause: Option<Cause>,
    /// The culprit that it names. For a start, it is the program that announced itself.
    pub subject: Cow<'a, str>,
    /// What was being called.
    pub target: Option<Target>,
    /// The other end: a member's id, or an address.
    pub peer: &'a str,
    /// The id of the etcd member that observed it.
    pub member: &'a str,
    /// What became of the request.
    pub outcome: Outcome,
    /// Tells different messages apart.
    pub fingerprint: u64,
}

/// Gives `take` each symptom that the event shows. Most events show none.
#[inline]
pub fn symptoms<'a>(event: &Event<'a>, take: &mut impl FnMut(Symptom<'a>)) {
    if event.continued || event.echo || !ends_request(event) {
        return;
    }
    let request = request(event);
    if let Some(request) = request.filter(|request| request.has_failed || request.is_slow()) {
        of_request(event, request, take);
    }
    if let Some(point) = lifecycle(event) {
        take(of_life(event, point));
        if let Some(call) = of_call(event).filter(|_| matches!(point, Lifecycle::Exit(_))) {
            take(call);
        }
    } else if event.error_class.is_empty() && event.signal.is_none() && event.format != LogFormat::Etcd {
        // An ordinary entry.
    } else if let Some(symptom) = of_member(event).or_else(|| of_call(event)).or_else(|| of_signal(event)) {
        take(symptom);
    } else if request.is_none() && is_own_failure(event) {
        take(Symptom { fingerprint: event.fingerprint.unwrap_or(0), ..Symptom::default() });
    }
}

fn of_life<'a>(event: &Event<'a>, point: Lifecycle) -> Symptom<'a> {
    let sign = Sign::Life(point);
    match point {
        Lifecycle::Start => Symptom { sign, subject: program(event).into(), ..Symptom::default() },
        Lifecycle::Ready | Lifecycle::Stop => Symptom { sign, ..Symptom::default() },
        // Up to 1.19 the API server panics when it cannot reach etcd.
        Lifecycle::Exit(ExitKind::Crash) if event.message.starts_with("panic: context deadline exceeded") => {
            Symptom { sign, outcome: Outcome::TimedOut, ..Symptom::default() }
        }
        Lifecycle::Exit(_) => {
            let unexplained = Symptom { fingerprint: event.fingerprint.unwrap_or(0), ..Symptom::default() };
            Symptom { sign, ..of_signal(event).unwrap_or(unexplained) }
        }
    }
}

fn of_request<'a>(event: &Event<'a>, request: RequestFact, take: &mut impl FnMut(Symptom<'a>)) {
    let (source, cause) = (request.source, event.signal);
    let names_culprit = |cause: &Cause| !matches!(cause, Cause::Credentials | Cause::Throttled);
    let named = || cause.filter(names_culprit).map(|cause| culprit(event, cause)).unwrap_or_default();
    // The `timeout.go` line of the same request follows this one.
    let is_repeat = source == Source::Anonymous && event.error_class == "timeout" && event.dependency.is_empty();
    if request.has_failed && !is_repeat {
        let fingerprint = event.fingerprint.filter(|_| cause.is_none()).unwrap_or(0);
        take(Symptom { sign: Sign::Failed(source), cause, subject: named(), fingerprint, ..Symptom::default() });
    }
    if request.is_slow() {
        let sign = if request.latency_ms >= Some(STALL_MS) { Sign::Stalled(source) } else { Sign::Slow(source) };
        // Some versions say which mutating webhook was called, but not where the time went.
        let is_unexplained = cause.is_none() && !request.has_failed && event.trace.is_none();
        let subject = if is_unexplained { value(event, "mutating_webhook").into() } else { named() };
        take(Symptom { sign, cause, subject, ..Symptom::default() });
    }
    if request.is_slow() && matches!(event.request.verb, "list" | "watch") && !client(event).is_empty() {
        let subject = client(event).into();
        take(Symptom { sign: Sign::SlowList(source), subject, peer: event.request.resource, ..Symptom::default() });
    }
}

/// What an etcd member says of its leader and its peers.
fn of_member<'a>(event: &Event<'a>) -> Option<Symptom<'a>> {
    if !is_from_etcd(event) || event.latency_ms.is_some() {
        return None;
    }
    let has = |phrase: &str| event.message.contains(phrase);
    let id_after =
        |phrase: &str| event.message.split_once(phrase).map(|(_, rest)| member_ids(rest).next().unwrap_or(""));
    let (sign, peer) = if let Some(leader) = id_after(" lost leader ") {
        (Sign::LostLeader, leader)
    } else if let Some(leader) = id_after(" changed leader from ") {
        (Sign::NewLeader, leader)
    } else if let Some(leader) = id_after(" elected leader ") {
        (Sign::HasLeader, leader)
    } else if has(" became leader at term ") {
        (if event.signal == Some(Cause::EtcdElection) { Sign::NewLeader } else { Sign::HasLeader }, "")
    } else if has("stepped down to follower since quorum") {
        (Sign::SteppedDown, "")
    } else if has("is starting a new election")
        || has(" no leader at term ")
        || has("failed to publish")
        || has("publish error")
    {
        (Sign::NoLeader, "")
    } else if has("leadership transfer") || has("to transfer leadership") || has("received MsgTimeoutNow") {
        (Sign::Transfer, "")
    } else if event.signal == Some(Cause::EtcdNetwork) && !says(event, "no leader")
        || has("became inactive") && event.error_class != "canceled"
    {
        // A stream also times out in a member that has itself been frozen, so that shows no more than its end.
        let is_call = event.error_class == "timeout" && !says(event, "read tcp") && !says(event, "write tcp");
        let sign = failed_connection(event).unwrap_or(if is_call { Sign::Unreachable } else { Sign::Disconnected });
        return Some(Symptom {
            sign,
            target: Some(Target::Peer),
            peer: peer_of(event),
            member: event.member,
            ..Symptom::default()
        });
    } else {
        return None;
    };
    Some(Symptom { sign, peer, member: event.member, ..Symptom::default() })
}

fn peer_of<'a>(event: &Event<'a>) -> &'a str {
    [peer_id(event), called_address(event), event.client].into_iter().find(|name| !name.is_empty()).unwrap_or_default()
}

fn failed_connection(event: &Event) -> Option<Sign> {
    let is_dial = || says(event, "dial tcp") || says(event, "TLS handshake timeout");
    match event.error_class {
        _ if says(event, "connection refused") => Some(Sign::Refused),
        _ if says(event, "no route to host") || says(event, "network is unreachable") => Some(Sign::Unreachable),
        "connection_refused" => Some(Sign::Refused),
        "timeout" | "dns" if is_dial() => Some(Sign::Unreachable),
        _ => None,
    }
}

/// A call to the API server or to etcd that got no answer.
fn of_call<'a>(event: &Event<'a>) -> Option<Symptom<'a>> {
    let is_about_call = matches!(
        event.signal,
        None | Some(Cause::ApiserverDown | Cause::EtcdUnavailable | Cause::EtcdNetwork | Cause::EtcdSlow)
    );
    let target = target(event).filter(|_| is_about_call && !is_from_etcd(event) && event.error_class != "canceled")?;
    let sign = match (failed_connection(event), target) {
        (Some(sign), _) => sign,
        (None, Target::Etcd) if event.signal.is_some() && says(event, "no leader") => Sign::ToldNoLeader,
        (None, Target::ApiServer) if event.error_class == "timeout" => Sign::NoAnswer,
        (None, Target::ApiServer) if event.signal == Some(Cause::ApiserverDown) => Sign::Unreachable,
        (None, _) => return None,
    };
    Some(Symptom { sign, target: Some(target), peer: called_address(event), ..Symptom::default() })
}

fn target(event: &Event) -> Option<Target> {
    match event.dependency {
        _ if event.error_class.is_empty() => None,
        _ if is_from_etcd(event) && (event.message.contains("peer") || !peer_id(event).is_empty()) => {
            Some(Target::Peer)
        }
        "apiserver" => Some(Target::ApiServer),
        "etcd" => Some(Target::Etcd),
        "" if is_storage_dial(event) => Some(Target::Etcd),
        _ => None,
    }
}

/// Over TCP the API server speaks gRPC only to etcd, on whatever port, and to a collector of traces or a proxy.
fn is_storage_dial(event: &Event) -> bool {
    event.message.contains("addrConn.createTransport failed")
        && says(event, "dial tcp")
        && matches!(process(event).component, "" | API_SERVER)
        && ![":4317", ":8090", ":8131"].iter().any(|port| called_address(event).ends_with(port))
}

fn of_signal<'a>(event: &Event<'a>) -> Option<Symptom<'a>> {
    let cause = event.signal?;
    let has_timed_out = event.error_class == "timeout";
    // The dispatcher repeats the error without the policy, but only after it has failed open.
    let fail_open = event.fail_open.or((event.file == "dispatcher.go").then_some(true));
    let outcome = match (cause, fail_open) {
        (Cause::WebhookFailing, Some(true)) if has_timed_out => Outcome::TimedOutOpen,
        (Cause::WebhookFailing | Cause::WebhookSlow, Some(true)) => Outcome::FailedOpen,
        (Cause::WebhookFailing, _) if has_timed_out => Outcome::TimedOut,
        (Cause::WebhookFailing, _) => Outcome::Failed,
        (Cause::EtcdSlow, _) if says(event, "etcdserver: request timed out") => Outcome::TimedOut,
        _ => Outcome::Unknown,
    };
    let peer = match cause {
        // The other end refused this process's own certificate.
        Cause::Certificate if says(event, "remote error: tls") => "",
        Cause::Certificate | Cause::ClockSkew => peer_of(event),
        Cause::EtcdData if is_from_etcd(event) => peer_id(event),
        _ => "",
    };
    Some(Symptom {
        sign: Sign::Signal,
        cause: Some(cause),
        subject: culprit(event, cause),
        target: target(event),
        peer,
        member: "",
        outcome,
        fingerprint: event.fingerprint.unwrap_or(0),
    })
}

/// Whether a failure is the process's own, and not a workload's or the API at work.
fn is_own_failure(event: &Event) -> bool {
    let is_everyday = matches!(
        event.error_class,
        "" | "not_found"
            | "already_exists"
            | "conflict"
            | "stale_version"
            | "canceled"
            | "connection_closed"
            | "handler_timeout"
            | "admission_denied"
            | "forbidden"
            | "unsupported"
            | "throttled"
    );
    let is_of_workload = matches!(
        event.error_class,
        "crash_loop" | "image_pull" | "unschedulable" | "volume" | "container_failed" | "command_failed"
    );
    let is_of_object = !event.request.name.is_empty() && event.dependency.is_empty() && event.url.is_empty();
    let is_serious = match event.severity {
        Some(Severity::Warning) => event.error_class != "other",
        severity => severity >= Some(Severity::Error),
    };
    let is_of_service =
        matches!(event.format, LogFormat::Systemd | LogFormat::Talos) && !process(event).component.is_empty();
    let is_of_client = event.message.starts_with("http: TLS handshake error") || event.dependency == "kubelet";
    event.kind == Kind::Log
        && is_serious
        && (is_of_service || !(is_everyday || is_of_workload || is_of_object || is_of_client))
}
