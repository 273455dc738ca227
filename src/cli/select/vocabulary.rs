//! The fields that a filter can name, and the values that each can have.

use super::schema::{self, Value};
use klog_filter::event::{Bottleneck, Cause, Kind, LogFormat, Severity, TraceKind};
use klog_filter::{Config, DEPENDENCIES, ERROR_CLASSES};

/// The name of the record's text, which is no field of the event.
pub const TEXT: &str = "log";

const VERBS: &[&str] = &[
    "get",
    "list",
    "watch",
    "create",
    "update",
    "patch",
    "delete",
    "deletecollection",
    "proxy",
    // A request for a path that is no resource has its HTTP method as its verb.
    "post",
    "put",
    "head",
    "options",
    "connect",
];
const STAGES: &[&str] = &["RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"];
/// Fields whose values are names that Kubernetes allows only in lower case.
const LOWER_CASE: &[&str] =
    &["resource", "subresource", "api_group", "api_version", "namespace", "webhook", "fingerprint"];
/// Fields whose values are free text, in which a comma or a `*` is an ordinary character.
const FREE_TEXT: &[&str] = &[
    TEXT,
    "message",
    "error",
    "prefix",
    "url",
    "trace.name",
    "trace.slowest_step",
    "trace.steps.name",
    "trace.steps.error",
    "trace.steps.fields",
];

pub struct Vocabulary {
    /// Each field with a value of its type. A name that ends in a dot takes any key after it.
    fields: Vec<(String, Value<'static>)>,
    error_classes: Vec<String>,
    dependencies: Vec<String>,
}

impl Vocabulary {
    /// The user's own rules add classes and dependencies.
    pub fn new(config: &Config) -> Self {
        let mut fields = schema::fields();
        fields.push((TEXT.into(), Value::Text("")));
        let own = config.user_rules();
        let classes = ERROR_CLASSES.iter().copied();
        let dependencies = DEPENDENCIES.iter().copied();
        Self {
            fields,
            error_classes: classes.chain(own.iter().map(|rule| rule.class())).map(String::from).collect(),
            dependencies: dependencies
                .chain(own.iter().filter_map(|rule| rule.dependency()))
                .map(String::from)
                .collect(),
        }
    }

    /// A value of the field's type.
    pub fn example(&self, name: &str) -> Result<Value<'static>, String> {
        let is_named = |known: &str| {
            if known.ends_with('.') { name.len() > known.len() && name.starts_with(known) } else { known == name }
        };
        let Some((_, example)) = self.fields.iter().find(|(known, _)| is_named(known)) else {
            let known = match name {
                "level" => "severity",
                "code" => "status",
                "msg" => "message",
                "method" => "verb",
                _ => nearest(name, self.fields.iter().map(|(known, _)| known.as_str())),
            };
            return Err(format!("there is no field {name}; did you mean {known}?"));
        };
        if name.starts_with("kv.") && name[3..].contains(['-', '.']) {
            return Err(format!("there is no field {name}; did you mean kv.{}?", name[3..].replace(['-', '.'], "_")));
        }
        Ok(*example)
    }

    /// The values of a field that has a fixed set of them. Empty for the other fields.
    pub fn choices(&self, field: &str) -> Vec<&str> {
        match field {
            "severity" => Severity::ALL.iter().map(|value| value.name()).collect(),
            "kind" => Kind::ALL.iter().map(|value| value.name()).collect(),
            "format" => LogFormat::ALL.iter().map(|value| value.name()).collect(),
            "signal" => Cause::ALL.iter().map(|value| value.name()).collect(),
            "trace.kind" => TraceKind::ALL.iter().map(|value| value.name()).collect(),
            "trace.bottleneck" => Bottleneck::ALL.iter().map(|value| value.name()).collect(),
            "verb" => VERBS.to_vec(),
            "stage" => STAGES.to_vec(),
            "error_class" => self.error_classes.iter().map(String::as_str).collect(),
            "dependency" => self.dependencies.iter().map(String::as_str).collect(),
            _ => Vec::new(),
        }
    }

    /// `value` as records spell it. Case is ignored where records have only one spelling.
    pub fn spelling(&self, field: &str, value: &str) -> Result<String, String> {
        if field == "verb"
            && let Some(verb) = verb_of_method(value)
        {
            return Err(format!("verb has the audit log's terms, not HTTP's; did you mean {verb}?"));
        }
        if let Some((resource, subresource)) = value.split_once('/').filter(|_| field == "resource") {
            return Err(format!("did you mean 'resource={resource} AND subresource={subresource}'?"));
        }
        let choices = self.choices(field);
        if choices.is_empty() {
            return Ok(if LOWER_CASE.contains(&field) { value.to_lowercase() } else { value.into() });
        }
        match choices.iter().find(|choice| choice.eq_ignore_ascii_case(value)) {
            Some(choice) => Ok((*choice).into()),
            None => Err(format!("{field} is never {value}; did you mean {}?", nearest(value, choices.into_iter()))),
        }
    }
}

pub fn is_free_text(field: &str) -> bool {
    FREE_TEXT.contains(&field) || field.starts_with("kv.")
}

/// Whether a value of this field can be a name with a comma in it, as a certificate's subject or a browser's is.
pub fn may_have_comma(field: &str) -> bool {
    matches!(field, "user" | "impersonated_user" | "user_agent" | "name" | "path" | "audit_id")
}

fn verb_of_method(method: &str) -> Option<&'static str> {
    match method {
        "POST" => Some("create"),
        "PUT" => Some("update"),
        "APPLY" | "apply" => Some("patch"),
        _ => None,
    }
}

/// A name is as near as the nearest of its parts, so that `bottleneck` finds `trace.bottleneck`.
fn nearest<'a>(text: &str, names: impl Iterator<Item = &'a str>) -> &'a str {
    let text = text.to_lowercase();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let parts = name.split('.').chain(name.split('_')).map(|part| strsim::jaro_winkler(&text, part) - 0.02);
        parts.fold(strsim::jaro_winkler(&text, &name), f64::max)
    };
    names.min_by(|a, b| likeness(b).total_cmp(&likeness(a))).unwrap_or_default()
}
