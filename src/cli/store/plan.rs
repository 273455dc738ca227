//! Which records a command fetches one by one, and which the store only counts.
//!
//! Every record that a command looks at is in exactly one of the plan's searches.

use super::query::{Condition, Narrowing, Purpose, Query};
use super::search::{CLUSTER, Filter, Key, LATENCY, TIME, Test};
use klog_filter::facts;

const KIND: &str = "klog.kind";
const STATUS: &str = "klog.status";
/// Where a record is from. The last four are what records before version 3 have instead.
const ORIGIN: [&str; 7] =
    [CLUSTER, "klog.node", "klog.component", "node", "_HOSTNAME", "kubernetes.pod_name", "kubernetes.container_name"];
/// The fields that a store can compare and group by. The others are long texts, lists, or absent for their usual value.
const KEYWORDS: [&str; 27] = [
    "kind",
    "severity",
    "file",
    "source",
    "component",
    "node",
    "verb",
    "resource",
    "subresource",
    "api_group",
    "api_version",
    "namespace",
    "name",
    "url",
    "audit_id",
    "client",
    "user_agent",
    "user",
    "impersonated_user",
    "stage",
    "removed_in",
    "member",
    "error_class",
    "dependency",
    "webhook",
    "signal",
    "fingerprint",
];
const NUMBERS: [&str; 5] = ["latency_ms", "status", "request_bytes", "response_bytes", "response_count"];
/// The index template's `ignore_above`. A longer value cannot be searched for.
const MAX_KEYWORD: usize = 1024;

pub struct Plan {
    pub one_by_one: Filter,
    pub counted: Vec<(Filter, Vec<Key>)>,
}

impl Plan {
    pub fn everything() -> Self {
        Self { one_by_one: Filter::EVERYTHING, counted: Vec::new() }
    }

    pub fn new(query: &Query) -> Self {
        let mut selected: Vec<_> = query.conditions.iter().filter_map(narrowing).collect();
        let (needed, groupings) = match query.purpose {
            Purpose::Show => return Self { one_by_one: Filter::All(selected), counted: Vec::new() },
            Purpose::Report => {
                selected.push(!Filter::one_of(KIND, &["incident"]));
                (needed_by_report(), report_groupings())
            }
            Purpose::Clients => {
                selected.push(Filter::one_of(KIND, &["audit"]));
                (needed_by_clients(), clients_groupings())
            }
        };
        // The caller tests a group as it tests a record, so the group has to have every field that is tested.
        let Some(tested) = query.conditions.iter().map(tested_keys).collect::<Option<Vec<_>>>() else {
            return Self { one_by_one: Filter::All(selected), counted: Vec::new() };
        };
        let needed = Filter::Any(vec![needed, !Filter::exists(TIME), Filter::exists("klog.continued")]);
        let among_selected = |filters: Vec<Filter>| Filter::All([selected.clone(), filters].concat());
        let counted = groupings.into_iter().map(|(filter, keys)| {
            (among_selected(vec![filter, !needed.clone()]), without_repeats(tested.concat().into_iter().chain(keys)))
        });
        Self { counted: counted.collect(), one_by_one: among_selected(vec![needed]) }
    }
}

/// A record whose text is parsed again, because its fields may be fewer than this release would give it.
/// `document.rs` makes the same test.
fn is_outdated() -> Filter {
    let has_origin = Filter::Any(vec![Filter::exists(CLUSTER), Filter::exists("klog.node")]);
    !Filter::All(vec![has_origin, Filter::exists(KIND)])
}

/// What the analysis needs, and what the report's tables of errors, patterns and slow requests do.
fn needed_by_report() -> Filter {
    let clause = |tests: &&[facts::Test]| Filter::All(tests.iter().map(of_facts).collect());
    let is_request = Filter::one_of(KIND, &["audit", "request_log"]);
    let mut needed: Vec<_> = facts::NEEDED.iter().map(clause).collect();
    needed.extend([
        Filter::at_least(LATENCY, facts::SLOW_MS),
        Filter::All(vec![Filter::at_least(STATUS, 400.0), !Filter::one_of(STATUS, &["404", "409"])]),
        Filter::All(vec![!Filter::one_of(KIND, &["audit"]), Filter::exists("klog.fingerprint")]),
        Filter::All(vec![!is_request, Filter::Any(vec![Filter::exists(LATENCY), is_outdated()])]),
    ]);
    Filter::Any(needed)
}

fn of_facts(test: &facts::Test) -> Filter {
    match *test {
        facts::Test::Exists(field) => Filter::exists(&path(field)),
        facts::Test::OneOf(field, values) => Filter::one_of(&path(field), values),
        facts::Test::NotOneOf(field, values) => !Filter::one_of(&path(field), values),
        facts::Test::AtLeast(field, least) => Filter::at_least(&path(field), least),
        facts::Test::StartsWith(field, prefixes) => {
            Filter::Field(path(field), Test::StartsWith(prefixes.iter().map(|prefix| prefix.to_string()).collect()))
        }
    }
}

/// Only the table of latencies needs verbs and resources.
fn report_groupings() -> Vec<(Filter, Vec<Key>)> {
    let keys = || origin_keys().chain(value_keys(&["kind", "format", "stage"]));
    let timed = keys().chain(value_keys(&["verb", "resource", "subresource"])).chain([Key::LatencyBand]);
    vec![(Filter::exists(LATENCY), timed.collect()), (!Filter::exists(LATENCY), keys().collect())]
}

fn needed_by_clients() -> Filter {
    let is_deprecated = Filter::Field("log".into(), Test::Contains("k8s.io/deprecated".into()));
    Filter::Any(vec![
        Filter::at_least(LATENCY, facts::SLOW_MS),
        // Only its URL shows whether such a request is a health check.
        Filter::All(vec![Filter::at_least(STATUS, 400.0), !Filter::exists("klog.resource")]),
        Filter::All(vec![is_outdated(), is_deprecated]),
    ])
}

fn clients_groupings() -> Vec<(Filter, Vec<Key>)> {
    let client = ["cluster", "kind", "user", "user_agent"];
    let request = ["verb", "api_group", "api_version", "resource", "subresource", "deprecated", "removed_in"];
    let presence = ["namespace", "name"].map(|field| Key::Presence(path(field)));
    let keys = value_keys(&client).chain(value_keys(&request)).chain(value_keys(&["stage", "status"])).chain(presence);
    vec![(Filter::EVERYTHING, keys.chain([Key::LatencyBand]).collect())]
}

/// A filter that every record which meets the condition matches.
fn narrowing(condition: &Condition) -> Option<Filter> {
    let field = condition.field.as_str();
    let is_searchable = |value: &String| (1..=MAX_KEYWORD).contains(&value.len());
    let test = match &condition.test {
        Narrowing::OneOf(values) if KEYWORDS.contains(&field) && values.iter().all(is_searchable) => {
            Test::OneOf(values.clone())
        }
        Narrowing::AtLeast(least) if NUMBERS.contains(&field) => Test::AtLeast(least.floor().clamp(0.0, 1e9)),
        Narrowing::AtMost(most) if NUMBERS.contains(&field) && *most < 1e9 => Test::AtMost(most.ceil().max(0.0)),
        _ => return None,
    };
    // What is judged from the text can differ when an outdated record is parsed again. Other fields can only appear.
    let is_judged = matches!(field, "kind" | "error_class" | "dependency" | "signal" | "fingerprint");
    let may_change = if is_judged { Filter::EVERYTHING } else { !Filter::exists(&path(field)) };
    Some(Filter::Any(vec![Filter::Field(path(field), test), Filter::All(vec![is_outdated(), may_change])]))
}

/// The keys that give a group the field of a condition, if it is one that a store can group by.
fn tested_keys(condition: &Condition) -> Option<Vec<Key>> {
    match condition.field.as_str() {
        "cluster" | "node" | "component" => Some(origin_keys().collect()),
        // A store leaves a very long value out of its groups, and each of these has few records in any case.
        "url" | "audit_id" | "name" => None,
        // A group is not parsed again, so that of outdated records could lack these.
        "signal" | "removed_in" => None,
        field if field == "status" || KEYWORDS.contains(&field) => Some(vec![Key::Value(path(field))]),
        _ => None,
    }
}

/// Of two keys on one field, the first stays.
fn without_repeats(keys: impl Iterator<Item = Key>) -> Vec<Key> {
    let mut kept = Vec::<Key>::new();
    for key in keys {
        if kept.iter().all(|other| other.path() != key.path()) {
            kept.push(key);
        }
    }
    kept
}

fn origin_keys() -> impl Iterator<Item = Key> {
    ORIGIN.into_iter().map(|path| Key::Value(path.into()))
}

fn value_keys(fields: &[&str]) -> impl Iterator<Item = Key> {
    fields.iter().map(|field| Key::Value(path(field)))
}

fn path(field: &str) -> String {
    format!("klog.{field}")
}
