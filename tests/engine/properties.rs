//! Promises that hold for any options, lines, cuts and timing.

use crate::support::*;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// Each `#` becomes a character that occurs nowhere else, so that it can be counted through any cut.
const LINES: &[&str] = &[
    "I0511 05:40:09.000001       1 a.go:1] printf #",
    "E0511 05:40:09.000001       1 a.go:1] \"closed #\" err=\"EOF\"",
    "W0511 05:40:09.000001       1 a.go:1] \"block #\" err=<",
    "F0511 05:40:09.000001       1 a.go:1] fatal #",
    "I0511 05:40:09.000001 1 a.go:1] joined # I0511 05:40:09.000001 1 a.go:1] # Trace[1]: ---\"#\" 1ms (05:40:09.000)",
    "I0511 05:40:09.000001       1 a.go:1] Trace[1]: \"Get #\" (11-May-2026 05:40:08.400) (total time: 600ms):",
    "I0511 05:40:09.000001       1 a.go:1] Trace[2]: \"#\" (started: 2026-05-11 05:40:08 +0000 UTC) (total time: 1s):",
    "Trace[1]: [\"nested #\" 5ms (05:40:08.400)",
    "Trace[1]: [600ms] [600ms] END",
    "Trace[2]: [1ms] [1ms] old step #",
    "Trace[2]: [1s] [1s] END",
    "Trace[3]: ---\"orphan #\" 1ms (05:40:09.000)]",
    "{\"ts\":1778478009000.5,\"caller\":\"a.go:1\",\"msg\":\"#\",\"v\":0}",
    "{\"ts\":1.5,\"caller\":\"a.go:1\",\"msg\":\"#\"}",
    "\tunmarked #",
    " > more=\"#\"",
    "",
    "panic: #",
    "goroutine 1 [running]: #",
    "level=info #",
];
/// Lines that can be collapsed. Their character, [`REPEATED`], is counted.
const REPEATS: &[&str] = &[
    "E0511 05:40:09.000001       1 b.go:1] printf ¤",
    "E0511 05:40:09.500000       1 b.go:1] printf ¤",
    "E0511 05:40:29.000001       1 b.go:1] printf ¤",
    "W0511 05:40:09.000001       1 b.go:2] \"closed ¤\" err=\"EOF\"",
    "I0511 05:40:39.000001       1 b.go:3] \"information ¤\"",
    r#"{"kind":"Event","auditID":"1","stage":"ResponseComplete","requestURI":"/api/v1/nodes/n","verb":"get","user":{"username":"¤"},"objectRef":{"resource":"nodes","name":"n"},"responseStatus":{"code":200},"requestReceivedTimestamp":"2026-05-11T05:40:09.000000Z","stageTimestamp":"2026-05-11T05:40:09.002000Z"}"#,
];
const REPEATED: char = '¤';
const WRAPPERS: &[&str] = &[
    "",
    "",
    "",
    "2026-05-11T05:40:09Z stderr F ",
    "2026-05-11T05:40:09Z stderr P ",
    "2026-05-11T05:40:09Z stdout F ",
    "May 11 05:40:09 a b[1]: ",
];
const FIRST_MARK: u32 = 0x4e00;

#[derive(Clone, Debug)]
struct Step {
    line: &'static str,
    wrapper: &'static str,
    tag: &'static str,
    /// The call ends after this line, this much time passes, and then the host does this.
    pause: Option<(u64, Then)>,
}

#[derive(Clone, Copy, Debug)]
enum Then {
    Takes,
    Refuses,
    /// It is killed, and its successor restores what was saved.
    Restarts,
}

fn steps(tags: &'static [&'static str]) -> impl Strategy<Value = Vec<Step>> {
    let then = prop_oneof![7 => Just(Then::Takes), 2 => Just(Then::Refuses), 1 => Just(Then::Restarts)];
    let pause = prop::option::weighted(0.3, (select(&[0, 10, 600, 5000, 70_000][..]), then));
    let step = (prop_oneof![select(LINES), select(REPEATS)], select(WRAPPERS), select(tags), pause)
        .prop_map(|(line, wrapper, tag, pause)| Step { line, wrapper, tag, pause });
    prop::collection::vec(step, 0..60)
}

fn options() -> impl Strategy<Value = Vec<(&'static str, &'static str)>> {
    let option =
        |name: &'static str, values: &'static [&'static str]| select(values).prop_map(move |value| (name, value));
    vec![
        option("envelope", &["auto", "cri", "none"]),
        option("hold", &["open", "all", "none"]),
        option("max_entry_bytes", &["64K", "64K", "150", "7"]),
        option("max_held_bytes", &["16M", "16M", "5K", "1K", "1"]),
        option("max_streams", &["4096", "2", "1"]),
        option("split_joined", &["auto", "on", "off"]),
        option("collapse_after", &["0", "1", "2"]),
        option("collapse_by", &["text", "fingerprint"]),
        option("collapse_window_ms", &["10000", "100"]),
        option("collapse_routine", &["on", "off"]),
        option("flush_timeout_ms", &["1000", "1"]),
        option("node", &["", "cp-1"]),
        option("redact", &["secrets", "off"]),
    ]
}

/// The records of an entry that is usually whole, and may be followed by a line that spoils it.
fn entry() -> impl Strategy<Value = Vec<String>> {
    let ordinary = r"[IWE](0101|0511|1130|0230) 05:40:[06]9\.000001       1 (handler|a)\.go:[12]\] [a-zµ]{0,70}( EOF)?";
    let trace = (select(&LINES[5..7]), select(&["", "\nclient", "\nTrace[1]: [1s] [1s] END"][..]), 0..3usize).prop_map(
        |(head, more, steps)| {
            let (step, end) = if head.contains("Trace[1]") { (LINES[7], LINES[8]) } else { (LINES[9], LINES[10]) };
            let steps = (0..steps).map(|index| format!("{step}{}", if index == 1 { more } else { "" }));
            [head.into()].into_iter().chain(steps).chain([end.into()]).collect()
        },
    );
    prop_oneof![
        4 => ordinary.prop_map(|line| vec![line]),
        3 => trace,
        2 => select(LINES).prop_map(|line| vec![line.into()]),
        1 => prop::collection::vec(select(LINES), 2..4).prop_map(|merged| vec![merged.join("\n")]),
    ]
}

struct Played {
    /// Every mark that went in, with its tag.
    marks: Vec<(char, String)>,
    /// Every delivery, with its tag.
    out: Vec<(String, Vec<u8>)>,
    /// How many entries the counters saw.
    entries: u64,
}

fn play(options: &[(&str, &str)], steps: &[Step]) -> Played {
    let (mut harness, mut marks, mut out, mut call) = (Harness::new(options), Vec::new(), Vec::new(), Vec::new());
    let counted = |harness: &Harness| harness.engine.stats().entries().map(|(.., count)| count).sum::<u64>();
    let mut entries = 0;
    for (index, step) in steps.iter().enumerate() {
        let mut mark = || {
            marks.push((char::from_u32(FIRST_MARK + marks.len() as u32).unwrap(), step.tag.to_owned()));
            marks[marks.len() - 1].0
        };
        let line: String = step.line.chars().map(|c| if c == '#' { mark() } else { c }).collect();
        marks.extend(line.contains(REPEATED).then(|| (REPEATED, step.tag.to_owned())));
        call.extend(event(&json!({"log": format!("{}{line}", step.wrapper)})));
        if step.pause.is_some() || steps.get(index + 1).is_none_or(|next| next.tag != step.tag) {
            out.push((step.tag.to_owned(), harness.process(step.tag, &std::mem::take(&mut call))));
        }
        match step.pause {
            Some((ms, Then::Takes)) => out.extend(harness.wait(ms)),
            Some((ms, Then::Refuses)) => {
                harness.now += ms;
                harness.engine.expire(harness.now, |_, _| false);
            }
            Some((_, Then::Restarts)) => {
                entries += counted(&harness);
                let saved = harness.engine.save();
                harness = Harness::new(options);
                harness.engine.restore(&saved, 0).unwrap();
            }
            None => {}
        }
    }
    harness.engine.drain(harness.now, |source, events| {
        out.push((String::from_utf8(source.tag.into()).unwrap(), events.into()));
        true
    });
    assert_eq!((harness.engine.next_deadline(), harness.engine.stats().panics), (None, 0));
    marks.sort();
    Played { marks, out, entries: entries + counted(&harness) }
}

fn all_events(Played { out, .. }: Played) -> Vec<u8> {
    out.into_iter().flat_map(|(_, events)| events).collect()
}

proptest! {
    // PROPTEST_CASES and PROPTEST_RNG_SEED widen the search.
    #![proptest_config(ProptestConfig {
        rng_seed: match ProptestConfig::default().rng_seed { RngSeed::Random => RngSeed::Fixed(1), seed => seed },
        cases: ProptestConfig::default().cases.max(2000),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn every_line_leaves_exactly_once_or_in_a_count_under_its_own_tag(mut options in options(), steps in steps(&["a", "a", "a", "b", "c"])) {
        options.push(("collapse_by", "text"));
        let Played { marks, out, .. } = play(&options, &steps);
        let mut left = Vec::new();
        for (tag, record) in out.iter().flat_map(|(tag, events)| bodies(events).into_iter().map(move |record| (tag, record))) {
            let text = record["log"].as_str().unwrap().repeat(field(&record, "repeats").as_u64().unwrap_or(1) as usize);
            left.extend(text.chars().filter(|c| !c.is_ascii()).map(|mark| (mark, tag.clone())));
        }
        left.sort();
        prop_assert_eq!(left, marks);
    }

    #[test]
    fn every_entry_that_is_counted_leaves_exactly_once_or_in_a_count(options in options(), steps in steps(&["a", "a", "b"])) {
        let played = play(&options, &steps);
        let entries = played.entries;
        let records = bodies(&all_events(played));
        let firsts = records.iter().filter(|record| field(record, "kind").is_string() && field(record, "continued").is_null());
        prop_assert_eq!(firsts.map(|record| field(record, "repeats").as_u64().unwrap_or(1)).sum::<u64>(), entries);
    }

    #[test]
    fn with_hold_all_the_cuts_change_nothing(mut options in options(), steps in steps(&["a"])) {
        options.push(("hold", "all"));
        let timeless = |keeps_cuts: bool| -> Vec<_> {
            steps.iter().map(|step| Step { pause: step.pause.filter(|_| keeps_cuts).map(|_| (0, Then::Takes)), ..step.clone() }).collect()
        };
        prop_assert_eq!(decode(&all_events(play(&options, &timeless(true)))), decode(&all_events(play(&options, &timeless(false)))));
    }

    #[test]
    fn filtering_twice_changes_nothing(envelope in select(&["none", "cri", "auto"][..]), keep in select(&["on", "off"][..]), steps in steps(&["a"])) {
        let options = [("envelope", envelope), ("keep_original", keep), ("hold", "all")];
        let once = all_events(play(&options, &steps.into_iter().map(|step| Step { pause: None, ..step }).collect::<Vec<_>>()));
        // A line that may start a crash waits, so other writers' lines can pass it.
        let by_writer = |events: &[u8]| {
            let mut records = bodies(events);
            records.sort_by_key(|record| (record["stream"].to_string(), record["log"].to_string().starts_with("\"May")));
            records
        };
        prop_assert_eq!(by_writer(&Harness::new(&options).finish(&once)), by_writer(&once));
    }

    #[test]
    fn damaged_lines_give_valid_records(file in select(fixtures("versions")), edits in prop::collection::vec(any::<(u16, u8)>(), 0..200)) {
        let mut text = read(file).into_bytes();
        text.truncate(6000);
        for (at, byte) in edits {
            let at = usize::from(at) % text.len();
            text[at] = byte;
        }
        let mut harness = Harness::new(&[("envelope", "auto")]);
        let out = harness.finish(&text.split(|byte| *byte == b'\n').flat_map(raw_event).collect::<Vec<_>>());
        prop_assert_eq!(harness.engine.stats().panics, 0);
        for event in decode(&out) {
            let fields = encode(&event[1]["klog"]);
            prop_assert!(rmp_serde::from_slice::<Value>(&fields).is_ok(), "{}", event);
        }
    }

    #[test]
    fn a_record_is_read_the_same_whatever_came_before_it(
        picks in prop::collection::vec((0..8usize, select(LINES), select(&[READ_AT, READ_AT + 1, u32::MAX - 2][..])), 0..12)
    ) {
        let events: Vec<_> = picks.iter().map(|&(shape, line, seconds)| event_at(seconds, &[
            json!({"log": line}),
            json!({"lag": line}),
            json!({"log": [line]}),
            json!({"file": "a", "log": line}),
            json!({"file": "b", "log": line}),
            json!({"klog": "a", "log": line}),
            json!({"log": line, "stream": "stderr"}),
            json!({"log": line, "stream": "stdout"}),
        ][shape])).collect();
        let options = [("hold", "all"), ("stream_keys", "file,stream")];
        let mut harness = Harness::new(&options);
        let one_by_one: Vec<_> = events.iter().flat_map(|event| harness.process("", event)).collect();
        prop_assert_eq!(decode(&Harness::new(&options).finish(&events.concat())), decode(&[one_by_one, harness.drain()].concat()));
    }

    #[test]
    fn a_run_of_entries_gives_what_their_lines_give_one_by_one(
        entries in prop::collection::vec((entry(), prop::option::weighted(0.1, (select(WRAPPERS), 0..3usize)), 0..2u32), 0..30),
        usual in select(&WRAPPERS[2..4]),
        // A record's keys are sorted, and a run takes only records that end with their text.
        other_key in select(&["a", "file", "klog", "z"][..]),
        mut options in options(),
        switches in any::<[bool; 2]>(),
    ) {
        let mut events = Vec::new();
        for (lines, odd_wrapper, delay) in &entries {
            for (index, line) in lines.iter().enumerate() {
                let wrapper = odd_wrapper.filter(|(_, at)| *at == index).map_or(usual, |(wrapper, _)| wrapper);
                events.push(event_at(READ_AT + delay, &json!({other_key: "x", "log": format!("{wrapper}{line}")})));
            }
        }
        let [keep, set] = switches.map(|on| if on { "on" } else { "off" });
        options.extend([("hold", "all"), ("keep_original", keep), ("set_timestamp", set)]);
        let (mut together, mut apart) = (Harness::new(&options), Harness::new(&options));
        let one_by_one: Vec<_> = events.iter().flat_map(|event| apart.process("tag", event)).collect();
        let (got, want) = (together.finish(&events.concat()), [one_by_one, apart.drain()].concat());
        prop_assert_eq!(decode(&got), decode(&want));
        prop_assert_eq!(got, want);
        prop_assert_eq!(together.engine.stats(), apart.engine.stats());
    }

    #[test]
    fn a_rule_that_matches_nothing_changes_nothing(
        source in "[0-9]{1,7} [a-z]{1,40}:[0-9]{1,6}",
        message in "[A-Zve\" /:=0-9(),.]{0,12}( [a-z]{0,90})?( failed| EOF| goroutine 1 \\[|\n\n)?",
        last in select(vec![&b""[..], b"", b"\xff", "µ".as_bytes()]),
    ) {
        static RULES: std::sync::LazyLock<std::path::PathBuf> = std::sync::LazyLock::new(|| {
            let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("unmatched-rule.json");
            std::fs::write(&path, r#"[{"regex": "§", "class": "other"}]"#).unwrap();
            path
        });
        let event = raw_event(&[format!("W0511 05:40:09.000001  {source}] {message}").as_bytes(), last].concat());
        let without = Harness::new(&[("keep_original", "off")]).finish(&event);
        let with_rule = Harness::new(&[("keep_original", "off"), ("rules_file", RULES.to_str().unwrap())]).finish(&event);
        prop_assert_eq!(decode(&without), decode(&with_rule));
    }
}
