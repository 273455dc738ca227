//! Reads records from OpenSearch, Elasticsearch or Loki, and gives them to a command as a file's would be given.
//!
//! `plan` decides which records are fetched and which are only counted, `opensearch` and `loki` ask for them, and
//! `document` turns both into events. A group of counted records becomes one collapsed event.

mod arguments;
mod document;
mod endpoint;
mod http;
mod loki;
mod opensearch;
mod origin;
mod plan;
mod progress;
mod query;
mod search;

pub use arguments::StoreArguments;
pub use query::{Condition, Error, Narrowing, Outcome, Purpose, Query};

use super::consumer::Consumer;
use super::stop;
use super::terminal::list;
use document::Decoder;
use endpoint::Endpoint;
use http::Client;
use klog_filter::Config;
use plan::Plan;
use progress::Progress;
use search::{Document, Problem, Scope, Store};

/// Whatever the store does wrong is said on standard error, and makes the outcome partial.
pub fn read(
    arguments: &StoreArguments,
    query: &Query,
    config: &Config,
    consumer: &mut dyn Consumer,
) -> Result<Outcome, Error> {
    let (flag, url) = match (&arguments.opensearch, &arguments.loki) {
        (Some(url), _) => ("--opensearch", url.as_str()),
        (None, url) => ("--loki", url.as_deref().unwrap_or_default()),
    };
    let mut endpoint = Endpoint::new(url).map_err(|why| Error::Options(format!("{flag}: {why}")))?;
    if arguments.loki.is_some() {
        endpoint.add_header_from("X-Scope-OrgID", "STORE_TENANT").map_err(Error::Options)?;
        // Loki caches that a past time has no lines, and a node's backlog can arrive after that.
        endpoint.headers.push(("Cache-Control", ureq::http::HeaderValue::from_static("no-cache")));
    }
    let scope = Scope { since: query.since, until: query.until, cluster: query.cluster.clone() };
    let progress = Progress::new();
    let client = Client::new(&endpoint, &progress);
    let mut store: Box<dyn Store> = match arguments.loki {
        Some(_) => Box::new(loki::Loki::new(client, &scope, arguments.selector()).map_err(Error::Options)?),
        None => Box::new(opensearch::OpenSearch::new(client, &scope, arguments.index()).map_err(Error::Options)?),
    };

    let mut outcome = Outcome::default();
    let mut decoder = Decoder::new(query, config, consumer);
    let result = search(store.as_mut(), query, &mut decoder, &progress, &mut outcome);
    decoder.flush().map_err(Error::Output)?;
    match result {
        Ok(()) => {}
        Err(Problem::Output(error)) => return Err(Error::Output(error)),
        // A signal also interrupts the request that is under way.
        Err(_) if stop::is_asked() => outcome.is_stopped = true,
        Err(problem) => {
            let consequence = if outcome.records == 0 { "Nothing was read" } else { "The result is incomplete" };
            let problem = endpoint.without_secrets(&problem.to_string());
            outcome.notes.push(format!("{}: {}. {consequence}.", endpoint.url, problem.trim_end_matches('.')));
            outcome.is_partial = true;
        }
    }
    outcome.notes.iter().for_each(|note| progress.say(note));
    Ok(outcome)
}

fn search(
    store: &mut dyn Store,
    query: &Query,
    decoder: &mut Decoder,
    progress: &Progress,
    outcome: &mut Outcome,
) -> Result<(), Problem> {
    let plan = if store.open(&mut outcome.notes)? { Plan::new(query) } else { Plan::everything() };
    let mut take = |document: Document| {
        if stop::is_asked() {
            return Err(Problem::Stopped);
        }
        outcome.records += 1;
        progress.advance();
        decoder.add(document).map_err(Problem::Output)
    };
    progress.begin("Fetching records");
    store.records(&plan.one_by_one, query.purpose == Purpose::Show, &mut take)?;
    progress.begin("Counting routine records, in groups");
    for (filter, keys) in &plan.counted {
        store.groups(filter, keys, &mut |group| take(document::collapsed(group, query)))?;
    }
    if let (0, Some(cluster)) = (outcome.records, &query.cluster) {
        // This only helps with a misspelt name, so it does not matter if it fails.
        let clusters = store.clusters().unwrap_or_default();
        if !clusters.contains(cluster) {
            let others = if clusters.is_empty() { String::new() } else { format!(" It has {}.", list(&clusters)) };
            outcome.notes.push(format!("The store has no records of the cluster {cluster}.{others}"));
        }
    }
    Ok(())
}
