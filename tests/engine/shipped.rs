//! The files that we ship agree with the code and with each other.

use crate::support::*;
use serde_json::Value;
use std::collections::BTreeSet;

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

/// Every name that the output code can write, whether or not a fixture has it.
fn emitted_names() -> BTreeSet<String> {
    read("src/output.rs").split("encoded!(\"").skip(1).map(|rest| rest.split('"').next().unwrap().to_owned()).collect()
}

fn mapped_names(mapping: &Value) -> BTreeSet<String> {
    let properties = mapping["properties"].as_object().into_iter().flatten();
    properties.flat_map(|(name, inner)| mapped_names(inner).into_iter().chain([name.clone()])).collect()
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
    let logs = fixtures("versions").into_iter().chain(fixtures("shapes"));
    let records: Vec<_> =
        logs.flat_map(|path| run(&[("envelope", "auto"), ("max_entry_bytes", "2K")], &read(path))).collect();
    for store in ["opensearch", "elasticsearch"] {
        let mapping = &json_file(&format!("plugin-conf/{store}/index-template.json"))["template"]["mappings"]["properties"]
            ["klog"];
        assert_eq!(mapped_names(mapping), emitted_names());
        records
            .iter()
            .filter_map(|record| record.get("klog"))
            .for_each(|fields| assert_mapped("klog", fields, mapping));
    }
}

#[test]
fn the_manual_names_every_field_class_and_option() {
    let (fields, options) = (read("docs/fields.md"), read("docs/options.md"));
    for name in emitted_names().iter().map(String::as_str).chain(klog_filter::RULES.iter().map(|rule| rule.class())) {
        assert!(fields.contains(&format!("`{name}`")) || fields.contains(&format!(".{name}`")), "{name}");
    }
    for option in klog_filter::OPTIONS {
        let default = if option.default.is_empty() { "none".into() } else { format!("`{}`", option.default) };
        assert!(options.contains(&format!("| `{}` | {default}", option.name)), "{}", option.name);
    }
}

#[test]
fn the_dashboard_has_the_cookbooks_queries() {
    let dashboard = json_file("plugin-conf/loki/grafana-dashboard.json");
    let panel = |panel: &Value| {
        let query = panel["targets"][0]["expr"].as_str().unwrap().replace("$__range", "1h").replace("$__auto", "1h");
        (panel["title"].as_str().unwrap().to_owned(), query.replace("$audit_id", "AUDIT_ID"))
    };
    let recipes = cookbook::recipes().into_iter().map(|recipe| (recipe.title, recipe.logql));
    assert_eq!(
        dashboard["panels"].as_array().unwrap().iter().map(panel).collect::<Vec<_>>(),
        recipes.collect::<Vec<_>>()
    );
}

#[test]
fn the_manifests_set_every_variable_that_the_configurations_read() {
    let files = [
        "common/service",
        "common/containers",
        "common/journal",
        "opensearch/fluent-bit",
        "elasticsearch/fluent-bit",
        "loki/fluent-bit",
        "prometheus/fluent-bit",
    ];
    let text: String = files.iter().map(|name| read(format!("plugin-conf/{name}.yaml"))).collect();
    // The rest are in the secret.
    for variable in
        text.split("${").skip(1).map(|rest| rest.split('}').next().unwrap()).filter(|name| !name.starts_with("STORE_"))
    {
        for manifest in ["daemonset", "helm-values"] {
            assert!(
                read(format!("plugin-conf/kubernetes/{manifest}.yaml")).contains(&format!("name: {variable}")),
                "{variable} in {manifest}"
            );
        }
    }
}
