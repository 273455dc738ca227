//! Memory stays bounded, whatever comes in.

use crate::*;
use std::io::{BufRead, BufReader};

/// Streams `piece(n)` for each `n`. Returns the peak memory in megabytes, and what `read` makes of the output.
fn measure<T: Send + 'static>(
    arguments: &[&str],
    count: usize,
    piece: impl Fn(usize) -> String,
    read: fn(BufReader<std::process::ChildStdout>) -> T,
) -> (u64, T) {
    let mut child = command(arguments).spawn().unwrap();
    let (mut input, output) = (std::io::BufWriter::new(child.stdin.take().unwrap()), child.stdout.take().unwrap());
    let output = std::thread::spawn(move || read(BufReader::new(output)));
    (0..count).map(piece).for_each(|text| input.write_all(text.as_bytes()).unwrap());
    let peak = process::peak_mb(&child);
    drop(input);
    assert!(child.wait().unwrap().success());
    (peak, output.join().unwrap())
}

fn parse(count: usize, piece: impl Fn(usize) -> String) -> (u64, usize) {
    measure(&["parse"], count, piece, |output| output.split(b'\n').count())
}

fn report(form: &str, count: usize, piece: impl Fn(usize) -> String) -> (u64, String) {
    measure(&["report", form], count, piece, |output| std::io::read_to_string(output).unwrap())
}

#[test]
fn endless_traces_and_an_endless_entry_stay_under_64_mb() {
    let (memory, records) = parse(700_000, |id| trace(id)[0].clone() + "\n");
    assert!(memory < 64 && records == 700_000, "{memory} MB, {records} records");
    let (memory, records) = parse(100_000, |n| if n == 0 { klog('F', "x") } else { "y".repeat(999) } + "\n");
    assert!(memory < 64 && records > 1500, "{memory} MB, {records} records");
}

#[test]
fn one_line_of_200_mb_leaves_whole_in_pieces() {
    let piece = |n| if n == 0 { klog('E', "") } else { "Y".repeat(1_000_000) };
    let count = |output: BufReader<_>| {
        let text = |line: std::io::Result<String>| serde_json::from_str::<Value>(&line.unwrap()).unwrap()["log"].take();
        output
            .lines()
            .map(|line| text(line).as_str().unwrap().bytes().filter(|byte| *byte == b'Y').count())
            .sum::<usize>()
    };
    let (memory, letters) = measure(&["parse"], 201, piece, count);
    assert!(memory < 128 && letters == 200_000_000, "{memory} MB, {letters} letters");
}

#[test]
fn ever_new_names_are_counted_and_the_report_says_what_it_left_out() {
    let failing = |n: usize| {
        let name = format!("{}{n}.example.com", "w".repeat(100));
        let text = format!(
            r#"Failed calling webhook, failing closed {name}: failed calling webhook "{name}": connection refused"#
        );
        entry(n as u64 * 50, 'W', "dispatcher.go:225", &text)
    };
    let (memory, text) = report("--json", 400_000, failing);
    let report: Value = serde_json::from_str(&text).unwrap();
    assert!(memory < 128, "{memory} MB");
    assert_eq!((&report["failures"], &report["failed_requests"]), (&json!(400_000), &json!(400_000)));
    assert!(report["left_out"]["webhook_entries"].as_u64() > Some(390_000));
}

#[test]
fn the_page_stays_under_5_mb_when_all_its_text_has_to_be_escaped() {
    let word = |n: usize| n.to_string().bytes().map(|digit| char::from(digit + 49)).collect::<String>();
    let piece = |n: usize| {
        let (ms, noise) = (n as u64 * 700 + 9000, "<&\u{1}".repeat(300));
        entry(ms, 'E', "a.go:1", &format!("{} {noise} timeout", word(n))) + &slow_trace(ms, 9000).replace("Txn", &noise)
    };
    let (memory, page) = report("--html", 20_000, piece);
    assert!(memory < 128 && (1_000_000..5_000_000).contains(&page.len()), "{memory} MB, {} bytes", page.len());
}

#[test]
fn an_overload_is_found_after_more_slow_requests_than_the_tables_keep() {
    let list = |n: usize| match n as u64 {
        n @ ..260_000 => audit(1000 + n * 200, 600, "get", "backup", 200, json!({})),
        n => audit(60_000_000 + (n - 260_000) * 200, 4000, "list", "greedy", 200, json!({})),
    };
    let (memory, text) = report("--json", 260_060, list);
    let report: Value = serde_json::from_str(&text).unwrap();
    assert!(memory < 128, "{memory} MB");
    assert_eq!((&report["slow_requests"], &report["left_out"]["slow_requests"]), (&json!(260_060), &json!(60_060)));
    assert_eq!((&report["incidents"][0]["culprit"], &report["stalls"][0]["requests"]), (&json!("greedy"), &json!(60)));
}
