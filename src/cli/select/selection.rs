//! The filters' flags, and the checked form that is applied to records.

use super::boundary::Boundary;
use super::comparison::Requirement;
use super::expression::{self, Expression};
use super::near_miss::NearMiss;
use super::vocabulary::{self, Vocabulary};
use crate::cli::failure::Failure;
use klog_filter::event::Time;
use klog_filter::{Config, Event};
use std::sync::Arc;

#[derive(clap::Args)]
#[command(next_help_heading = "Filters")]
pub struct Filters {
    /// Only from this time on: 2026-05-11T05:40:00Z, '2026-05-11 05:40', 05:40, a day, or an age such as 10m or 2h.
    /// A time with no offset is in UTC
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub since: Option<String>,
    /// Only up to this time, or to the end of this day
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    pub until: Option<String>,
    /// Only entries like this, such as 'latency_ms>1000' or 'verb=list,get AND user!~^system:': any field, then =,
    /// !=, <, <=, >, >=, or ~ or !~ and a regular expression. If it is given several times, all must hold
    #[arg(long = "where", value_name = "TEST", allow_hyphen_values = true)]
    pub tests: Vec<String>,
}

#[derive(Clone)]
pub struct Selection {
    since: Option<Boundary>,
    until: Option<Boundary>,
    expressions: Vec<Expression>,
    /// The flags as they were typed.
    typed: Vec<String>,
    near_misses: Arc<[NearMiss]>,
}

impl Selection {
    /// `config` has the user's own error classes.
    pub fn for_config(filters: &Filters, config: &Config) -> Result<Self, Failure> {
        let now = jiff::Timestamp::now();
        let refuse = |flag: &str, text: &str, why: &str| Failure::Options(format!("bad --{flag} {text:?}: {why}"));
        let boundary = |flag: &str, text: &Option<String>| {
            text.as_ref().map(|text| Boundary::parse(text, now).map_err(|why| refuse(flag, text, why))).transpose()
        };
        let since = boundary("since", &filters.since)?;
        // `--since 05:40 --until 05:40` is that minute.
        let until =
            boundary("until", &filters.until)?.map(|until| if Some(until) == since { until.widened() } else { until });
        if let (Some((first, _)), Some((_, last))) = (since.and_then(Boundary::span), until.and_then(Boundary::span))
            && first > last
        {
            return Err(Failure::Options(format!("--since is {first}, which is after --until, {last}")));
        }

        let vocabulary = Vocabulary::new(config);
        let parse = |text: &String| Expression::parse(text, &vocabulary).map_err(|why| refuse("where", text, &why));
        let expressions = filters.tests.iter().map(parse).collect::<Result<Vec<_>, _>>()?;
        let required: Vec<_> = expressions.iter().filter_map(Expression::conjunction).flatten().collect();
        expression::check_satisfiable(&required)
            .map_err(|why| Failure::Options(format!("every --where must hold, and {why}")))?;

        let on_open_sets = expressions.iter().flat_map(Expression::comparisons).filter(|comparison| {
            vocabulary.choices(&comparison.field).is_empty() && !vocabulary::is_free_text(&comparison.field)
        });
        let near_misses = on_open_sets
            .flat_map(|comparison| comparison.texts().iter().map(|text| NearMiss::new(&comparison.field, text)))
            .collect();
        let typed = (filters.since.iter().map(|time| format!("--since {time}")))
            .chain(filters.until.iter().map(|time| format!("--until {time}")))
            .chain(filters.tests.iter().map(|test| format!("--where '{test}'")))
            .collect();
        Ok(Self { since, until, expressions, typed, near_misses })
    }

    /// The same without `--since` and `--until`.
    pub fn at_any_time(&self) -> Self {
        Self { since: None, until: None, ..self.clone() }
    }

    /// The flags as they were typed. Empty if everything is selected.
    pub fn describe(&self) -> &[String] {
        &self.typed
    }

    /// `time` is the record's own, or else that of the entry before it. A line that is no entry has no event.
    #[inline]
    pub fn has(&self, event: Option<&Event>, text: &[u8], time: Option<Time>) -> bool {
        if self.typed.is_empty() {
            return true;
        }
        if let Some(event) = event {
            self.near_misses.iter().for_each(|near_miss| near_miss.observe(event));
        }
        self.has_time(time) && self.expressions.iter().all(|expression| expression.holds(event, text))
    }

    /// Whether `--since` and `--until` alone select this time.
    pub fn has_time(&self, time: Option<Time>) -> bool {
        let is_after = self.since.is_none_or(|since| time.is_some_and(|time| since.locate(time).is_ge()));
        let is_before = self.until.is_none_or(|until| time.is_some_and(|time| until.locate(time).is_le()));
        match (self.since, self.until) {
            (Some(since), Some(until)) if since.crosses_midnight_to(until) => is_after || is_before,
            _ => is_after && is_before,
        }
    }

    /// The first and the last instant that are selected. A time of day without a date has no such range.
    pub fn range(&self) -> Result<(Option<Time>, Option<Time>), Failure> {
        let span = |boundary: Option<Boundary>| {
            let refusal =
                || Failure::Options("for a store, --since and --until need a date or an age such as 2h".into());
            boundary.map(|boundary| boundary.span().ok_or_else(refusal)).transpose()
        };
        Ok((span(self.since)?.map(|(first, _)| first), span(self.until)?.map(|(_, last)| last)))
    }

    /// What each field must be in every selected entry. A test with alternatives has no field.
    pub fn requirements(&self) -> Vec<(&str, Requirement<'_>)> {
        let mut requirements = Vec::new();
        for expression in &self.expressions {
            match expression.conjunction() {
                Some(all) => requirements.extend(all.iter().map(|each| (each.field.as_str(), each.requirement()))),
                None => requirements.push(("", Requirement::Other)),
            }
        }
        requirements
    }

    /// After the reading: a sentence for each name that no entry had, though one had a name like it.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        self.near_misses.iter().filter_map(NearMiss::warning)
    }
}
