//! What an incident says happened. It states only what its evidence shows.

use super::episode::Episode;
use super::findings::End;
use super::harm::Harm;
use super::lives::Downtime;
use super::locate::{first_leader, has_stayed_down, keeps_restarting};
use super::logs::{Logs, Run};
use super::rules::{Finding, GroupBy};
use super::topology::Place;
use crate::facts::{Outcome, Sign, Target};
use std::collections::{BTreeMap, BTreeSet};

const MAX_LISTED: usize = 5;

/// `a`, `a and b`, or `a, b and c`.
pub fn list(items: &[&str]) -> String {
    match items {
        _ if items.len() > MAX_LISTED + 1 => {
            format!("{} and {} more", items[..MAX_LISTED].join(", "), items.len() - MAX_LISTED)
        }
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => items.concat(),
    }
}

fn on(nodes: &[&str]) -> String {
    if nodes.is_empty() { String::new() } else { format!(" on {}", list(nodes)) }
}

fn or<'a>(name: &'a str, unnamed: &'a str) -> &'a str {
    if name.is_empty() { unnamed } else { name }
}

fn seconds(ms: u64) -> String {
    format!("{:.1} s", ms as f64 / 1000.0)
}

fn count(number: u64, one: &str, many: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { many })
}

/// The programs that logged an episode's own evidence.
fn programs<'a>(logs: &Logs<'a>, episode: &Episode<'a>, is_wanted: impl Fn(&Run) -> bool) -> String {
    let names: BTreeSet<_> = episode
        .runs
        .iter()
        .filter(|run| is_wanted(run))
        .map(|run| logs.process(run).component)
        .filter(|name| !name.is_empty())
        .collect();
    or(&list(&Vec::from_iter(names)), "A process").into()
}

/// The name that most of its entries give.
pub fn commonest_subject<'a>(episode: &Episode<'a>) -> &'a str {
    let mut counts = BTreeMap::<&str, u64>::new();
    for run in episode.runs.iter().filter(|run| !run.key().subject.is_empty()) {
        *counts.entry(&run.key().subject).or_default() += run.cell.count;
    }
    counts.into_iter().rev().max_by_key(|(_, count)| *count).map_or("", |(name, _)| name)
}

/// The address or the id that its failed calls went to.
pub fn called<'a>(episode: &Episode<'a>) -> &'a str {
    let peers = episode.runs.iter().filter(|run| run.key().target.is_some() || run.key().sign == Sign::Signal);
    peers.map(|run| run.key().peer.as_str()).find(|peer| !peer.is_empty()).unwrap_or_default()
}

/// The first sentence, without its full stop.
pub fn headline(logs: &Logs, episode: &Episode, nodes: &[&str], culprit: &str) -> String {
    let (on, who) = (on(nodes), programs(logs, episode, |_| true));
    let named = if culprit.is_empty() { String::new() } else { format!(" ({culprit})") };
    let at = if !on.is_empty() || called(episode).is_empty() { on.clone() } else { format!(" at {}", called(episode)) };
    let webhook = if culprit.is_empty() { "a webhook".into() } else { format!("the webhook {culprit}") };
    let longest = if episode.max_ms() == 0 { String::new() } else { format!(" (up to {})", seconds(episode.max_ms())) };
    let has_exited = !episode.downtimes.is_empty();
    match episode.finding {
        Finding::DiskFull if is_eviction(episode) => {
            format!("A disk{on} was nearly full, so the kubelet began to evict pods")
        }
        Finding::Exhausted if is_eviction(episode) => {
            format!("The kubelet{on} began to evict pods, because its node ran low on memory or process ids")
        }
        Finding::DiskFull => format!("A disk{on} was full{named}"),
        Finding::Exhausted if has_end(episode, End::Killed) => format!("{who}{on} was killed for lack of memory"),
        Finding::Exhausted => format!("{who}{on} {}", shortage(episode)),
        Finding::BadConfig if has_exited => format!("{who}{on} could not start: it refused its configuration{named}"),
        Finding::BadConfig => format!("{who}{on} refused its configuration{named}"),
        Finding::BadManifest => format!("The kubelet{on} could not read the manifest of a static pod{named}"),
        Finding::PodNotStarted => format!("The kubelet{on} could not start the pod {culprit}"),
        Finding::StartFailed | Finding::StartGaveUp => format!("{who}{on} could not start"),
        Finding::EtcdData => format!("etcd's data{on} is damaged, lost, or not this cluster's"),
        Finding::Certificate => certificate(logs, episode, &on),
        Finding::Encryption => format!("The API server{on} could not encrypt or decrypt stored objects{named}"),
        Finding::AuthProvider => format!("The API server{on} could not use its identity provider or authorizer{named}"),
        Finding::Crash if has_end(episode, End::Crash) => format!("{who}{on} crashed"),
        Finding::Crash if !has_exited => format!("{who}{on} panicked"),
        Finding::Crash | Finding::GaveUp => format!("{who}{on} exited with a fatal error"),
        Finding::ClockSkew if culprit.is_empty() => "The clocks of etcd's members differed".into(),
        Finding::ClockSkew => format!("The clock of the etcd member {culprit} differed from its peer's"),
        Finding::EtcdDisk if nodes.len() > 1 => {
            format!("etcd's disks{on} were slow (fdatasync up to {})", seconds(episode.max_ms()))
        }
        Finding::EtcdDisk if episode.max_ms() == 0 => format!("etcd's disk{on} was slow"),
        Finding::EtcdDisk => format!("etcd's disk{on} was slow (fdatasync up to {})", seconds(episode.max_ms())),
        Finding::EtcdSpace => "etcd's quota was used up, so it refused writes".into(),
        Finding::Datastore => format!("The datastore was slow or failing{longest}"),
        Finding::QuorumLost if !logs.has_etcd() => format!("etcd{on} could not be reached, or had no leader"),
        Finding::QuorumLost if nodes.len() > 1 => format!("etcd lost its quorum: the members{on} were down"),
        Finding::QuorumLost => "etcd lost its quorum".into(),
        Finding::MemberDown if nodes.is_empty() => "An etcd member was down, and had logged no reason".into(),
        Finding::MemberDown => format!("The etcd member{on} was down, and had logged no reason"),
        Finding::MemberUnreachable | Finding::NoLeader => member(episode, &on),
        Finding::EtcdUnreachable if has_exited => format!("etcd{on} was down, and had logged no reason"),
        Finding::EtcdUnreachable if episode.has_sign(Sign::Refused) || episode.has_sign(Sign::Unreachable) => {
            format!("etcd{at} could not be reached")
        }
        Finding::EtcdUnreachable => "The etcd member that the API server uses had no leader, or could not serve".into(),
        Finding::Election => election(episode, nodes),
        Finding::ApiServerDown => {
            format!("{}{on} was down, and had logged no reason", or(episode.component, "The API server"))
        }
        Finding::ApiServerUnreachable if episode.has_sign(Sign::Refused) => {
            format!("The API server{at} refused connections")
        }
        Finding::ApiServerUnreachable if episode.has_sign(Sign::NoAnswer) => {
            format!("The API server{at} did not answer, and logged nothing")
        }
        Finding::ApiServerUnreachable => format!("The API server{at} could not be reached"),
        Finding::ClientLoad => {
            let resource = episode.runs.first().map_or("", |run| &run.key().peer);
            format!(
                "{culprit} overloaded the API server ({} slow lists of {resource}, up to {})",
                episode.entries(),
                seconds(episode.max_ms())
            )
        }
        Finding::WebhookFailing if episode.has_outcome(&[Outcome::Failed, Outcome::TimedOut]) => {
            format!("Calls to {webhook} failed (failing closed)")
        }
        Finding::WebhookFailing if episode.has_outcome(&[Outcome::TimedOutOpen]) => {
            format!("Calls to {webhook} timed out (failing open, after the wait)")
        }
        Finding::WebhookFailing => format!("Calls to {webhook} failed (failing open)"),
        Finding::WebhookSlow if episode.is_inferred => {
            format!("Requests through {webhook} were slow, and others were not{longest}")
        }
        Finding::WebhookSlow => format!("Calls to {webhook} were slow{longest}"),
        Finding::ConversionWebhook => format!("The conversion webhook for {} failed", or(culprit, "a custom resource")),
        Finding::AggregatedApi => format!("{} was down", or(culprit, "An extension API server")),
        Finding::EtcdSlow => format!("Storage stalled{longest}"),
        Finding::Throttled if culprit.is_empty() => "The API server throttled requests".into(),
        Finding::Throttled => format!("The API server throttled requests, mostly those of {culprit}"),
        Finding::Forbidden => format!("RBAC kept refusing {}", or(culprit, "a controller")),
        Finding::Credentials => match commonest_subject(episode) {
            "" => "Requests failed to authenticate".into(),
            client => format!("Requests failed to authenticate (mostly from {client})"),
        },
        Finding::RuntimeDown => format!("The kubelet{on} could not use its container runtime"),
        Finding::PlegUnhealthy => {
            format!("The kubelet{on} could not list its containers in time (PLEG is not healthy)")
        }
        Finding::CrashLoop => {
            format!("The pod {}{on} was in a crash loop", or(culprit, "of a control-plane component"))
        }
        Finding::Ended if has_end(episode, End::Killed) => {
            format!("{}{on} was killed", or(episode.component, "A process"))
        }
        Finding::Ended => format!("{}{on} exited with an error", or(episode.component, "A process")),
        Finding::Restart => restart(logs, episode),
        Finding::LeaseLost => fates(logs, episode.downtimes.iter().copied()).trim().trim_end_matches('.').into(),
        Finding::NoAnswer => format!(
            "Calls to the API server{} timed out",
            self::on(&episode.places().filter_map(Place::node).collect::<Vec<_>>())
        ),
        Finding::Requests => "Requests stalled or failed".into(),
        Finding::Errors => format!("{who}{on} kept failing"),
    }
}

fn has_end(episode: &Episode, end: End) -> bool {
    episode.downtimes.iter().flat_map(|downtime| &downtime.ends).any(|life| life.end == end)
}

/// Whether the only evidence of a shortage is that the kubelet evicts pods.
pub fn is_eviction(episode: &Episode) -> bool {
    episode.runs.iter().all(|run| run.quote().is_some_and(|quote| quote.text.contains("must evict pod(s)")))
}

fn shortage(episode: &Episode) -> &'static str {
    let says = |phrase: &str| episode.runs.iter().filter_map(Run::quote).any(|quote| quote.words().contains(phrase));
    match () {
        () if says("inotify") => "ran out of inotify watches or instances",
        () if says("too many open files") => "ran out of file descriptors",
        () if says("file descriptors") => "was running out of file descriptors",
        () if says("thread") || says("fork") => "ran out of threads or processes",
        () if says("memory") || says("OOM") => "ran short of memory",
        () => "reached a limit of the system",
    }
}

fn certificate(logs: &Logs, episode: &Episode, on: &str) -> String {
    let has = |target| episode.runs.iter().any(|run| run.key().target == Some(target));
    let has_expired = episode.runs.iter().filter_map(Run::quote).any(|quote| quote.words().contains("expired"));
    let state = if has_expired { "has expired or is not yet valid" } else { "was not accepted" };
    let links =
        [(Target::Peer, "between etcd's members"), (Target::Etcd, "to etcd"), (Target::ApiServer, "to the API server")];
    let links: Vec<_> = links.into_iter().filter(|(target, _)| has(*target)).map(|(_, link)| link).collect();
    match links.as_slice() {
        [] => format!(
            "A certificate{on} {state}, as {} logged",
            programs(logs, episode, |_| true).replace("A process", "a process")
        ),
        links => format!("A certificate{on} {state}, so connections {} failed", list(links)),
    }
}

fn member(episode: &Episode, on: &str) -> String {
    let is_own = |run: &&Run| run.track.observer == episode.place;
    let has_no_leader =
        episode.runs.iter().any(|run| run.key().target.is_none() || run.key().sign == Sign::ToldNoLeader);
    let misses_peers = episode.runs.iter().filter(is_own).any(|run| run.key().target == Some(Target::Peer));
    let is_missed = episode.runs.iter().any(|run| !is_own(&run) && run.key().target == Some(Target::Peer));
    let member = match episode.place {
        Place::Member(name) if !has_no_leader => format!("The etcd member {name}"),
        _ if on.is_empty() => "An etcd member".into(),
        _ => format!("The etcd member{on}"),
    };
    match () {
        () if episode.has_sign(Sign::Refused) => format!("{member} refused connections"),
        () if has_no_leader && is_missed => format!("{member} was cut off from its peers"),
        () if has_no_leader && misses_peers => format!("{member} had no leader, and could not reach its peers"),
        () if has_no_leader => format!("{member} had no leader"),
        () => format!("{member} could not be reached"),
    }
}

fn election(episode: &Episode, nodes: &[&str]) -> String {
    let first = first_leader(episode);
    let is_other =
        |run: &Run| run.key().sign == Sign::HasLeader && first.is_some_and(|first| first.differs(run.track.peer));
    let has_changed =
        episode.runs.iter().any(|run| matches!(run.key().sign, Sign::NewLeader | Sign::Signal) || is_other(run));
    match (has_changed, nodes) {
        (true, [node]) => format!("etcd changed its leader, which had been on {node}"),
        (true, _) => "etcd changed its leader".into(),
        (false, _) => format!("An etcd member lost contact with its leader{}", on(nodes)),
    }
}

/// The programs with the nodes of these downtimes, such as `etcd on cp-1 and cp-2`.
fn processes<'a>(logs: &Logs, downtimes: impl Iterator<Item = &'a Downtime<'a>>) -> String {
    let mut nodes = BTreeMap::<&str, BTreeSet<&str>>::new();
    for process in downtimes.map(|downtime| &logs.processes[downtime.process]) {
        nodes.entry(or(process.component, "A process")).or_default().extend(process.place.node());
    }
    let mut programs = BTreeMap::<Vec<&str>, Vec<&str>>::new();
    nodes.into_iter().for_each(|(component, nodes)| programs.entry(Vec::from_iter(nodes)).or_default().push(component));
    programs.iter().map(|(nodes, components)| list(components) + &on(nodes)).collect::<Vec<_>>().join(", and ")
}

fn restart(logs: &Logs, episode: &Episode) -> String {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for downtime in &episode.downtimes {
        let was_asked = downtime.ends[0].end == End::Stopped;
        let fate = match (was_asked, downtime.has_restarted()) {
            (true, true) if has_stayed_down(downtime) => "stopped on request, and stayed down for minutes",
            (true, true) => "stopped on request and started again",
            (true, false) => "stopped on request, and the logs show no new start",
            (false, _) => "started again, with no reason in the log",
        };
        groups.entry((!was_asked, fate)).or_default().push(*downtime);
    }
    let sentence =
        |((_, fate), own): ((bool, &str), Vec<&Downtime>)| format!("{} {fate}", processes(logs, own.into_iter()));
    let mut sentences: Vec<_> = groups.into_iter().map(sentence).collect();
    sentences.extend(keeps_restarting(episode).then(|| "This kept happening".into()));
    sentences.join(". ")
}

/// What became of the processes that ended, as sentences that each start with a space.
fn fates<'a>(logs: &Logs, downtimes: impl Iterator<Item = &'a Downtime<'a>>) -> String {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for downtime in downtimes {
        let fate = match downtime.ends.iter().find(|life| life.has_exited()).unwrap_or(&downtime.ends[0]).end {
            End::LostLease => "lost the lease and ",
            End::StartFailed => "could not start",
            End::Stopped => "stopped on request and ",
            _ => "",
        };
        let after = match (fate, downtime.has_restarted()) {
            ("could not start", _) => "",
            (_, true) => "restarted",
            (_, false) => "exited",
        };
        groups.entry((fate, after)).or_default().push(downtime);
    }
    let sentence = |((fate, after), own): ((&str, &str), Vec<&Downtime>)| {
        format!(" {} {fate}{after}.", processes(logs, own.into_iter()))
    };
    groups.into_iter().map(sentence).collect()
}

/// The sentences after the headline, each starting with a space: what it led to, and whom it harmed.
pub fn aftermath(logs: &Logs, root: &Episode, harm: Harm) -> String {
    let mut text = String::new();
    let exits = root.downtimes.iter().flat_map(|own| &own.ends).filter(|life| life.has_exited());
    let exits: u64 = exits.map(|life| life.last_words.map_or(1, |run| run.cell.count)).sum();
    let says_end =
        root.rule().group_by == GroupBy::Component || root.finding == Finding::LeaseLost || has_end(root, End::Killed);
    match exits {
        0 => {}
        1 if says_end => {}
        _ if says_end => text += &format!(" This happened {exits} times."),
        1 => text += &format!(" {} exited.", programs(logs, root, |run| matches!(run.key().sign, Sign::Life(_)))),
        _ => {
            text += &format!(
                " {} exited {exits} times.",
                programs(logs, root, |run| matches!(run.key().sign, Sign::Life(_)))
            )
        }
    }
    if logs.has_etcd() && root.effects.iter().any(|effect| effect.finding == Finding::QuorumLost) {
        text += " etcd lost its quorum.";
    }
    match (harm.slow, harm.failed) {
        (0, 0) => {}
        (0, failed) => text += &format!(" {} failed.", count(failed, "request", "requests")),
        (slow, 0) => text += &format!(" {} slow.", count(slow, "request was", "requests were")),
        (slow, failed) => {
            text += &format!(" {} slow and {failed} failed.", count(slow, "request was", "requests were"))
        }
    }
    // The members of a lost quorum are in its headline.
    let is_told = |effect: &Episode| root.finding == Finding::QuorumLost && effect.finding == Finding::MemberDown;
    text + &fates(
        logs,
        root.effects.iter().filter(|effect| !is_told(effect)).flat_map(|effect| effect.downtimes.iter().copied()),
    )
}
