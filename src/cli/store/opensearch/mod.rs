//! OpenSearch and Elasticsearch.
//!
//! Records are paged with a scroll, which is a snapshot and has the same API in both. Groups are paged with a
//! composite aggregation.

mod dsl;
mod reply;

use super::http::Client;
use super::search::{Document, Filter, Group, Key, LATENCY, LATENCY_BOUNDS_MS, Problem, Scope, Store, Take};
use klog_filter::event::Time;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

/// How long the store keeps a scroll between two pages.
const KEEP_ALIVE: &str = "5m";
const SCROLL: &str = "/_search/scroll";
/// What is escaped in an index pattern, so that it stays one part of the path.
const IN_PATTERN: &AsciiSet = &NON_ALPHANUMERIC.remove(b'*').remove(b',').remove(b'-').remove(b'_').remove(b'.');

pub struct OpenSearch<'a> {
    client: Client<'a>,
    scope: &'a Scope,
    index: &'a str,
}

impl<'a> OpenSearch<'a> {
    pub fn new(client: Client<'a>, scope: &'a Scope, index: &'a str) -> Result<Self, String> {
        if index.trim_matches('.').is_empty() {
            return Err(format!("bad --index {index:?}: expected a name or a pattern, such as 'klog-*'"));
        }
        Ok(Self { client, scope, index })
    }

    fn path(&self, endpoint: &str) -> String {
        format!("/{}/{endpoint}", utf8_percent_encode(self.index, IN_PATTERN))
    }

    fn post(&self, path: &str, body: &Value, rest: &mut Value, take: Take<Value>) -> Result<(), Problem> {
        reply::read(self.client.post(path, "application/json", &body.to_string())?, rest, take)
    }

    fn aggregate(&self, body: &Value) -> Result<Value, Problem> {
        let mut reply = Value::Null;
        self.post(&self.path("_search"), body, &mut reply, &mut |_| Ok(()))?;
        reply::check_complete(&reply)?;
        Ok(reply["aggregations"].take())
    }

    /// Reads every page. `scroll_id` is kept up to date, so that the caller can free the scroll whatever happens.
    fn scroll(&self, search: Value, scroll_id: &mut Option<String>, take: Take<Document>) -> Result<(), Problem> {
        let mut path = self.path(&format!("_search?scroll={KEEP_ALIVE}"));
        let mut body = search;
        let mut received = 0;
        let mut expected = None;
        loop {
            let before = received;
            let mut reply = Value::Null;
            let result = self.post(&path, &body, &mut reply, &mut |hit| {
                received += 1;
                take(document(hit)?)
            });
            *scroll_id = reply["_scroll_id"].as_str().map(String::from).or(scroll_id.take());
            result?;
            reply::check_complete(&reply)?;
            expected = expected.or(reply["hits"]["total"]["value"].as_u64());
            let expected = expected.ok_or_else(|| reply::not_a_reply(&"it has no `hits.total.value`"))?;
            self.client.progress.set_total(expected);
            if received >= expected {
                return Ok(());
            }
            // A page is gone if its reply was lost and the request was sent again. The count shows that too.
            if received == before || scroll_id.is_none() {
                return Err(Problem::Partial(format!("it has {received} of the {expected} records that match")));
            }
            path = SCROLL.into();
            body = json!({"scroll": KEEP_ALIVE, "scroll_id": scroll_id});
        }
    }

    /// `present` names fields that all these records have.
    fn composite(&self, filter: &Filter, paths: &[&str], present: &[&str], take: Take<Group>) -> Result<(), Problem> {
        let mut after = Value::Null;
        loop {
            let mut page = self.aggregate(&dsl::groups(self.scope, filter, paths, &after))?["groups"].take();
            let buckets = page["buckets"].as_array().ok_or_else(|| reply::not_a_reply(&"it has no buckets"))?;
            for bucket in buckets {
                let mut group = group(bucket).ok_or_else(|| reply::not_a_reply(&"a bucket has no count or time"))?;
                group.values.extend(present.iter().map(|path| (path.to_string(), "*".into())));
                take(group)?;
            }
            if buckets.len() < dsl::GROUPS_PER_PAGE || page["after_key"].is_null() {
                return Ok(());
            }
            if page["after_key"] == after {
                return Err(Problem::Partial("the same page of groups came twice".into()));
            }
            after = page["after_key"].take();
        }
    }
}

impl Store for OpenSearch<'_> {
    fn open(&mut self, notes: &mut Vec<String>) -> Result<bool, Problem> {
        let mut reply = Value::Null;
        let body = self.client.post(&self.path("_field_caps?fields=klog.kind"), "application/json", "")?;
        reply::read(body, &mut reply, &mut |_| Ok(()))?;
        let indices = reply["indices"].as_array().ok_or_else(|| reply::not_a_reply(&"it lists no indices"))?;
        if indices.is_empty() {
            return Err(Problem::Failed(format!("no index matches {}; name the right ones with --index", self.index)));
        }
        let types = reply["fields"]["klog.kind"].as_object();
        let has_template = types.is_some_and(|types| types.keys().all(|name| name == "keyword"));
        if !has_template {
            notes.push("An index was made without index-template.json, so every record is fetched.".into());
        }
        Ok(has_template)
    }

    fn records(&self, filter: &Filter, is_in_time_order: bool, take: Take<Document>) -> Result<(), Problem> {
        let mut scroll_id = None;
        let result = self.scroll(dsl::records(self.scope, filter, is_in_time_order), &mut scroll_id, take);
        if let Some(id) = scroll_id {
            self.client.delete(SCROLL, &json!({"scroll_id": [id]}).to_string());
        }
        result
    }

    /// Without scripts, a composite aggregation groups only by values. Each case of the other keys is a search.
    fn groups(&self, filter: &Filter, keys: &[Key], take: Take<Group>) -> Result<(), Problem> {
        let paths: Vec<_> = keys.iter().filter(|key| matches!(key, Key::Value(_))).map(Key::path).collect();
        let mut searches = vec![(vec![filter.clone()], Vec::new())];
        for key in keys {
            let cases = cases(key);
            let narrowed = |(filters, present): (Vec<Filter>, Vec<_>)| {
                cases.iter().map(move |(case, path)| {
                    ([&filters[..], std::slice::from_ref(case)].concat(), [&present, path.as_slice()].concat())
                })
            };
            searches = searches.into_iter().flat_map(narrowed).collect();
        }
        searches
            .into_iter()
            .try_for_each(|(filters, present)| self.composite(&Filter::All(filters), &paths, &present, take))
    }

    fn clusters(&self) -> Result<Vec<String>, Problem> {
        let aggregations = self.aggregate(&dsl::clusters())?;
        let buckets = aggregations["clusters"]["buckets"].as_array().into_iter().flatten();
        Ok(buckets.filter_map(|bucket| Some(bucket["key"].as_str()?.into())).collect())
    }
}

/// Filters of which each record matches one, each with the field that it shows to be present.
fn cases(key: &Key) -> Vec<(Filter, Option<&str>)> {
    match key {
        Key::Value(_) => vec![(Filter::EVERYTHING, None)],
        Key::Presence(path) => vec![(Filter::exists(path), Some(path)), (!Filter::exists(path), None)],
        Key::LatencyBand => {
            // Each step matches fewer records than the one before, and a band is what it no longer matches.
            let mut steps = vec![Filter::EVERYTHING, Filter::exists(LATENCY)];
            steps.extend(LATENCY_BOUNDS_MS.map(|bound| Filter::at_least(LATENCY, bound)));
            steps.push(!Filter::EVERYTHING);
            steps.windows(2).map(|pair| (Filter::All(vec![pair[0].clone(), !pair[1].clone()]), None)).collect()
        }
    }
}

fn document(mut hit: Value) -> Result<Document, Problem> {
    match hit.get_mut("_source").map(Value::take) {
        Some(Value::Object(body)) => Ok(Document { body, ..Document::default() }),
        _ => Err(Problem::Partial("a record came without its `_source`".into())),
    }
}

fn group(bucket: &Value) -> Option<Group> {
    let measure = |name: &str| bucket[name]["value"].as_f64();
    // Aggregations give times in milliseconds.
    let time = |name: &str| measure(name).map(|ms| Time((ms * 1000.0) as i64));
    let values = bucket["key"].as_object()?.iter().filter(|(_, value)| !value.is_null());
    Some(Group {
        values: values.map(|(path, value)| (path.clone(), value.clone())).collect(),
        labels: Default::default(),
        count: measure("count")? as u64,
        first: time("first")?,
        last: time("last").max(time("last_repeat"))?,
        max_latency_ms: measure("latency"),
    })
}
