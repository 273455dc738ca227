//! Notices a name in a filter that no entry has, when an entry has one like it: `resource=pod` for `pods`.
//!
//! Users, resources and namespaces are open sets, so a wrong one cannot be refused before the logs are read.

use super::schema::{self, Value};
use klog_filter::Event;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

pub struct NearMiss {
    field: String,
    wanted: String,
    is_found: AtomicBool,
    /// The shortest value that is like the wanted one.
    similar: Mutex<Option<String>>,
}

impl NearMiss {
    pub fn new(field: &str, wanted: &str) -> Self {
        Self { field: field.into(), wanted: wanted.into(), is_found: false.into(), similar: Mutex::default() }
    }

    pub fn observe(&self, event: &Event) {
        if self.is_found.load(Ordering::Relaxed) {
            return;
        }
        schema::values(event, &self.field, |value| match value {
            Value::Text(text) if text == self.wanted => self.is_found.store(true, Ordering::Relaxed),
            Value::Text(text) if self.is_like(text) => {
                let mut similar = self.similar.lock().unwrap_or_else(PoisonError::into_inner);
                if similar.as_deref().is_none_or(|best| (text.len(), text) < (best.len(), best)) {
                    *similar = Some(text.into());
                }
            }
            _ => {}
        });
    }

    /// It differs in case, has more around it, or lacks the wanted one's `.group`.
    fn is_like(&self, text: &str) -> bool {
        text.eq_ignore_ascii_case(&self.wanted)
            || text.contains(&self.wanted)
            || self.wanted.strip_prefix(text).is_some_and(|rest| rest.starts_with('.'))
    }

    pub fn warning(&self) -> Option<String> {
        let similar = self.similar.lock().unwrap_or_else(PoisonError::into_inner);
        let similar = similar.as_deref().filter(|_| !self.is_found.load(Ordering::Relaxed))?;
        Some(format!("No entry has {}={}. Did you mean {similar}?", self.field, self.wanted))
    }
}
