//! The name that an entry gives to what is at fault: a webhook, an API, a user, a flag or a file.

use super::names::{after, leading_address, value};
use super::request::client;
use crate::event::{Cause, Event, Kind};
use crate::signal::static_pod;
use regex::Regex;
use std::borrow::Cow;
use std::sync::LazyLock;

macro_rules! pattern {
    ($name:ident, $text:expr) => {
        static $name: LazyLock<Regex> = LazyLock::new(|| Regex::new($text).expect("the pattern is valid"));
    };
}

pattern!(
    SETTING,
    r#"(?-u)feature[ -]gate:? \\?"?([A-Z]\w+)|plugin:? \\?"?([A-Z]\w+)|not defined: (-[\w-]+)|(--[a-z][a-z0-9-]+)"#
);
pattern!(PATH, r#"(?-u)(?:^|[ "=])(/[\w.@-]+(?:/[\w.@-]+)+)"#);
pattern!(CERTIFICATE_FILE, r"(?-u)(/[\w./@-]+\.(?:crt|pem))\b");
pattern!(SOCKET, r"(?-u)(/[\w./@-]+\.sock(?:et)?)\b");

pattern!(API_SERVICE, &{
    let version = r"v[0-9]+(?:(?:alpha|beta)[0-9]+)?";
    let group = r"[a-z0-9-]+(?:\.[a-z0-9-]+)+";
    format!(r"(?-u)\b(?:({version})\.({group})|({group})/({version}))\b")
});

/// Compiles the patterns now, so that no filter call has to on a small stack.
pub fn prepare() {
    [&SETTING, &PATH, &CERTIFICATE_FILE, &SOCKET, &API_SERVICE]
        .into_iter()
        .for_each(|pattern| _ = LazyLock::force(pattern));
}

/// The culprit of `cause` that the entry names, or an empty string.
pub fn culprit<'a>(event: &Event<'a>, cause: Cause) -> Cow<'a, str> {
    let find = |pattern: &Regex| {
        let captures = [event.error, event.message].into_iter().find_map(|text| pattern.captures(text))?;
        captures.iter().skip(1).flatten().next().map(|found| found.as_str())
    };
    let name = match cause {
        Cause::AggregatedApi => return api_service(event).unwrap_or_default().into(),
        Cause::ConversionWebhook => return converted_kind(event).unwrap_or_default().into(),
        Cause::WebhookFailing => Some(event.webhook),
        // An audit event names a webhook that failed open, which need not be the slow one.
        Cause::WebhookSlow if event.kind == Kind::Audit => Some(value(event, "slow_webhook")),
        Cause::WebhookSlow => Some(event.webhook),
        Cause::Forbidden if event.user.is_empty() => refused_user(event),
        Cause::Forbidden | Cause::Throttled | Cause::Credentials => Some(client(event)),
        Cause::BadConfig if event.file == "file.go" => find(&PATH),
        Cause::BadConfig => find(&SETTING).or_else(|| find(&PATH)),
        Cause::DiskFull => find(&PATH),
        Cause::Certificate => find(&CERTIFICATE_FILE),
        Cause::Encryption => find(&SOCKET),
        Cause::AuthProvider => after(event, "://").map(leading_address),
        Cause::CrashLoop | Cause::StartFailed => static_pod(event),
        _ => None,
    };
    name.unwrap_or_default().into()
}

fn refused_user<'a>(event: &Event<'a>) -> Option<&'a str> {
    after(event, "forbidden: User ")?.trim_start_matches(['\\', '"']).split(['\\', '"']).next()
}

/// Such as `Widget.example.com`, from `conversion webhook for example.com/v1, Kind=Widget failed`.
fn converted_kind(event: &Event) -> Option<String> {
    let (group_version, rest) = after(event, "conversion webhook for ")?.split_once(", Kind=")?;
    let kind = rest.split(|c: char| !c.is_ascii_alphanumeric()).next()?;
    let group = group_version.split('/').next()?;
    // A list is converted as a whole, under the name of its kind's list.
    Some(format!("{}.{group}", kind.strip_suffix("List").filter(|kind| !kind.is_empty()).unwrap_or(kind)))
}

/// The name of the APIService that an entry is about, such as `v1beta1.metrics.k8s.io`.
fn api_service(event: &Event) -> Option<String> {
    let is_request = matches!(event.kind, Kind::Audit | Kind::RequestLog);
    let url = if is_request { event.url } else { "" };
    let mut texts = [url, event.message, event.error].into_iter().chain(event.kv.iter().map(|(_, value)| *value));
    let (_, [first, second]) = texts.find_map(|text| API_SERVICE.captures(text))?.extract();
    Some(if first.contains('.') { format!("{second}.{first}") } else { format!("{first}.{second}") })
}
