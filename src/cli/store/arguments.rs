//! The flags that name a store.

use clap::Args;

/// The shipped configurations write one index a day, such as `klog-2026.05.11`.
const DEFAULT_INDEX: &str = "klog-*";
/// The shipped configurations give every stream this label.
const DEFAULT_SELECTOR: &str = r#"{job="klog"}"#;

#[derive(Args)]
#[command(next_help_heading = "Store")]
pub struct StoreArguments {
    /// Read from OpenSearch or Elasticsearch, and not from files. Credentials come from STORE_USER and STORE_PASSWORD
    /// or STORE_API_KEY, and TLS files from STORE_CA_FILE, STORE_CERT_FILE and STORE_KEY_FILE
    #[arg(long, visible_alias = "elasticsearch", value_name = "URL", conflicts_with = "loki")]
    pub opensearch: Option<String>,
    /// The indices, aliases or data streams to search, separated by commas [default: klog-*]
    #[arg(long, value_name = "PATTERN", requires = "opensearch", conflicts_with = "loki")]
    index: Option<String>,
    /// Read from Loki, and not from files. It takes the same variables, and the tenant from STORE_TENANT
    #[arg(long, value_name = "URL")]
    pub loki: Option<String>,
    /// The streams to search [default: {job="klog"}]
    #[arg(long, value_name = "LOGQL", requires = "loki", conflicts_with = "opensearch")]
    selector: Option<String>,
}

impl StoreArguments {
    pub fn is_given(&self) -> bool {
        self.opensearch.is_some() || self.loki.is_some()
    }

    pub fn index(&self) -> &str {
        self.index.as_deref().unwrap_or(DEFAULT_INDEX).trim()
    }

    pub fn selector(&self) -> &str {
        self.selector.as_deref().unwrap_or(DEFAULT_SELECTOR).trim()
    }
}
