//! Serde for events: the map that a record holds under `klog`.

use super::entry::{Event, Labels};
use super::time::Time;
use super::visitor::{Fields, Visitor};
use serde::ser::{Serialize, SerializeMap, Serializer};

impl Serialize for Event<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        AsMap(self).serialize(serializer)
    }
}

impl Serialize for Labels<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        AsMap(self).serialize(serializer)
    }
}

struct AsMap<'a, T>(&'a T);

impl<T: Fields> Serialize for AsMap<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut entries = Entries { map: serializer.serialize_map(None)?, result: Ok(()) };
        self.0.visit(&mut entries);
        entries.result?;
        entries.map.end()
    }
}

struct AsList<'a, T>(&'a [T]);

impl<T: Fields> Serialize for AsList<'_, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(AsMap))
    }
}

struct AsPairs<'a>(&'a [(&'a str, &'a str)]);

impl Serialize for AsPairs<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().copied())
    }
}

/// Writes the fields that are known, up to the first error.
struct Entries<M: SerializeMap> {
    map: M,
    result: Result<(), M::Error>,
}

impl<M: SerializeMap> Entries<M> {
    #[inline]
    fn add(&mut self, name: &'static str, value: Option<impl Serialize>) {
        if let Some(value) = value.filter(|_| self.result.is_ok()) {
            self.result = self.map.serialize_entry(name, &value);
        }
    }
}

impl<M: SerializeMap> Visitor for Entries<M> {
    #[inline]
    fn text(&mut self, name: &'static str, value: &str) {
        self.add(name, Some(value).filter(|value| !value.is_empty()));
    }

    fn integer(&mut self, name: &'static str, value: Option<u64>) {
        self.add(name, value);
    }

    fn float(&mut self, name: &'static str, value: Option<f64>) {
        self.add(name, value);
    }

    fn flag(&mut self, name: &'static str, value: Option<bool>) {
        self.add(name, value);
    }

    fn time(&mut self, name: &'static str, value: Option<Time>) {
        self.add(name, value);
    }

    fn pairs(&mut self, name: &'static str, pairs: &[(&str, &str)]) {
        self.add(name, (!pairs.is_empty()).then_some(AsPairs(pairs)));
    }

    fn map<T: Fields>(&mut self, name: &'static str, value: Option<&T>) {
        self.add(name, value.map(AsMap));
    }

    fn list<T: Fields>(&mut self, name: &'static str, items: &[T]) {
        self.add(name, (!items.is_empty()).then_some(AsList(items)));
    }

    fn json(&mut self, name: &'static str, value: Option<&serde_json::Value>) {
        self.add(name, value);
    }
}
