//! Names the cause of a failure, in one pass over its text.

mod class;
mod clues;
mod mask;
mod phrase_set;
mod phrases;
#[macro_use]
mod rule;
mod rules;
mod user;

pub use class::{Class, DEPENDENCIES, Dependency, ERROR_CLASSES};
pub use clues::{Call, has_stack, is_served_by_kubernetes};
pub use phrase_set::PhraseSet;
pub use rule::Rule;
pub use rules::RULES;
pub use user::{UserRule, UserRules};

use crate::parse::line::starts_stack;
use bumpalo::Bump;
use class::Rank;
use clues::{CLUES, Clue};
use mask::Mask;
use once_cell::sync::Lazy;
use phrases::{Phrases, ends_word, is_whole};
use std::ops::Range;

/// An entry that reports a failure says so within this many bytes. Further on, such a word is part of a dump.
const OPENING: usize = 400;

#[derive(Clone, Copy)]
enum Meaning {
    Rule(&'static Rule),
    Clue(Clue),
}

static PHRASES: Lazy<Phrases<Meaning>> = Lazy::new(|| {
    let rules = RULES.iter().flat_map(|rule| rule.phrases.iter().map(move |phrase| (*phrase, Meaning::Rule(rule))));
    Phrases::new(rules.chain(CLUES.iter().map(|&(text, clue)| (text, Meaning::Clue(clue)))))
});

/// Builds the table of phrases now, so that no filter call has to on a small stack.
pub fn prepare() {
    Lazy::force(&PHRASES);
}

/// What the texts of one entry say about a failure.
#[derive(Default)]
pub struct Evidence<'a> {
    /// Something other than its words shows a failure: its severity, an error value or a failed step.
    pub is_error: bool,
    rule: Option<&'static Rule>,
    user_rule: Option<usize>,
    /// A word such as "failed" was seen.
    has_failure_word: bool,
    /// The status that the words give.
    status: Option<u64>,
    /// It speaks of an API that another server may provide.
    pub is_extension: bool,
    is_probe: bool,
    /// It is about inotify, which reports its own limit as a full disk.
    is_inotify: bool,
    pub dependency: Option<Dependency>,
    pub webhook: &'a str,
    pub fail_open: Option<bool>,
    pub call: Option<Call<'a>>,
    /// A pair has the whole URL of an API call, so this process was its client.
    pub is_client: bool,
    pub has_stack: bool,
}

/// An entry's class.
#[derive(Clone, Copy, Debug)]
pub struct Verdict<'a> {
    pub class: &'a str,
    /// The class's place in [`UserRules::classes`].
    pub index: usize,
    pub dependency: &'a str,
}

impl<'a> Evidence<'a> {
    /// Takes in one text, up to any stack in it. Of equal ranks, the text that is read last wins.
    #[inline]
    pub fn read(&mut self, text: &'a str, user: &UserRules, arena: &'a Bump) {
        let mut mask = None;
        let mut last_rule_end = 0;
        let mut end = text.len();
        PHRASES.search(text.as_bytes(), |found, meaning| {
            match meaning {
                Meaning::Clue(Clue::Failure) if self.has_failure_word || self.is_error || found.start > OPENING => {
                    return true;
                }
                Meaning::Rule(rule) if rule.rank == Rank::Hint && !self.is_error => return true,
                _ => {}
            }
            let mask = mask.get_or_insert_with(|| Mask::of(text, arena));
            match meaning {
                Meaning::Clue(Clue::Stack)
                    if starts_stack(&text.as_bytes()[found.start..]) && is_own_phrase(text, &found, mask) =>
                {
                    self.has_stack = true;
                    end = found.start;
                    return false;
                }
                Meaning::Clue(clue) => self.follow(clue, text, &found, mask),
                // Of phrases that end together, the longest comes first and says most.
                Meaning::Rule(rule) if is_own_phrase(text, &found, mask) => {
                    self.dependency = self.dependency.max(rule.dependency);
                    if self.rule.is_none_or(|best| rule.beats(best, found.end > last_rule_end)) {
                        self.rule = Some(rule);
                        last_rule_end = found.end;
                    }
                }
                Meaning::Rule(_) => {}
            }
            true
        });
        self.user_rule = user.first_match(&text[..end], self.user_rule);
        // A webhook's own URL is no API URL, nor is a probe's.
        let is_foreign = self.is_probe || self.dependency == Some(Dependency::Webhook);
        if (self.is_error || mask.is_some()) && self.call.is_none() && !is_foreign {
            self.call = clues::first_call(&text[..end], || mask.unwrap_or_else(|| Mask::of(text, arena)));
        }
    }

    fn follow(&mut self, clue: Clue, text: &'a str, found: &Range<usize>, mask: &Mask) {
        let after = &text[found.end..];
        match clue {
            Clue::Port(dependency)
                if !self.is_probe && ends_word(after) && clues::is_dialled(text, found.start, mask) =>
            {
                self.calls(dependency);
            }
            _ if !is_own_phrase(text, found, mask) => {}
            Clue::Failure => self.has_failure_word = true,
            Clue::Calls(dependency) => self.calls(dependency),
            Clue::Socket => self.dependency = self.dependency.max(clues::socket_owner(after)),
            Clue::Extension => self.is_extension = true,
            Clue::Probe => self.is_probe = true,
            Clue::Inotify => self.is_inotify = true,
            Clue::AuthWebhook if clues::asks_api_server(after) => {}
            Clue::AuthWebhook => self.calls(Dependency::Webhook),
            Clue::Status => self.status = clues::status(after).or(self.status),
            Clue::Webhook => self.names_webhook(after.trim_start_matches(['\\', '"'])),
            Clue::FailurePolicy { is_open } => {
                self.fail_open = Some(is_open);
                self.names_webhook(after.trim_ascii_start());
            }
            Clue::Port(_) | Clue::Stack => {}
        }
    }

    pub fn calls(&mut self, dependency: Dependency) {
        self.dependency = self.dependency.max(Some(dependency));
    }

    fn names_webhook(&mut self, text: &'a str) {
        self.calls(Dependency::Webhook);
        if self.webhook.is_empty() {
            self.webhook = clues::webhook_name(text);
        }
    }

    /// The class, if the entry reports a failure.
    #[inline]
    pub fn verdict(&self, status: Option<u64>, user: &'a UserRules) -> Option<Verdict<'a>> {
        let class = self.class(status);
        let dependency = || self.dependency.or_else(|| self.server(class)).map_or("", Dependency::name);
        if let Some(rule) = self.user_rule.map(|index| &user.all()[index]) {
            let dependency = rule.dependency().unwrap_or_else(dependency);
            return Some(Verdict { class: rule.class(), index: rule.class_index, dependency });
        }
        class.map(|class| Verdict { dependency: dependency(), ..class.into() })
    }

    #[inline]
    fn class(&self, status: Option<u64>) -> Option<Class> {
        let has_failed = self.is_error || self.has_failure_word;
        match (self.rule, status.or(self.status.filter(|_| has_failed)).and_then(Class::of_status)) {
            (Some(rule), _) if rule.class == Class::NoSpace && self.is_inotify => Some(Class::Exhausted),
            (Some(rule), _) if rule.rank >= Rank::Cause => Some(rule.class),
            (_, Some(class)) => Some(class),
            (Some(rule), _) if rule.rank > Rank::Word || has_failed => Some(rule.class),
            _ => self.is_error.then_some(Class::Other),
        }
    }

    /// Which API server failed a request. If the first answered at all, only an outage is the extension's.
    fn server(&self, class: Option<Class>) -> Option<Dependency> {
        let is_outage = matches!(class, Some(Class::Unavailable | Class::Timeout | Class::Internal));
        if self.is_client || self.call.is_some_and(|call| call.is_outgoing) {
            Some(Dependency::Apiserver)
        } else {
            (self.is_extension && is_outage).then_some(Dependency::AggregatedApi)
        }
    }
}

impl From<Class> for Verdict<'_> {
    fn from(class: Class) -> Self {
        Self { class: class.name(), index: class as usize, dependency: "" }
    }
}

/// Whether a phrase ends with a whole word, and is the server's own.
fn is_own_phrase(text: &str, found: &Range<usize>, mask: &Mask) -> bool {
    is_whole(text, found) && mask.start_of(found.start).is_none()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn deciding_rule(text: &str) -> Option<&'static Rule> {
        let arena = Bump::new();
        let mut evidence = Evidence { is_error: true, ..Evidence::default() };
        evidence.read(text, &UserRules::default(), &arena);
        evidence.rule
    }

    #[test]
    fn every_rule_decides_its_examples_and_not_its_near_misses() {
        for rule in RULES {
            assert!(!rule.matches.is_empty() && !rule.misses.is_empty(), "{}", rule.id);
            for text in rule.matches {
                assert_eq!(deciding_rule(text).map(|found| found.id), Some(rule.id), "{text}");
            }
            for text in rule.misses {
                assert_ne!(deciding_rule(text).map(|found| found.class), Some(rule.class), "{text}");
            }
        }
    }

    #[test]
    fn no_phrase_is_shadowed_by_another_class() {
        for (rule, phrase) in RULES.iter().flat_map(|rule| rule.phrases.iter().map(move |phrase| (rule, phrase))) {
            assert_eq!(deciding_rule(phrase).map(|found| found.class), Some(rule.class), "{phrase}");
        }
    }

    #[test]
    fn no_phrase_counts_inside_a_name_or_a_url() {
        for phrase in RULES.iter().flat_map(|rule| rule.phrases) {
            let name = format!("{phrase:?}");
            for text in [
                format!("clusterroles {name} was seen"),
                format!("Message:{:?}", format!("clusterroles {name} was seen")),
                format!("GET {:?} was seen", format!("/api/v1/pods/{phrase}")),
                format!("GET /api/v1/pods?x={} was seen", phrase.replace([' ', '"'], "+")),
            ] {
                assert_eq!(deciding_rule(&text).map(|found| found.id), None, "{text}");
            }
        }
    }
}
