//! Where a store is and how to log in to it, from its URL and the `STORE_` variables.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use percent_encoding::percent_decode_str;
use ureq::http::{HeaderValue, Uri};
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig};

pub struct Endpoint {
    /// The URL without credentials and without a slash at its end. It is safe to print.
    pub url: String,
    pub is_loopback: bool,
    pub headers: Vec<(&'static str, HeaderValue)>,
    pub tls: TlsConfig,
    /// What no message may contain, even if the server quotes it.
    secrets: Vec<String>,
}

impl Endpoint {
    /// No error quotes `url`, because it can hold a password.
    pub fn new(url: &str) -> Result<Self, String> {
        let expected = "expected a URL such as https://logs.example.com:9200, with no query";
        let uri: Uri = url.trim().parse().map_err(|_| expected)?;
        let (Some(scheme @ ("http" | "https")), Some(authority)) = (uri.scheme_str(), uri.authority()) else {
            return Err(expected.into());
        };
        let (login, address) = authority.as_str().rsplit_once('@').unwrap_or(("", authority.as_str()));
        // A password with a slash or a hash in it ends the authority early, and leaves a part of itself as the port.
        let has_bad_port = address != authority.host() && authority.port_u16().is_none();
        if uri.query().is_some() || has_bad_port || url.contains('#') || uri.path().contains('@') {
            return Err(format!("{expected}; give a password in STORE_PASSWORD"));
        }
        let host = authority.host().trim_matches(['[', ']']);
        let mut endpoint = Self {
            url: format!("{scheme}://{address}{}", uri.path().trim_end_matches('/')),
            is_loopback: host == "localhost" || host.parse().is_ok_and(|ip: std::net::IpAddr| ip.is_loopback()),
            headers: Vec::new(),
            tls: if scheme == "https" { tls()? } else { TlsConfig::default() },
            secrets: Vec::new(),
        };
        endpoint.log_in(login)?;
        Ok(endpoint)
    }

    /// Sends the value of a variable as a header, if it is set.
    pub fn add_header_from(&mut self, header: &'static str, name: &str) -> Result<(), String> {
        variable(name).map_or(Ok(()), |value| self.add_header(header, value.trim(), name))
    }

    pub fn without_secrets(&self, message: &str) -> String {
        self.secrets.iter().fold(message.into(), |message, secret| message.replace(secret, "(withheld)"))
    }

    /// Credentials in the URL come first, then an API key, then a user and a password.
    fn log_in(&mut self, login: &str) -> Result<(), String> {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let (user, password) = match (login, variable("STORE_API_KEY"), variable("STORE_USER")) {
            ("", Some(key), _) => {
                self.secrets.push(key.trim().into());
                return self.add_header("Authorization", &format!("ApiKey {}", key.trim()), "STORE_API_KEY");
            }
            ("", None, Some(user)) => (user, variable("STORE_PASSWORD")),
            ("", None, None) if variable("STORE_PASSWORD").is_some() => {
                return Err("STORE_PASSWORD is set, and STORE_USER is not".into());
            }
            ("", None, None) => return Ok(()),
            _ => match login.split_once(':') {
                Some((user, password)) => (decode(user), Some(decode(password))),
                None => (decode(login), variable("STORE_PASSWORD")),
            },
        };
        let encoded = BASE64_STANDARD.encode(format!("{user}:{}", password.as_deref().unwrap_or_default()));
        self.add_header("Authorization", &format!("Basic {encoded}"), "STORE_USER")?;
        self.secrets.push(encoded);
        self.secrets.extend(password.filter(|password| !password.is_empty()));
        Ok(())
    }

    fn add_header(&mut self, header: &'static str, value: &str, source: &str) -> Result<(), String> {
        let value = HeaderValue::from_str(value).map_err(|_| format!("{source} has a control character in it"))?;
        self.headers.push((header, value));
        Ok(())
    }
}

/// An empty variable counts as unset, as it does in the shipped configurations.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn tls() -> Result<TlsConfig, String> {
    let roots = certificates("STORE_CA_FILE")?.map_or(RootCerts::PlatformVerifier, |roots| roots.into());
    let identity = match (certificates("STORE_CERT_FILE")?, private_key("STORE_KEY_FILE")?) {
        (Some(chain), Some(key)) => Some(client_certificate(&chain, key)?),
        (None, None) => None,
        _ => return Err("a client certificate needs both STORE_CERT_FILE and STORE_KEY_FILE".into()),
    };
    Ok(TlsConfig::builder().root_certs(roots).client_cert(identity).build())
}

/// ureq panics on a key that is not the certificate's, so the pair is checked first.
fn client_certificate(chain: &[Certificate<'static>], key: PrivateKey<'static>) -> Result<ClientCert, String> {
    let unusable = |why: &dyn std::fmt::Display| format!("STORE_KEY_FILE is not the key of STORE_CERT_FILE: {why}");
    let certificates = chain.iter().map(|certificate| certificate.der().to_vec().into()).collect();
    let key_der = key.der().to_vec().try_into().map_err(|why: &str| unusable(&why))?;
    let provider = rustls::crypto::aws_lc_rs::default_provider();
    rustls::sign::CertifiedKey::from_der(certificates, key_der, &provider).map_err(|why| unusable(&why))?;
    Ok(ClientCert::new_with_certs(chain, key))
}

fn certificates(name: &str) -> Result<Option<Vec<Certificate<'static>>>, String> {
    pem_items(name, "certificate", |item| match item {
        PemItem::Certificate(certificate) => Some(certificate),
        _ => None,
    })
}

fn private_key(name: &str) -> Result<Option<PrivateKey<'static>>, String> {
    let keys = pem_items(name, "unencrypted private key", |item| match item {
        PemItem::PrivateKey(key) => Some(key),
        _ => None,
    });
    Ok(keys?.and_then(|keys| keys.into_iter().next()))
}

/// The wanted items of the PEM file that a variable names. There is at least one.
fn pem_items<T>(name: &str, what: &str, pick: fn(PemItem<'static>) -> Option<T>) -> Result<Option<Vec<T>>, String> {
    let Some(path) = variable(name) else { return Ok(None) };
    if path.contains("-----BEGIN") {
        return Err(format!("{name} holds a file's content, and should hold its path"));
    }
    let pem = std::fs::read(&path).map_err(|error| format!("{name}: {path}: {error}"))?;
    let items: Vec<_> = ureq::tls::parse_pem(&pem).map_while(Result::ok).filter_map(pick).collect();
    if items.is_empty() { Err(format!("{name}: {path} has no {what} in PEM format")) } else { Ok(Some(items)) }
}
