//! A phone, paper and dark mode.

use crate::browser::Browser;
use crate::support::project;
use serde_json::json;

pub fn it_fits_a_phone(browser: &Browser) {
    let phone = json!({"width": 390, "height": 844, "deviceScaleFactor": 2, "mobile": true});
    browser.devtools("Emulation.setDeviceMetricsOverride", phone);
    browser.open_report(&project("examples/cluster"));
    let width = || browser.value("[innerWidth, document.documentElement.scrollWidth]");
    assert_eq!(width(), json!([390, 390]));
    browser.click("#to-timeline");
    assert!(browser.shows(".node"));
    browser.click(".incident h3");
    assert!(browser.shows("#opened") && browser.shows(".node"));
    browser.value("document.querySelectorAll('details').forEach(row => row.open = true)");
    assert_eq!(width(), json!([390, 390]));
    assert_eq!(browser.texts(".node .label"), ["cp-1", "cp-2", "cp-3"]);
    let cut = "[...document.querySelectorAll('.label')].filter(label => label.scrollWidth > label.clientWidth).length";
    assert_eq!(browser.value(cut), json!(0));
}

pub fn paper_has_the_bars_and_the_evidence(browser: &Browser) {
    browser.open_report(&project("examples/cluster"));
    let lines = browser.texts(".incident .evidence code");
    assert!(lines.len() > 10 && !browser.visible_text().contains(&lines[0]));
    let dark_print = json!({"media": "print", "features": [{"name": "prefers-color-scheme", "value": "dark"}]});
    browser.devtools("Emulation.setEmulatedMedia", dark_print);
    let text = browser.visible_text();
    assert!(lines.iter().all(|line| text.contains(line.trim())));
    assert_eq!(browser.value("getComputedStyle(document.body).backgroundColor"), json!("rgb(255, 255, 255)"));
    // A browser prints the fill of a shape, and a background only if it is told to.
    assert!(browser.boxes(".lane path[fill]").iter().filter(|[.., height]| *height > 0.0).count() > 10);
    assert_eq!(
        browser.value("getComputedStyle(document.querySelector('.life.down')).printColorAdjust"),
        json!("exact")
    );
}

pub fn it_follows_dark_mode(browser: &Browser) {
    browser.open_report(&project("examples/cluster"));
    let brightness = |scheme| {
        let features = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
        browser.devtools("Emulation.setEmulatedMedia", features);
        ["backgroundColor", "color"]
            .map(|part| browser.value(&format!(r"Number(getComputedStyle(document.body).{part}.match(/\d+/)) > 128")))
    };
    assert_eq!((brightness("light"), brightness("dark")), ([json!(true), json!(false)], [json!(false), json!(true)]));
}
