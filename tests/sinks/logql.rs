//! Asks Loki a query from the docs or the dashboard.

use crate::answers::{self, Rows};
use crate::support::http;
use serde_json::Value;

/// The logs are from yesterday, so every query looks back this far.
const HOURS: i64 = 49;

/// The results of a query. A range is in steps of an hour.
pub fn results(port: u16, logql: &str, is_range: bool) -> Vec<Value> {
    let end = (jiff::Timestamp::now().as_second() / 3600 + 1) * 3600;
    let endpoint = match is_range {
        true => format!("query_range?start={}&end={end}&step=3600&", end - HOURS * 3600),
        false => "query?".into(),
    };
    let window = format!("[{}h]", if is_range { 1 } else { HOURS });
    let logql = regex::Regex::new(r"\[(\d+[mh]|\$__range|\$__auto)\]").unwrap().replace_all(logql, window);
    let logql: String = logql.bytes().map(|byte| format!("%{byte:02X}")).collect();
    let mut reply = http::json("GET", port, &format!("/loki/api/v1/{endpoint}limit=5000&query={logql}"), "");
    serde_json::from_value(reply["data"]["result"].take()).unwrap()
}

pub fn rows(port: u16, logql: &str) -> Rows {
    rows_as(port, logql, logql.starts_with('{'))
}

/// A row for each line, or for each sample of each series.
pub fn rows_as(port: u16, logql: &str, is_range: bool) -> Rows {
    let mut rows = Rows::new();
    for result in results(port, logql, is_range) {
        let samples = result["values"].as_array().map_or(std::slice::from_ref(&result["value"]), Vec::as_slice);
        rows.extend(samples.iter().map(|sample| match result["metric"].as_object() {
            Some(labels) => (
                answers::group(labels.iter().map(|(name, value)| (name.as_str(), value))),
                sample[1].as_str().unwrap().parse().unwrap(),
            ),
            None => (Default::default(), 1.0),
        }));
    }
    rows
}
