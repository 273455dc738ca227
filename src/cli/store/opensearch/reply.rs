//! Search replies. The hits of a page can be large, so they are handed on one by one as they arrive.

use crate::cli::store::search::{Problem, Take};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use std::fmt;
use std::io::{BufReader, Read};

/// The keys that lead to the list of hits.
const HITS: &[&str] = &["hits", "hits"];

/// Gives each hit to `take`. All else that was read goes into `rest`, even if the reading fails.
pub fn read(body: impl Read, rest: &mut Value, take: Take<Value>) -> Result<(), Problem> {
    let mut problem = None;
    let mut take = |hit| take(hit).map_err(|error| problem = Some(error)).is_ok();
    let reader = HitReader { path: HITS, rest, take: &mut take };
    let result = reader.deserialize(&mut serde_json::Deserializer::from_reader(BufReader::new(body)));
    match (problem, result) {
        (Some(problem), _) => Err(problem),
        (None, Ok(())) => Ok(()),
        (None, Err(error)) if error.is_io() || error.is_eof() => {
            Err(Problem::Partial(format!("it broke off: {error}")))
        }
        (None, Err(error)) => Err(not_a_reply(&error)),
    }
}

pub fn not_a_reply(why: &dyn fmt::Display) -> Problem {
    Problem::Failed(format!("the reply is not one of OpenSearch or Elasticsearch: {why}"))
}

/// A search can leave records out and still have the status 200.
pub fn check_complete(reply: &Value) -> Result<(), Problem> {
    let number = |pointer: &str| reply.pointer(pointer).and_then(Value::as_u64).unwrap_or(0);
    if !reply["_shards"].is_object() {
        return Err(not_a_reply(&"it has no `_shards`"));
    }
    if reply["timed_out"] == true {
        return Err(Problem::Partial("the search timed out (timed_out)".into()));
    }
    // A shard that is not assigned to a node is not counted as failed. A skipped one is counted as successful.
    let total = number("/_shards/total");
    let missing = number("/_shards/failed").max(total.saturating_sub(number("/_shards/successful")));
    if missing > 0 {
        let reason = reply.pointer("/_shards/failures/0/reason/reason").and_then(Value::as_str);
        let reason = reason.map(|reason| format!(": {reason}")).unwrap_or_default();
        return Err(Problem::Partial(format!("{missing} of {total} shards failed{reason}")));
    }
    match number("/_clusters/skipped") + number("/_clusters/failed") + number("/_clusters/partial") {
        0 => Ok(()),
        missing => Err(Problem::Partial(format!("{missing} of the remote clusters did not answer in full"))),
    }
}

/// Reads an object in which `path` leads to a list, or that list if `path` is empty.
struct HitReader<'a> {
    path: &'static [&'static str],
    rest: &'a mut Value,
    /// Returns whether to go on.
    take: &'a mut dyn FnMut(Value) -> bool,
}

impl<'de> DeserializeSeed<'de> for HitReader<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        if self.path.is_empty() { deserializer.deserialize_seq(self) } else { deserializer.deserialize_map(self) }
    }
}

impl<'de> Visitor<'de> for HitReader<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(if self.path.is_empty() { "a list of hits" } else { "an object" })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        *self.rest = Map::new().into();
        while let Some(key) = map.next_key::<String>()? {
            if key == self.path[0] {
                map.next_value_seed(HitReader { path: &self.path[1..], rest: &mut self.rest[key], take: self.take })?;
            } else {
                self.rest[key] = map.next_value()?;
            }
        }
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut hits: A) -> Result<(), A::Error> {
        while let Some(hit) = hits.next_element()? {
            if !(self.take)(hit) {
                return Err(A::Error::custom("no more hits are wanted"));
            }
        }
        Ok(())
    }
}
