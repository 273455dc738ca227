//! The incidents' cards, an opened incident, and the timeline's lanes.

use crate::browser::Browser;
use crate::logs::{self, entry, no_space, write_api_server};
use crate::report::page_of;
use crate::support::project;
use serde_json::json;
use std::collections::BTreeSet;

pub fn the_worst_is_first_with_its_node_its_words_and_its_advice(browser: &Browser) {
    browser.open_report(&project("examples/cluster"));
    let first = |part: &str| browser.text(&format!(".incident {part}"));
    assert_eq!(
        [first(".impact"), first(".place"), first(".reason")],
        ["degraded", "cp-2", "remote error: tls: expired certificate"]
    );
    assert_eq!(first(".advice code"), "kubeadm certs check-expiration");
    assert!(browser.shows(".incident .advice"));

    // The outage comes last in time.
    let webhook = r#"Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": connection refused"#;
    browser.open(&page_of(&(entry(60, 'W', "dispatcher.go:225", webhook) + &no_space(900))));
    assert_eq!(browser.texts(".impact"), ["outage", "degraded"]);
    assert_eq!(browser.text("h1"), "1 outage and 1 degradation");
}

pub fn long_evidence_is_whole_and_searchable(browser: &Browser) {
    let message = format!(
        "etcdserver: mvcc: database space exceeded: {}the key was /registry/zebra",
        "while storing it ".repeat(35)
    );
    let webhook = r#"Failed calling webhook, failing closed a.example.com: failed calling webhook "a.example.com": connection refused"#;
    browser
        .open(&page_of(&(entry(60, 'E', "status.go:71", &message) + &entry(900, 'W', "dispatcher.go:225", webhook))));
    browser.click(".incident");
    assert!(browser.text("#evidence code").ends_with(&message));
    browser.go("search=ZEBRA");
    assert!(browser.shows(".incident .evidence mark") && browser.text("#incident-matches").ends_with("1 of 2."));
    assert!(!browser.visible_text().contains("a.example.com failed"));
    assert_eq!(browser.text("#error-count"), "1");
}

pub fn an_incidents_own_errors_come_before_the_chronic_ones(browser: &Browser) {
    let chronic = |at| entry(at, 'E', "sync.go:9", "sync failed: i/o timeout").repeat(5);
    let second = |at| chronic(at) + &if (300..310).contains(&at) { no_space(at) } else { String::new() };
    browser.open(&page_of(&(0..600).map(second).collect::<String>()));
    assert!(browser.text(".message").contains("sync failed"));
    browser.click(".incident[data-cause=etcd_space]");
    assert_eq!(browser.texts("#own-messages summary .count"), ["10"]);
    assert!(browser.text(".message").contains("database space exceeded"));
    assert!(browser.text("#usual-messages .message").contains("sync failed"));
    assert!(browser.shows("#chart"));
}

pub fn a_dead_process_is_drawn_as_down_under_its_node(browser: &Browser) {
    browser.open_report(&project("examples/cluster"));
    assert_eq!(browser.texts(".node .label"), logs::NODES);
    browser.click(".incident[data-cause=bad_config]");
    let lane = |node: &str, part: &str| browser.boxes(&format!("[data-lane='{node} kube-apiserver'] {part}"));
    // Its logs 4 to 7 each have the one line of a failed start.
    assert_eq!(browser.texts("[data-lane='cp-2 kube-apiserver'] .end[aria-label^='failed to start']").len(), 4);
    let down: f64 = lane("cp-2", ".life.down").iter().map(|[_, _, width, _]| width).sum();
    assert!(down > browser.boxes(".shade")[0][2] / 2.0, "{down} pixels");
    assert!(lane("cp-1", ".life.down").is_empty() && lane("cp-3", ".life.down").is_empty());
    let has_band =
        browser.value("[...document.querySelectorAll('.node')].map(node => node.querySelector('.band') !== null)");
    assert_eq!(has_band, json!([false, true, false]));
}

pub fn a_killed_process_is_not_drawn_as_running_after_its_last_entry(browser: &Browser) {
    let start = |at| entry(at, 'I', "server.go:150", "Version: v1.34.3");
    let work = |seconds: std::ops::Range<i64>| seconds.map(|at| entry(at, 'I', "a.go:1", "ok")).collect::<String>();
    browser.open(&page_of(&[start(100), work(100..201), start(400), work(400..500)].concat()));
    assert_eq!(browser.texts(".lane .label"), ["kube-apiserver"]);
    let [left, _, width, _] = browser.boxes(".lane .track")[0];
    let seconds =
        |[from, _, length, _]: [f64; 4]| [from, from + length].map(|x| (100.0 + 400.0 * (x - left) / width).round());
    assert_eq!(seconds(browser.boxes(".lane .life.silent")[0]), [200.0, 400.0]);
    assert_eq!(seconds(browser.boxes(".lane .life.running")[0]), [100.0, 200.0]);
}

pub fn bars_grow_with_their_counts_and_classes_have_their_own_colours(browser: &Browser) {
    let folder = tempfile::tempdir().unwrap();
    let quiet = entry(0, 'I', "a.go:1", "up") + &entry(100, 'I', "a.go:1", "up");
    for (node, count) in [("cp-1", 1), ("cp-2", 40), ("cp-3", 3000)] {
        write_api_server(
            folder.path(),
            node,
            &(quiet.clone() + &entry(50, 'E', "a.go:1", "i/o timeout").repeat(count)),
        );
    }
    browser.open_report(folder.path());
    let heights: Vec<_> = browser.boxes(".lane path").iter().map(|[.., height]| *height).collect();
    assert!(heights[0] >= 2.0 && heights[1] > 2.0 * heights[0] && heights[2] > 3.0 * heights[1], "{heights:?}");

    browser.open_report(&project("examples/node"));
    let colours = browser.value("[...document.querySelectorAll('#legend .swatch')].map(node => node.style.background)");
    let colours: Vec<String> = serde_json::from_value(colours).unwrap();
    assert!(colours.len() > 8 && BTreeSet::from_iter(&colours).len() == colours.len(), "{colours:?}");
}

pub fn clusters_do_not_mix(browser: &Browser) {
    let folder = tempfile::tempdir().unwrap();
    write_api_server(&folder.path().join("east"), "cp-1", &(60..70).map(no_space).collect::<String>());
    write_api_server(&folder.path().join("west"), "cp-1", &(62..65).map(no_space).collect::<String>());
    browser.open_report(folder.path());
    assert_eq!(browser.text("#error-count"), "13");
    browser.click(".incident");
    assert!(browser.text(".incident .cluster").contains("east") && browser.texts(".node .label").len() == 1);
    assert_eq!(browser.text("#error-count"), "10");
}
