//! Requests to a store. A busy store is asked again after a wait, and a redirect is never followed.

use super::endpoint::Endpoint;
use super::progress::Progress;
use super::search::Problem;
use crate::cli::stop;
use crate::cli::terminal::fit;
use serde_json::Value;
use std::io::Read;
use std::time::{Duration, Instant};
use ureq::http::{Method, Request, Response};
use ureq::{Agent, Body, BodyReader};

/// The waits double from the first, so a store that stays busy is given up after 15.5 s.
const FIRST_WAIT: Duration = Duration::from_millis(500);
const MAX_RETRIES: u32 = 5;
/// A store that asks for a longer wait than this has refused.
const MAX_WAIT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
/// Longer than Loki's own limit on a query, so that its message arrives first.
const REPLY_TIMEOUT: Duration = Duration::from_secs(330);
const MAX_ERROR_BYTES: u64 = 64 << 10;
const MAX_ERROR_CHARACTERS: usize = 400;

pub struct Client<'a> {
    agent: Agent,
    endpoint: &'a Endpoint,
    pub progress: &'a Progress,
}

impl<'a> Client<'a> {
    pub fn new(endpoint: &'a Endpoint, progress: &'a Progress) -> Self {
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(ureq::Proxy::try_from_env().filter(|_| !endpoint.is_loopback))
            .tls_config(endpoint.tls.clone())
            .user_agent(concat!("klog-filter/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_recv_response(Some(REPLY_TIMEOUT))
            .timeout_recv_body(Some(REPLY_TIMEOUT));
        Self { agent: config.build().new_agent(), endpoint, progress }
    }

    /// The body of a successful reply.
    pub fn post(&self, path: &str, content_type: &str, body: &str) -> Result<BodyReader<'static>, Problem> {
        let mut retries = 0;
        loop {
            if stop::is_asked() {
                return Err(Problem::Stopped);
            }
            let reply = self.send(Method::POST, path, content_type, body)?;
            if reply.status().is_success() {
                return Ok(reply.into_body().into_reader());
            }
            let wait = retry_after(&reply).unwrap_or(FIRST_WAIT * 2u32.pow(retries));
            let is_busy = matches!(reply.status().as_u16(), 429 | 502 | 503);
            if !is_busy || retries == MAX_RETRIES || wait > MAX_WAIT {
                return Err(self.refusal(reply));
            }
            self.progress.waiting(reply.status().as_u16(), wait);
            sleep(wait);
            retries += 1;
        }
    }

    /// Frees something that the store would also free by itself later, so a failure does not matter.
    pub fn delete(&self, path: &str, json: &str) {
        let _ = self.send(Method::DELETE, path, "application/json", json);
    }

    fn send(&self, method: Method, path: &str, content_type: &str, body: &str) -> Result<Response<Body>, Problem> {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.endpoint.url));
        for (name, value) in &self.endpoint.headers {
            request = request.header(*name, value);
        }
        let request = request.header("Content-Type", content_type).body(body);
        request.map_err(ureq::Error::from).and_then(|request| self.agent.run(request)).map_err(|error| {
            let hint = match error.to_string() {
                text if text.contains("UnknownIssuer") => "; name the CA that signed it in STORE_CA_FILE",
                text if text.contains("CertificateRequired") => "; set STORE_CERT_FILE and STORE_KEY_FILE",
                _ => "",
            };
            Problem::Failed(format!("no reply: {error}{hint}"))
        })
    }

    fn refusal(&self, reply: Response<Body>) -> Problem {
        let status = reply.status();
        if status.is_redirection() {
            let target = reply.headers().get("Location").and_then(|value| value.to_str().ok()).unwrap_or_default();
            let target = target.split('?').next().and_then(|url| url.rsplit('@').next()).unwrap_or_default();
            let reason = format!("it redirects to {target}, and redirects are not followed; give the store's own URL");
            return Problem::Refused { status: status.as_u16(), reason };
        }
        let mut body = Vec::new();
        // The status alone is a usable message.
        let _ = reply.into_body().into_reader().take(MAX_ERROR_BYTES).read_to_end(&mut body);
        let reason = match serde_json::from_slice::<Value>(&body).ok().and_then(|json| reason(&json)) {
            Some(reason) => reason,
            None => String::from_utf8_lossy(&body).split_whitespace().collect::<Vec<_>>().join(" "),
        };
        // Secrets go before the text is cut, or a part of one could remain.
        let reason = fit(&self.endpoint.without_secrets(&reason), MAX_ERROR_CHARACTERS);
        Problem::Refused { status: status.as_u16(), reason }
    }
}

/// The innermost explanation in an error of OpenSearch, Elasticsearch or Loki.
fn reason(json: &Value) -> Option<String> {
    let places = ["/error/root_cause/0/reason", "/error/caused_by/reason", "/error/reason", "/error", "/message"];
    places.iter().find_map(|place| json.pointer(place)?.as_str().filter(|text| !text.is_empty())).map(String::from)
}

/// The header has seconds, or a date.
fn retry_after(reply: &Response<Body>) -> Option<Duration> {
    let value = reply.headers().get("Retry-After")?.to_str().ok()?.trim();
    value.parse().ok().map(Duration::from_secs).or_else(|| {
        let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        time.duration_since(jiff::Timestamp::now()).try_into().ok()
    })
}

/// Ends early on a signal.
fn sleep(wait: Duration) {
    let start = Instant::now();
    while start.elapsed() < wait && !stop::is_asked() {
        std::thread::sleep(Duration::from_millis(20));
    }
}
