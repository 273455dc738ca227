//! The dashboard and the templates, as files. `tests/sinks` runs the queries.

use crate::support::{cookbook, read};
use serde_json::Value;

fn json_file(path: &str) -> Value {
    read(format!("plugin-conf/{path}")).parse().unwrap()
}

#[test]
fn a_panel_has_the_query_of_its_question() {
    let dashboard = json_file("loki/grafana-dashboard.json");
    let mut shared = 0;
    for recipe in cookbook::recipes() {
        for panel in dashboard["panels"].as_array().unwrap().iter().filter(|panel| panel["title"] == recipe.title) {
            let query = panel["targets"][0]["expr"].as_str().unwrap();
            let query = query.replace(r#", cluster=~"$cluster", node=~"$node""#, "");
            let query = query.replace("$__range", "1h").replace("$__auto", "1h");
            assert_eq!(query.replace("${audit_id:doublequote}", "\"AUDIT_ID\""), recipe.logql.replace("[24h]", "[1h]"));
            shared += 1;
        }
    }
    assert_eq!(shared, 10);
}

#[test]
fn no_template_deletes_anything() {
    for store in ["opensearch", "elasticsearch"] {
        let settings = &json_file(&format!("{store}/index-template.json"))["template"]["settings"];
        assert_eq!(*settings, serde_json::json!({"index.codec": "best_compression"}));
        assert!(json_file(&format!("{store}/retention-policy.json"))["policy"].to_string().contains("\"30d\""));
    }
}
