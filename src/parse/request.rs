//! What the API server makes of a method and a URL, and so what its audit log says.
//!
//! The rules are those of `RequestInfoFactory` in `k8s.io/apiserver/pkg/endpoints/request`.

pub use crate::event::Request;
use crate::scan;
use crate::text::{cut, lossy, run};
use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use percent_encoding::percent_decode_str;

/// An HTTP method, or one of the names that the API server's logs put in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Get,
    Head,
    Options,
    Watch,
    Post,
    Put,
    Patch,
    Delete,
}

impl Method {
    /// `CONNECT` is not here: it hides whether the audit log says `get` or `create`.
    pub fn parse(word: &str) -> Option<Self> {
        Some(match word {
            "GET" | "Get" | "LIST" | "List" => Self::Get,
            "HEAD" | "Head" => Self::Head,
            "OPTIONS" => Self::Options,
            "WATCH" | "WATCHLIST" | "WatchList" => Self::Watch,
            "POST" | "Post" | "Create" => Self::Post,
            "PUT" | "Put" | "Update" => Self::Put,
            "PATCH" | "Patch" | "APPLY" => Self::Patch,
            "DELETE" | "Delete" | "DELETECOLLECTION" | "DeleteCollection" => Self::Delete,
            _ => return None,
        })
    }

    /// The verb on one object, or on a collection.
    pub fn verb_on(self, is_collection: bool) -> &'static str {
        match self {
            Self::Get | Self::Head if is_collection => "list",
            Self::Get | Self::Head => "get",
            Self::Options => "",
            Self::Watch => "watch",
            Self::Post => "create",
            Self::Put => "update",
            Self::Patch => "patch",
            Self::Delete if is_collection => "deletecollection",
            Self::Delete => "delete",
        }
    }

    /// The verb on a path that is no resource.
    fn verb_elsewhere(self) -> &'static str {
        match self {
            Self::Get | Self::Watch => "get",
            Self::Head => "head",
            Self::Options => "options",
            Self::Post => "post",
            Self::Put => "put",
            Self::Patch => "patch",
            Self::Delete => "delete",
        }
    }
}

impl<'a> Request<'a> {
    /// From a request URI: percent-encoded, perhaps with a query.
    pub(crate) fn from_uri(method: Option<Method>, uri: &'a str, arena: &'a Bump) -> Self {
        let (path, query) = cut(uri, b'?').unwrap_or((uri, ""));
        let mut request = Self::from_path(method, decode(path, arena));
        if matches!(request.verb, "list" | "watch") && request.name.is_empty() && !query.is_empty() {
            let value = |name| query.split('&').find_map(|pair| pair.strip_prefix(name));
            if value("watch=").is_some_and(is_on) || query.split('&').any(|pair| pair == "watch") {
                request.verb = "watch";
            }
            request.name = value("fieldSelector=").and_then(|text| selected_name(decode(text, arena))).unwrap_or("");
        }
        request
    }

    /// From a decoded path, as traces print it.
    pub(crate) fn from_path(method: Option<Method>, path: &'a str) -> Self {
        let mut request = Self::default();
        if request.read_path(path).is_none() {
            return Self { verb: method.map_or("", Method::verb_elsewhere), ..Self::default() };
        }
        if request.verb.is_empty() {
            request.verb = method.map_or("", |method| method.verb_on(request.name.is_empty()));
        }
        request
    }

    /// Whether the connection stays open for as long as the client likes, so that its lifetime is no latency.
    /// These are the requests that the API server itself exempts from its timeout.
    pub(crate) fn is_long_running(&self, uri: &str) -> bool {
        match self.subresource {
            "exec" | "attach" | "portforward" | "log" => self.resource == "pods",
            "proxy" => true,
            _ => matches!(self.verb, "watch" | "proxy") || uri.starts_with("/debug/pprof/"),
        }
    }

    fn read_path(&mut self, path: &'a str) -> Option<()> {
        let bytes = path.as_bytes();
        let end = bytes.iter().rposition(|byte| *byte != b'/')? + 1;
        let path = &path[run(bytes, |byte| byte == b'/')..end];
        // No part after these can matter.
        let mut parts = [""; 9];
        let mut count = 0;
        let mut start = 0;
        let mut slashes = scan::all(path.as_bytes(), |block| block.equals(b'/'));
        while count < parts.len() && start <= path.len() {
            let slash = slashes.next().unwrap_or(path.len());
            parts[count] = &path[start..slash];
            count += 1;
            start = slash + 1;
        }
        let mut parts = parts[..count].iter().copied();
        let mut next = || parts.next();
        match next()? {
            "api" => {}
            "apis" => self.api_group = next()?,
            _ => return None,
        }
        self.api_version = next()?;
        let mut first = next()?;
        if matches!(first, "watch" | "proxy") {
            self.verb = first;
            first = next()?;
        }
        let mut parts = (first, next(), next());
        if let ("namespaces", Some(namespace), below) = parts {
            self.namespace = namespace;
            if let Some(resource) = below.filter(|below| !matches!(*below, "status" | "finalize")) {
                parts = (resource, next(), next());
            }
        }
        self.resource = parts.0;
        self.name = parts.1.unwrap_or("");
        if self.verb != "proxy" {
            self.subresource = parts.2.unwrap_or("");
        }
        Some(())
    }
}

/// How the API server reads a boolean in a query.
fn is_on(value: &str) -> bool {
    value != "0" && !value.eq_ignore_ascii_case("false")
}

/// The name in a field selector that asks for exactly one.
fn selected_name(selector: &str) -> Option<&str> {
    let name = selector.split(',').find_map(|term| term.strip_prefix("metadata.name="))?;
    let name = name.strip_prefix('=').unwrap_or(name);
    (!matches!(name, "." | "..") && !name.contains(['/', '%'])).then_some(name)
}

fn decode<'a>(text: &'a str, arena: &'a Bump) -> &'a str {
    match cut(text, b'%') {
        Some(_) => lossy(ArenaVec::from_iter_in(percent_decode_str(text), arena).into_bump_slice(), arena),
        None => text,
    }
}

/// The path and query of an absolute URL, or the URL itself if it is a path.
pub fn request_uri(url: &str) -> Option<&str> {
    match url.strip_prefix("https://").or_else(|| url.strip_prefix("http://")) {
        Some(rest) => rest.find('/').map(|slash| &rest[slash..]),
        None => url.starts_with('/').then_some(url),
    }
}

/// An address without its port.
pub fn host(address: &str) -> &str {
    match address.strip_prefix('[') {
        Some(bracketed) => crate::text::until(bracketed, b']'),
        None => cut(address, b':').filter(|(_, port)| !port.contains(':')).map_or(address, |(host, _)| host),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_are_named_as_in_the_audit_log() {
        let arena = Bump::new();
        // verb, group, version, namespace, resource, name, subresource
        for (request, want) in [
            ("GET /api/v1/namespaces/a/pods/p/log", "get||v1|a|pods|p|log"),
            ("GET /api/v1/namespaces/a/pods/p/proxy/x/y", "get||v1|a|pods|p|proxy"),
            ("GET /api/v1/pods?watch=true", "watch||v1||pods||"),
            ("GET /api/v1/pods?watch=false&allowWatchBookmarks=true", "list||v1||pods||"),
            ("GET /api/v1/pods/p?watch=1", "get||v1||pods|p|"),
            ("GET /api/v1/watch/namespaces/a/pods/p", "watch||v1|a|pods|p|"),
            ("GET /api/v1/proxy/nodes/n/stats", "proxy||v1||nodes|n|"),
            ("LIST /api/v1/nodes?fieldSelector=metadata.name%3Dn", "list||v1||nodes|n|"),
            ("LIST /api/v1/nodes?fieldSelector=metadata.name!%3Dn", "list||v1||nodes||"),
            ("GET /api/v1/namespaces", "list||v1||namespaces||"),
            ("DELETE /api/v1/namespaces/a", "delete||v1|a|namespaces|a|"),
            ("PUT /api/v1/namespaces/a/finalize", "update||v1|a|namespaces|a|finalize"),
            ("DELETE /apis/apps/v1/namespaces/a/deployments/", "deletecollection|apps|v1|a|deployments||"),
            ("APPLY /apis/g.io/v2/roles/system%3Aa/status", "patch|g.io|v2||roles|system:a|status"),
            ("CONNECT /api/v1/namespaces/a/pods/p/exec", "||v1|a|pods|p|exec"),
            ("GET /apis/apps/v1", "get||||||"),
            ("POST /healthz", "post||||||"),
        ] {
            let (method, uri) = request.split_once(' ').unwrap();
            let r = Request::from_uri(Method::parse(method), uri, &arena);
            let got = [r.verb, r.api_group, r.api_version, r.namespace, r.resource, r.name, r.subresource].join("|");
            assert_eq!(got, want, "{request}");
        }
    }

    #[test]
    fn ports_come_off_addresses() {
        let hosts = ["10.0.0.1:80", "10.0.0.1", "[::1]:80", "::1", "2001:db8::7"].map(host);
        assert_eq!(hosts, ["10.0.0.1", "10.0.0.1", "::1", "::1", "2001:db8::7"]);
    }
}
