//! The lines that an incident quotes, and the decisive words in them.

use super::episode::Episode;
use super::findings::Excerpt;
use super::logs::{GAP_MS, Logs, Run};
use super::rules::Finding;
use crate::event::Cause;
use crate::facts::{ExitKind, Lifecycle, Millis, Outcome, Sign, Span, Target, shorten_middle};
use std::cmp::Reverse;
use std::collections::BTreeSet;

const MAX_LINES: usize = 8;
const MAX_OWN_LINES: usize = 4;
/// The most characters in a reason. Words of up to `WHOLE` characters are given whole.
const MAX_REASON: usize = 330;
const WHOLE: usize = 200;

/// The phrases at which the decisive part of a long error starts. The first that it has counts.
fn decisive(cause: Cause) -> &'static [&'static str] {
    match cause {
        Cause::Certificate => &["authentication handshake failed", "remote error: tls", "x509: ", "tls: "],
        Cause::Credentials => &["x509: ", "invalid bearer token"],
        Cause::ConversionWebhook => &["conversion webhook for"],
        Cause::WebhookFailing => &["failed calling"],
        Cause::Encryption => &["unable to transform", "failed to decrypt", "dial unix"],
        Cause::Forbidden => &["is forbidden"],
        Cause::ApiserverDown | Cause::EtcdUnavailable | Cause::EtcdNetwork => &["dial tcp", "etcdserver: "],
        Cause::EtcdSlow | Cause::EtcdSpace | Cause::EtcdElection => &["etcdserver: "],
        _ => &[],
    }
}

/// The decisive words of a run's line.
pub fn reason(run: &Run, cause: Cause) -> String {
    let Some(quote) = run.quote() else { return String::new() };
    // What a line of raft's or an alarm says is in its pairs.
    let is_in_pairs = quote.words().len() < 48 && quote.words().starts_with("alarm");
    let words =
        if is_in_pairs { quote.text.split_once("] ").map_or(&*quote.text, |(_, rest)| rest) } else { quote.words() };
    let found = decisive(cause).iter().find_map(|phrase| words.find(phrase)).filter(|_| words.len() > WHOLE);
    let clause = found.map_or(0, |at| words[..at].rfind(": ").map_or(0, |colon| colon + 2));
    let words = words[clause..].strip_prefix("desc = \"").unwrap_or(&words[clause..]);
    let retries = ["; reinitializing...", ". Reconnecting...", ", falling back to slow path"];
    let words = retries.iter().fold(words, |words, retry| words.trim_end_matches(retry));
    let words = words.strip_suffix('"').filter(|_| words.matches('"').count() % 2 == 1).unwrap_or(words);
    shorten_middle(words, MAX_REASON).into_owned()
}

pub fn excerpt(logs: &Logs, run: &Run) -> Option<Excerpt> {
    let (quote, process) = (run.quote()?, logs.process(run));
    Some(Excerpt {
        time: Millis(quote.time),
        file: quote.path.clone(),
        component: process.component.into(),
        node: process.node.into(),
        text: quote.text.clone(),
    })
}

/// How much a line tells. The lowest tells most.
fn rank(logs: &Logs, episode: &Episode, run: &Run) -> impl Ord + use<> {
    let key = run.key();
    let kind = match key.sign {
        Sign::Life(Lifecycle::Exit(ExitKind::Status)) => 7,
        Sign::Life(Lifecycle::Exit(_) | Lifecycle::Stop) => 0,
        Sign::Signal if key.outcome == Outcome::FailedOpen => 3,
        Sign::SteppedDown if episode.finding == Finding::QuorumLost => 1,
        Sign::NewLeader => 0,
        Sign::Signal | Sign::SlowList(_) => 1,
        Sign::Refused if episode.finding == Finding::QuorumLost && key.target == Some(Target::Etcd) => 3,
        Sign::Refused | Sign::Unreachable => 2,
        Sign::SteppedDown | Sign::ToldNoLeader => 3,
        Sign::Error | Sign::NoAnswer | Sign::Failed(_) | Sign::LostLeader => 4,
        Sign::Life(_) | Sign::HasLeader => 8,
        _ => 5,
    };
    let is_other = ![episode.culprit, ""].contains(&key.subject.as_str()) && key.sign == Sign::Signal;
    // The side that made a failed call says best why it failed. An audit event says least.
    let is_callee = episode.finding == Finding::Certificate && logs.process(run).is_etcd;
    let is_audit =
        run.quote().is_some_and(|quote| quote.words().len() == quote.text.len() && quote.text.contains(", status "));
    let has_timed_out = key.outcome == Outcome::TimedOut;
    (
        kind,
        is_other,
        is_callee,
        !has_timed_out,
        is_audit && run.cell.max_ms == 0,
        Reverse(run.cell.max_ms),
        run.span().from,
    )
}

/// The runs that prove an episode, the most telling first, and each kind of line once.
fn proofs<'a>(logs: &Logs, episode: &Episode<'a>) -> Vec<Run<'a>> {
    let downtimes = episode.downtimes.iter().take(MAX_LINES);
    let mut runs: Vec<_> = episode.runs.iter().chain(downtimes.flat_map(|own| &own.complaints)).copied().collect();
    runs.sort_by_cached_key(|run| rank(logs, episode, run));
    let mut kinds = Vec::new();
    runs.retain(|run| {
        let kind = (run.key().sign, run.key().fingerprint, run.key().target, logs.process(run).component);
        kinds.len() < MAX_LINES && !kinds.contains(&kind) && {
            kinds.push(kind);
            true
        }
    });
    runs
}

/// The runs that an incident quotes: the decisive one, others of the cause, and one of each effect.
pub fn runs<'a>(logs: &Logs, root: &Episode<'a>, stray_errors: &[Episode<'a>]) -> Vec<Run<'a>> {
    let mut runs = proofs(logs, root);
    runs.truncate(MAX_OWN_LINES);
    if root.rule().cause == Cause::Unknown && root.finding != Finding::Errors {
        // With no known cause, the first errors that were new may show it.
        let start = Span::at(root.onset).widened(GAP_MS, GAP_MS);
        let is_own = |run: &&Run| {
            root.downtimes.is_empty()
                || root.finding == Finding::LeaseLost
                || root.downtimes.iter().any(|own| own.process == run.track.process)
        };
        let errors = root
            .effects
            .iter()
            .chain(stray_errors)
            .filter(|piece| piece.finding == Finding::Errors && start.contains(piece.onset));
        let mut errors: Vec<_> = errors.flat_map(|piece| &piece.runs).filter(is_own).copied().collect();
        errors.sort_by_key(Run::span);
        errors.truncate(MAX_OWN_LINES - 1);
        let at = usize::from(root.finding == Finding::LeaseLost).min(runs.len());
        runs.splice(at..at, errors);
    }
    let mut effects: Vec<_> = root.effects.iter().filter(|effect| effect.finding != Finding::Errors).collect();
    effects.sort_by_key(|effect| (effect.downtimes.is_empty(), effect.finding, effect.component, effect.onset));
    effects.dedup_by_key(|effect| (effect.finding, if effect.downtimes.is_empty() { "" } else { effect.component }));
    runs.extend(effects.iter().filter_map(|effect| proofs(logs, effect).first().copied()));
    // One line can show both a cause and its effect.
    let mut lines = BTreeSet::new();
    runs.retain(|run| run.quote().is_none_or(|quote| lines.insert((run.track.process, quote.time, &quote.text))));
    runs.truncate(MAX_LINES);
    runs
}

/// What waiting for a webhook did: the first call that failed, of a process that then ended if there is one.
pub fn consequence(root: &Episode) -> String {
    if !matches!(root.finding, Finding::WebhookFailing | Finding::WebhookSlow) {
        return String::new();
    }
    let calls =
        root.effects.iter().flat_map(|effect| &effect.runs).filter(|run| run.key().target == Some(Target::ApiServer));
    let has_ended = |run: &Run| {
        root.effects.iter().flat_map(|effect| &effect.downtimes).any(|own| own.process == run.track.process)
    };
    let first = calls.take(1000).min_by_key(|run| (!has_ended(run), run.span()));
    first.and_then(Run::quote).map(|quote| quote.words().to_owned()).unwrap_or_default()
}
