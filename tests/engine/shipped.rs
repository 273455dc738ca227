//! The files that we ship agree with the code and with each other.

use crate::support::*;
use klog_filter::event::{Event, Fields, Time, Visitor};
use serde_json::Value;
use std::collections::BTreeMap;

fn json_file(path: &str) -> Value {
    serde_json::from_str(&read(path)).unwrap()
}

#[test]
fn the_committed_header_is_current() {
    assert!(
        read("include/klog_filter.h") == include_str!(concat!(env!("OUT_DIR"), "/klog_filter.h")),
        "run `make header`"
    );
}

/// Every field that a record can have, whether or not a fixture has it: its dotted path, and the types that fit it.
#[derive(Default)]
struct Schema {
    prefix: String,
    fields: BTreeMap<String, &'static [&'static str]>,
}

impl Schema {
    fn of_records() -> BTreeMap<String, &'static [&'static str]> {
        let mut schema = Self::default();
        Event::default().visit(&mut schema);
        schema.fields
    }

    fn add(&mut self, name: &str, types: &'static [&'static str]) {
        assert!(self.fields.insert(format!("{}{name}", self.prefix), types).is_none(), "{name} is there twice");
    }

    fn add_inner<T: Fields>(&mut self, name: &str, types: &'static [&'static str]) {
        self.add(name, types);
        let mut inner = Self { prefix: format!("{}{name}.", self.prefix), ..Self::default() };
        T::default().visit(&mut inner);
        self.fields.extend(inner.fields);
    }
}

impl Visitor for Schema {
    fn text(&mut self, name: &'static str, _: &str) {
        self.add(name, &["keyword", "text"]);
    }
    fn integer(&mut self, name: &'static str, _: Option<u64>) {
        self.add(name, &["long", "integer"]);
    }
    fn float(&mut self, name: &'static str, _: Option<f64>) {
        self.add(name, &["double"]);
    }
    fn flag(&mut self, name: &'static str, _: Option<bool>) {
        self.add(name, &["boolean"]);
    }
    fn time(&mut self, name: &'static str, _: Option<Time>) {
        self.add(name, &["date_nanos"]);
    }
    fn pairs(&mut self, name: &'static str, _: &[(&str, &str)]) {
        self.add(name, &["flat_object", "flattened"]);
    }
    fn map<T: Fields>(&mut self, name: &'static str, _: Option<&T>) {
        self.add_inner::<T>(name, &["object"]);
    }
    fn list<T: Fields>(&mut self, name: &'static str, _: &[T]) {
        self.add_inner::<T>(name, &["nested"]);
    }
    fn json(&mut self, name: &'static str, _: Option<&Value>) {
        self.add(name, &["object"]);
    }
}

fn klog_mapping(template: &str) -> Value {
    json_file(template)["template"]["mappings"]["properties"]["klog"].take()
}

/// Each mapped field's dotted path and type.
fn mapped_types(mapping: &Value) -> BTreeMap<String, &str> {
    let mut types = BTreeMap::new();
    for (name, inner) in mapping["properties"].as_object().into_iter().flatten() {
        types.insert(name.clone(), inner["type"].as_str().unwrap_or("object"));
        types.extend(mapped_types(inner).into_iter().map(|(path, kind)| (format!("{name}.{path}"), kind)));
    }
    types
}

fn assert_mapped(path: &str, value: &Value, mapping: &Value) {
    match (value, mapping["type"].as_str()) {
        (Value::Array(items), Some("nested")) => items.iter().for_each(|item| assert_mapped(path, item, mapping)),
        (Value::Object(_), Some("flat_object" | "flattened")) | (Value::Bool(_), Some("boolean")) => {}
        (Value::Object(map), None | Some("nested")) => {
            map.iter()
                .for_each(|(key, value)| assert_mapped(&format!("{path}.{key}"), value, &mapping["properties"][key]));
        }
        (Value::String(_), Some("keyword" | "text" | "date_nanos")) => {}
        (Value::Number(number), Some(kind @ ("double" | "long" | "integer")))
            if number.is_f64() == (kind == "double") => {}
        _ => panic!("{path} is {value}, but is mapped as {mapping}"),
    }
}

#[test]
fn the_index_templates_map_every_field() {
    let logs = ["versions", "shapes", "node-1.34"].into_iter().flat_map(fixtures);
    let options = [("envelope", "auto"), ("formats", "all"), ("max_entry_bytes", "2K"), ("collapse_after", "1")];
    let (records, schema) =
        (logs.flat_map(|path| run(&options, &read(path))).collect::<Vec<_>>(), Schema::of_records());
    for store in ["opensearch", "elasticsearch"] {
        let mapping = klog_mapping(&format!("plugin-conf/{store}/index-template.json"));
        let mut mapped = mapped_types(&mapping);
        // An incident has the report's keys.
        mapped.retain(|path, _| !path.starts_with("incident."));
        assert_eq!(Vec::from_iter(mapped.keys()), Vec::from_iter(schema.keys()));
        for (path, kind) in mapped {
            assert!(schema[&path].contains(&kind), "{path} is mapped as {kind}");
        }
        for fields in records.iter().filter_map(|record| record.get("klog")) {
            assert_mapped("klog", fields, &mapping);
        }
    }
}

#[test]
fn released_fields_keep_their_types() {
    let old = klog_mapping("tests/fixtures/release/index-template.json");
    let new = klog_mapping("plugin-conf/opensearch/index-template.json");
    for (path, kind) in mapped_types(&old) {
        assert_eq!(mapped_types(&new).get(&path), Some(&kind), "{path}");
    }
}

#[test]
fn the_manual_names_every_field_class_and_option() {
    let (fields, options) = (read("docs/fields.md"), read("docs/options.md"));
    let schema = Schema::of_records();
    for name in schema
        .keys()
        .filter_map(|path| path.rsplit('.').next())
        .chain(klog_filter::RULES.iter().map(|rule| rule.class()))
    {
        assert!(fields.contains(&format!("`{name}`")) || fields.contains(&format!(".{name}`")), "{name}");
    }
    for option in klog_filter::OPTIONS {
        let default = if option.default.is_empty() { "none".into() } else { format!("`{}`", option.default) };
        // Two options can share a row.
        let is_its_row = |row: &str| {
            let mut cells = row.split(" | ");
            cells.next().is_some_and(|names| names.contains(&format!("`{}`", option.name)))
                && cells.next().is_some_and(|cell| cell.starts_with(&default))
        };
        assert!(options.lines().any(is_its_row), "{}", option.name);
    }
}

#[test]
fn the_manual_names_every_variable_and_the_manifests_set_those_that_are_required() {
    let folders = ["common", "opensearch", "elasticsearch", "loki", "opentelemetry", "prometheus"];
    let files = folders.iter().flat_map(|name| std::fs::read_dir(project("plugin-conf").join(name)).unwrap());
    let files =
        files.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some_and(|end| end == "yaml"));
    let (text, manual) = (files.map(read).collect::<String>(), read("docs/install.md"));
    for variable in text.split("${").skip(1).map(|rest| rest.split('}').next().unwrap()) {
        // The configurations set some for each other, under `env`.
        if text.contains(&format!("\n  {variable}: ")) {
            continue;
        }
        assert!(manual.contains(&format!("`{variable}`")), "{variable} in the manual");
        // The store's are in the secret.
        let is_required = !variable.starts_with("STORE_")
            && !["KLOG_JOURNAL", "KLOG_FILES", "KLOG_CLUSTER", "KLOG_COLLAPSE_ROUTINE"].contains(&variable);
        for manifest in ["daemonset", "helm-values"] {
            let is_set = read(format!("plugin-conf/kubernetes/{manifest}.yaml")).contains(&format!("name: {variable}"));
            assert_eq!(is_set, is_required, "{variable} in {manifest}");
        }
    }
}
