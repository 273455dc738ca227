//! Which incident each slow and failed request counts for.

use super::episode::Episode;
use super::logs::{Logs, Track};
use super::rules::{Effect, Finding};
use super::traffic::requests;
use crate::event::Cause;
use crate::facts::{Sign, Span};

#[derive(Clone, Copy, Debug, Default)]
pub struct Harm {
    pub slow: u64,
    pub failed: u64,
    /// One of those requests passed the report's filters.
    pub is_selected: bool,
}

/// The harm of each root. A request counts for the root that has its own cause, or else for the deepest one that can
/// have harmed it. Those of a chronic failure count for none.
pub fn of(logs: &Logs, roots: &[Episode]) -> Vec<Harm> {
    let tracks =
        logs.tracks.iter().filter(|track| matches!(track.key.sign, Sign::Slow(_) | Sign::Stalled(_) | Sign::Failed(_)));
    let mut tracks: Vec<_> = tracks.map(|track| (track, vec![false; track.cells.len()])).collect();
    let mut counts = vec![(Vec::new(), Vec::new(), false); roots.len()];
    for is_own_pass in [true, false] {
        for (root, (slow, failed, is_selected)) in roots.iter().zip(&mut counts) {
            let span = root.span.widened(0, 1000);
            for (track, is_taken) in &mut tracks {
                let cells = track.ending_in(span);
                if cells.is_empty() || !(if is_own_pass { is_own(root, track) } else { can_harm(root, track) }) {
                    continue;
                }
                // A wide bucket that began long before the incident is mostly of other requests.
                let is_within = |at: &usize| Span { from: span.from - 60_000, ..span }.covers(track.cells[*at].span);
                for at in cells.filter(is_within).filter(|at| !std::mem::replace(&mut is_taken[*at], true)) {
                    *is_selected |= track.cells[at].is_selected;
                    match track.key.sign {
                        Sign::Failed(source) => failed.push((source, track.cells[at].count)),
                        Sign::Slow(source) | Sign::Stalled(source) => slow.push((source, track.cells[at].count)),
                        _ => {}
                    }
                }
            }
        }
    }
    counts
        .into_iter()
        .map(|(slow, failed, is_selected)| Harm { slow: requests(slow), failed: requests(failed), is_selected })
        .collect()
}

fn is_own(root: &Episode, track: &Track) -> bool {
    let is_same_name = track.key.subject.is_empty() || root.culprit.is_empty() || track.key.subject == root.culprit;
    match (track.key.cause, root.finding) {
        (Some(Cause::WebhookSlow), Finding::WebhookFailing) => is_same_name,
        (Some(cause), _) => cause == root.rule().cause && is_same_name,
        (None, Finding::WebhookSlow) => !root.culprit.is_empty() && track.key.subject == root.culprit,
        (None, _) => false,
    }
}

/// A fault of the control plane can harm any request. A webhook or an extension harms only those that reach it.
fn can_harm(root: &Episode, track: &Track) -> bool {
    let is_general = track
        .key
        .cause
        .and_then(Finding::of_signal)
        .is_none_or(|own| !own.rule().is_tolerated || own.rule().is == Effect::Load);
    let has_effect_there = root.with_effects().any(|episode| {
        let tells_of_requests = matches!(episode.finding, Finding::Requests | Finding::EtcdSlow | Finding::Throttled);
        tells_of_requests && !episode.place.differs(track.observer)
    });
    let is_everywhere = matches!(
        root.finding,
        Finding::QuorumLost | Finding::EtcdDisk | Finding::ClientLoad | Finding::Election | Finding::Datastore
    );
    is_general && (has_effect_there || is_everywhere)
}
