//! The one place that names the record's fields. Every encoder is a [`Visitor`].

use super::{Event, LogFormat, Step, Time, Trace};

/// Receives fields in the record's order.
///
/// It is told of unknown fields too, as `None` or as an empty value, so a default [`Event`] lists the whole schema.
/// An encoder leaves them out.
pub trait Visitor {
    /// A string.
    fn text(&mut self, name: &'static str, value: &str);
    /// An integer.
    fn integer(&mut self, name: &'static str, value: Option<u64>);
    /// A finite float.
    fn float(&mut self, name: &'static str, value: Option<f64>);
    /// A boolean.
    fn flag(&mut self, name: &'static str, value: Option<bool>);
    /// An instant, which a record holds as RFC 3339 text.
    fn time(&mut self, name: &'static str, value: Option<Time>);
    /// A map of strings, whose keys come from the log.
    fn pairs(&mut self, name: &'static str, pairs: &[(&str, &str)]);
    /// A map of further fields.
    fn map<T: Fields>(&mut self, name: &'static str, value: Option<&T>);
    /// A list of such maps.
    fn list<T: Fields>(&mut self, name: &'static str, items: &[T]);
}

/// A value that a record holds as a map.
pub trait Fields: Default {
    /// Shows `visitor` each field once.
    fn visit(&self, visitor: &mut impl Visitor);
}

impl Fields for Event<'_> {
    #[inline(always)]
    fn visit(&self, visitor: &mut impl Visitor) {
        visitor.text("kind", self.kind.name());
        visitor.text("format", if self.format == LogFormat::Klog { "" } else { self.format.name() });
        visitor.text("severity", self.severity.map_or("", |severity| severity.name()));
        visitor.time("time", self.time);
        visitor.integer("pid", self.pid);
        visitor.text("file", self.file);
        visitor.integer("line", self.line);
        visitor.text("source", self.source);
        visitor.text("message", self.message);
        visitor.text("prefix", self.prefix);
        visitor.text("cluster", self.cluster);
        visitor.text("component", self.component);
        visitor.text("node", self.node);
        visitor.text("path", self.path);

        visitor.float("latency_ms", self.latency_ms);
        visitor.text("verb", self.request.verb);
        visitor.text("resource", self.request.resource);
        visitor.text("subresource", self.request.subresource);
        visitor.text("api_group", self.request.api_group);
        visitor.text("api_version", self.request.api_version);
        visitor.text("namespace", self.request.namespace);
        visitor.text("name", self.request.name);
        visitor.text("url", self.url);
        visitor.text("audit_id", self.audit_id);
        visitor.text("client", self.client);
        visitor.text("user_agent", self.user_agent);
        visitor.integer("status", self.status);
        visitor.text("user", self.user);
        visitor.text("impersonated_user", self.impersonated_user);
        visitor.text("stage", self.stage);
        visitor.flag("deprecated", self.deprecated.then_some(true));
        visitor.text("removed_in", self.removed_in);
        visitor.text("member", self.member);
        visitor.integer("request_bytes", self.request_bytes);
        visitor.integer("response_bytes", self.response_bytes);
        visitor.integer("response_count", self.response_count);

        visitor.text("error", self.error);
        visitor.text("error_class", self.error_class);
        visitor.text("dependency", self.dependency);
        visitor.text("webhook", self.webhook);
        visitor.flag("fail_open", self.fail_open);
        visitor.text("signal", self.signal.map_or("", |cause| cause.name()));
        match self.fingerprint {
            Some(fingerprint) => visitor.text("fingerprint", str::from_utf8(&hex(fingerprint)).unwrap_or_default()),
            None => visitor.text("fingerprint", ""),
        }
        visitor.flag("echo", self.echo.then_some(true));
        visitor.integer("repeats", self.repeats);
        visitor.time("last_time", self.last_time);

        visitor.pairs("kv", self.kv);
        visitor.map("trace", self.trace);
        visitor.flag("incomplete", self.incomplete.then_some(true));
        visitor.flag("continued", self.continued.then_some(true));
        visitor.flag("truncated", self.truncated.then_some(true));
        visitor.flag("redacted", self.redacted.then_some(true));
    }
}

impl Fields for Trace<'_> {
    #[inline(always)]
    fn visit(&self, visitor: &mut impl Visitor) {
        let mut digits = itoa::Buffer::new();
        visitor.text("id", self.id.map_or("", |id| digits.format(id)));
        visitor.text("name", self.name);
        visitor.text("kind", self.kind.map_or("", |kind| kind.name()));
        let spent = |share: Option<f64>| share.filter(|share| *share > 0.0);
        visitor.text("bottleneck", self.shares.map_or("", |shares| shares.bottleneck.name()));
        visitor.float("storage_ms", spent(self.shares.map(|shares| shares.storage_ms)));
        visitor.float("webhook_ms", spent(self.shares.map(|shares| shares.webhook_ms)));
        visitor.float("response_ms", spent(self.shares.map(|shares| shares.response_ms)));
        visitor.text("slowest_step", self.slowest_step.map_or("", |(name, _)| name));
        visitor.float("slowest_step_ms", self.slowest_step.map(|(_, duration)| duration));
        visitor.list("steps", self.steps);
    }
}

impl Fields for Step<'_> {
    #[inline(always)]
    fn visit(&self, visitor: &mut impl Visitor) {
        visitor.text("name", self.name);
        visitor.integer("depth", Some(self.depth.into()));
        visitor.float("duration_ms", self.duration_ms);
        visitor.text("error", self.error);
        visitor.text("fields", self.fields);
    }
}

/// Sixteen lower-case hexadecimal digits, as `{:016x}` prints them.
fn hex(value: u64) -> [u8; 16] {
    std::array::from_fn(|index| b"0123456789abcdef"[(value >> (60 - 4 * index)) as usize & 0xf])
}
