//! Turns roots, chronic failures and lives into what the analysis gives.

use super::chain::Chain;
use super::episode::Episode;
use super::findings::{Chronic, End, Exit, Findings, Impact, Incident, Life};
use super::harm::{self, Harm};
use super::logs::{Logs, Run};
use super::rules::{Finding, GroupBy};
use super::topology::Place;
use super::{advice, chronic, lives, locate, quotes, sentence};
use crate::event::Cause;
use crate::facts::{Lifecycle, Millis, Sign};
use std::collections::{BTreeMap, BTreeSet};

/// This many minor incidents of one cause, all through a log, are one chronic failure.
const MIN_RECURRENCES: usize = 24;
/// An incident is minor if no process ended, and no more requests failed than this.
const MAX_MINOR_FAILURES: u64 = 2;

pub fn add_failures<'a>(logs: &'a Logs<'a>, chain: Chain<'a>, findings: &mut Findings) {
    let Chain { roots, mut chronic, stray_errors, .. } = chain;
    let harms = harm::of(logs, &roots);
    let mut reported = Vec::new();
    let mut minor = BTreeMap::<_, Vec<_>>::new();
    // A leader that hands over explains the election, and is no incident itself.
    let is_handover = |root: &Episode| root.finding == Finding::Restart && root.downtimes.is_empty();
    for (root, harm) in roots.into_iter().zip(harms).filter(|(root, _)| !is_handover(root)) {
        let has_no_exit = root.with_effects().all(|episode| episode.downtimes.is_empty());
        if has_no_exit && harm.failed <= MAX_MINOR_FAILURES && locate::impact(logs, &root, harm) < Impact::Outage {
            let owner = if root.rule().group_by == GroupBy::Culprit { root.culprit } else { "" };
            minor.entry((root.finding, owner)).or_default().push((root, harm));
        } else {
            reported.push((root, harm));
        }
    }
    for mut alike in minor.into_values() {
        let runs: Vec<_> = alike.iter().flat_map(|(root, _)| root.runs.iter().copied()).collect();
        let fills = |log| chronic::fills(alike.iter().map(|(root, _)| root.span), log);
        if alike.len() >= MIN_RECURRENCES && chronic::log_of(logs, &runs).is_some_and(fills) {
            // One that is far worse than the rest is still an incident.
            let mut sizes: Vec<_> = alike.iter().map(|(root, harm)| root.entries() + harm.slow).collect();
            let usual = *sizes.select_nth_unstable(alike.len() / 2).1;
            reported.extend(alike.extract_if(.., |(root, harm)| root.entries() + harm.slow >= 8 * usual.max(2)));
            chronic.extend(alike.into_iter().map(|(root, _)| root).reduce(Episode::joined));
        } else {
            reported.extend(alike);
        }
    }
    reported.retain(|(root, harm)| root.is_selected() || harm.is_selected);
    reported.sort_by_key(|(root, _)| (root.span.from, root.finding));
    findings.incidents.extend(reported.iter().map(|(root, harm)| incident(logs, root, *harm, &stray_errors)));
    findings
        .chronic
        .extend(chronic.iter().filter(|whole| whole.is_selected()).map(|whole| chronic_failure(logs, whole)));
}

fn culprit<'a>(logs: &Logs<'a>, episode: &Episode<'a>, nodes: &[&'a str]) -> &'a str {
    match episode.finding {
        Finding::EtcdDisk => {
            let slowest = episode.runs.iter().max_by_key(|run| run.cell.max_ms).map(|run| run.track.observer);
            match slowest {
                Some(Place::Node(name)) => name,
                Some(Place::Member(id)) if logs.topology.members().contains(&Place::Member(id)) => id,
                _ => "",
            }
        }
        Finding::Exhausted if sentence::is_eviction(episode) => "",
        Finding::Exhausted => episode.component,
        Finding::ClockSkew => nodes.first().copied().unwrap_or_else(|| sentence::called(episode)),
        Finding::Certificate if episode.culprit.is_empty() && nodes.is_empty() => sentence::called(episode),
        Finding::Throttled => sentence::commonest_subject(episode),
        Finding::Credentials => "",
        _ => episode.culprit,
    }
}

fn incident<'a>(logs: &Logs<'a>, root: &Episode<'a>, harm: Harm, stray_errors: &[Episode<'a>]) -> Incident {
    let cause = root.rule().cause;
    let nodes = locate::nodes(logs, root);
    let culprit = culprit(logs, root, &nodes);
    let impact = locate::impact(logs, root, harm);
    let lines = quotes::runs(logs, root, stray_errors);
    // The end of a server that is the cause is no effect of it.
    let own = root
        .downtimes
        .iter()
        .filter(|own| own.ends.iter().any(lives::Life::has_exited) || root.finding == Finding::Restart);
    let ended: Vec<_> = own
        .chain(
            root.effects
                .iter()
                .filter(|effect| effect.finding != Finding::MemberDown)
                .flat_map(|effect| &effect.downtimes),
        )
        .collect();
    let components = |must_restart: bool| {
        let names = ended
            .iter()
            .filter(|own| own.has_restarted() || !must_restart)
            .map(|own| logs.processes[own.process].component);
        names.filter(|name| !name.is_empty()).collect::<BTreeSet<_>>().into_iter().map(String::from).collect()
    };
    let is_worth_naming = |effect: &&Episode| match effect.finding {
        // These are only how one member's absence, or the quorum's, looks from elsewhere.
        Finding::Restart
        | Finding::EtcdUnreachable
        | Finding::MemberDown
        | Finding::MemberUnreachable
        | Finding::NoLeader => false,
        Finding::Election => effect.has_sign(Sign::NewLeader),
        _ => effect.is_enough(),
    };
    let effects: BTreeSet<_> = root.effects.iter().filter(is_worth_naming).map(|effect| effect.rule().cause).collect();
    let is_decisive = |run: &&Run| run.key().sign != Sign::Life(Lifecycle::Start);
    Incident {
        cluster: logs.cluster.into(),
        from: Millis(root.span.from),
        to: Millis(root.span.to),
        cause,
        culprit: culprit.into(),
        impact,
        summary: format!(
            "{}.{}",
            sentence::headline(logs, root, &nodes, culprit),
            sentence::aftermath(logs, root, harm)
        ),
        reason: lines.first().filter(is_decisive).map(|run| quotes::reason(run, cause)).unwrap_or_default(),
        advice: advice::advice(root, &nodes, culprit, impact),
        hint: advice::hint(logs, root),
        nodes: nodes.into_iter().map(String::from).collect(),
        slow_requests: harm.slow,
        failed_requests: harm.failed,
        exited: components(false),
        restarted: components(true),
        effects: effects.into_iter().filter(|own| ![cause, Cause::Unknown].contains(own)).map(Cause::name).collect(),
        evidence: lines.iter().filter_map(|run| quotes::excerpt(logs, run)).collect(),
        consequence: quotes::consequence(root),
    }
}

fn chronic_failure<'a>(logs: &Logs<'a>, whole: &Episode<'a>) -> Chronic {
    let cause = whole.rule().cause;
    let nodes = locate::nodes(logs, whole);
    let culprit = culprit(logs, whole, &nodes);
    let impact = locate::impact(logs, whole, Harm::default());
    let lines = quotes::runs(logs, whole, &[]);
    let entries = whole.commonest_entries();
    let per_minute = entries as f64 * 60_000.0 / whole.span.length().max(1) as f64;
    let rate = match per_minute {
        10.0.. => format!("{per_minute:.0} times a minute"),
        0.5.. => format!("{per_minute:.1} times a minute"),
        0.02.. => format!("{:.1} times an hour", per_minute * 60.0),
        _ => format!("{:.1} times a day", per_minute * 1440.0),
    };
    Chronic {
        cluster: logs.cluster.into(),
        from: Millis(whole.span.from),
        to: Millis(whole.span.to),
        cause,
        culprit: culprit.into(),
        impact,
        summary: format!("{}, {rate}.", sentence::headline(logs, whole, &nodes, culprit)),
        reason: lines.first().map(|run| quotes::reason(run, cause)).unwrap_or_default(),
        advice: advice::advice(whole, &nodes, culprit, impact),
        nodes: nodes.into_iter().map(String::from).collect(),
        entries,
        per_minute: (per_minute * 100.0).round() / 100.0,
        evidence: lines.iter().filter_map(|run| quotes::excerpt(logs, run)).collect(),
    }
}

pub fn add_lives(logs: &Logs, lives: &[lives::Life], findings: &mut Findings) {
    let mut exits = Vec::new();
    for life in lives {
        let process = &logs.processes[life.process];
        findings.lives.push(Life {
            cluster: logs.cluster.into(),
            node: process.node.into(),
            component: process.component.into(),
            from: Millis(life.span.from),
            to: Millis(life.span.to),
            started: life.start.is_some(),
            ready: life.ready.map(Millis),
            end: life.end,
            logs: process.logs.iter().map(|log| log.to_string()).collect(),
        });
        let restart = life.start.filter(|_| !life.is_first).map(|run| ("restart", run));
        let exit = life.last_words.filter(|_| life.has_exited()).map(|run| match life.end {
            End::Crash => ("crash", run),
            End::Killed => ("killed", run),
            End::LostLease => ("lost_lease", run),
            End::StartFailed => ("start_failed", run),
            _ => ("fatal", run),
        });
        for (kind, run) in restart.into_iter().chain(exit.filter(|(_, run)| run.cell.is_selected)) {
            let Some(mut line) = quotes::excerpt(logs, &run) else { continue };
            if line.time != Millis::UNKNOWN {
                line.time = Millis(run.span().from);
            }
            exits.push(Exit { cluster: logs.cluster.into(), kind, line });
        }
    }
    exits.sort_by_key(|exit| exit.line.time);
    findings.exits.extend(exits);
}
