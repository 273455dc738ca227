//! The address, the mouse and the keyboard.

use crate::browser::{Browser, ENTER, RIGHT, TAB};
use crate::support::project;
use serde_json::{Value, json};

/// The first and the last second of the day that the timeline shows.
fn period(browser: &Browser) -> [i64; 2] {
    let range = browser.text("#range");
    [&range[11..19], &range[23..31]]
        .map(|time| time.split(':').fold(0, |sum, part| 60 * sum + part.parse::<i64>().unwrap()))
}

/// All that a view shows.
fn state(browser: &Browser) -> Value {
    browser.value(
        "[location.hash, document.getElementById('search').value, document.getElementById('workspace').innerText]",
    )
}

pub fn the_view_survives_a_reload_and_back_undoes_a_step(browser: &Browser) {
    browser.open_report(&project("examples/cluster"));
    let mut states = vec![state(browser)];
    browser.click(".incident[data-cause=etcd_network]");
    states.push(state(browser));
    browser.drag(".lane .track", [0.25, 0.75]);
    states.push(state(browser));
    browser.press("/no leader".chars());
    let last = state(browser);
    assert!(
        ["incident=3&from=", "&search=no+leader"].iter().all(|part| last[0].as_str().unwrap().contains(part)),
        "{}",
        last[0]
    );

    browser.post("/refresh", json!({}));
    assert_eq!(state(browser), last);
    for earlier in states.iter().rev() {
        browser.post("/back", json!({}));
        assert_eq!(&state(browser), earlier);
    }
}

pub fn an_address_that_makes_no_sense_shows_everything(browser: &Browser) {
    browser.open_report(&project("examples/cluster"));
    let whole = (period(browser), browser.totals());
    for address in [
        "incident=99",
        "incident=1.5",
        "from=soon&to=%",
        "from=2031-01-01&to=2031-01-02",
        "from=1999-01-01&to=2999-01-01",
    ] {
        browser.go(address);
        assert_eq!((period(browser), browser.totals()), whole, "{address}");
    }
}

pub fn the_mouse_zooms_and_filters(browser: &Browser) {
    browser.open_report(&project("examples/node"));
    let [first, last] = period(browser);
    browser.drag(".lane .track", [0.5, 0.75]);
    let [from, to] = period(browser);
    assert!((from - (first + last) / 2).abs() <= 2 && (to - (first + 3 * last) / 4).abs() <= 2, "{from} to {to}");
    browser.click("#reset");
    assert_eq!(period(browser), [first, last]);
    browser.click("#class option[value=slow_disk]");
    let messages = browser.texts(".message");
    assert!(!messages.is_empty() && messages.iter().all(|message| message.contains("fdatasync")), "{messages:?}");
    browser.click("#component option[value=kube-scheduler]");
    assert_eq!(browser.texts(".message"), [""; 0]);
    browser.click("#reset");
    browser.click(".bands .band[href='#incident=2']");
    assert_eq!(browser.text("#opened .rank"), "2");
}

pub fn it_works_by_keyboard(browser: &Browser) {
    browser.open_report(&project("examples/node"));
    let whole = period(browser);
    browser.press([TAB, ENTER]);
    assert_eq!(browser.text("#opened .rank"), "1");
    assert_ne!(period(browser), whole);
    // From the search, past three lists and five buttons, to the timeline.
    browser.press(['/'].into_iter().chain([TAB; 9]).chain(['0']));
    assert_eq!(period(browser), whole);
    browser.press(['+', RIGHT]);
    let [from, to] = period(browser);
    assert!((from - (5 * whole[0] + 3 * whole[1]) / 8).abs() <= 1 && to < whole[1], "{from} to {to}");
    browser.press("0/no leader".chars());
    let marks = browser.texts(".message mark");
    assert!(!marks.is_empty() && marks.iter().all(|mark| mark.to_lowercase() == "no leader"), "{marks:?}");
}
