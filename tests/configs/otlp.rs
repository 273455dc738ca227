//! Decodes OTLP's requests.

use prost::{Message, Oneof};
use serde_json::{Map, Value, json};

/// The records of an export request: their attributes, the body as `log`, and the rest under `otlp`.
pub fn decode(body: &[u8]) -> Vec<Value> {
    let mut records = Vec::new();
    for logs in Request::decode(body).unwrap().resource_logs {
        let resource = to_map(&logs.resource.unwrap_or_default().values);
        for record in logs.scope_logs.iter().flat_map(|scope| &scope.log_records) {
            let mut map = to_map(&record.attributes);
            let severity = json!([record.severity_text, record.severity_number]);
            assert!(map.insert("log".into(), to_json(record.body.as_ref())).is_none(), "the text is sent twice");
            map.insert(
                "otlp".into(),
                json!({"severity": severity, "time": record.time_unix_nano, "resource": resource}),
            );
            records.push(map.into());
        }
    }
    records
}

fn to_map(pairs: &[KeyValue]) -> Map<String, Value> {
    pairs.iter().map(|pair| (pair.key.clone(), to_json(pair.value.as_ref()))).collect()
}

fn to_json(value: Option<&AnyValue>) -> Value {
    match value.and_then(|any| any.value.as_ref()) {
        Some(Kind::String(text)) => json!(text),
        Some(Kind::Bool(flag)) => json!(flag),
        Some(Kind::Int(number)) => json!(number),
        Some(Kind::Double(number)) => json!(number),
        Some(Kind::Array(array)) => array.values.iter().map(|value| to_json(Some(value))).collect(),
        Some(Kind::Map(pairs)) => to_map(&pairs.values).into(),
        None => Value::Null,
    }
}

// The parts of OTLP's messages that are checked here.

#[derive(Message)]
struct Request {
    #[prost(message, repeated, tag = "1")]
    resource_logs: Vec<ResourceLogs>,
}

#[derive(Message)]
struct ResourceLogs {
    #[prost(message, optional, tag = "1")]
    resource: Option<Pairs>,
    #[prost(message, repeated, tag = "2")]
    scope_logs: Vec<ScopeLogs>,
}

#[derive(Message)]
struct ScopeLogs {
    #[prost(message, repeated, tag = "2")]
    log_records: Vec<LogRecord>,
}

#[derive(Message)]
struct LogRecord {
    #[prost(fixed64, tag = "1")]
    time_unix_nano: u64,
    #[prost(int32, tag = "2")]
    severity_number: i32,
    #[prost(string, tag = "3")]
    severity_text: String,
    #[prost(message, optional, tag = "5")]
    body: Option<AnyValue>,
    #[prost(message, repeated, tag = "6")]
    attributes: Vec<KeyValue>,
}

#[derive(Message)]
struct KeyValue {
    #[prost(string, tag = "1")]
    key: String,
    #[prost(message, optional, tag = "2")]
    value: Option<AnyValue>,
}

#[derive(Message)]
struct AnyValue {
    #[prost(oneof = "Kind", tags = "1, 2, 3, 4, 5, 6")]
    value: Option<Kind>,
}

#[derive(Oneof)]
enum Kind {
    #[prost(string, tag = "1")]
    String(String),
    #[prost(bool, tag = "2")]
    Bool(bool),
    #[prost(int64, tag = "3")]
    Int(i64),
    #[prost(double, tag = "4")]
    Double(f64),
    #[prost(message, tag = "5")]
    Array(Array),
    #[prost(message, tag = "6")]
    Map(Pairs),
}

#[derive(Message)]
struct Array {
    #[prost(message, repeated, tag = "1")]
    values: Vec<AnyValue>,
}

#[derive(Message)]
struct Pairs {
    #[prost(message, repeated, tag = "1")]
    values: Vec<KeyValue>,
}
