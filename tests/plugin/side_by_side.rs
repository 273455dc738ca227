//! `envelope` against tail's own parsers of the same name.

use crate::pipeline::*;
use crate::support::fluent_bit::{FluentBit, in_each};
use crate::support::*;
use libtest_mimic::Trial;
use serde_json::json;

pub fn trials(hosts: &[FluentBit]) -> Vec<Trial> {
    let case = |envelope| {
        in_each(hosts, &format!("same_as_tails_{envelope}_parser"), "tail stdout kubernetes", move |host| {
            compare(host, envelope)
        })
    };
    ["cri", "docker"].into_iter().flat_map(case).collect()
}

fn compare(host: &FluentBit, envelope: &str) {
    let text =
        format!("not klog\n{}{}\nlevel=info last", read("tests/fixtures/versions/1.29.4.log"), klog('I', "\"closed\""));
    let wrap = |(n, (text, is_whole)): (usize, (&str, bool))| {
        let time = format!("2026-12-25T10:00:00.{:09}Z", n * 1001);
        match envelope {
            "cri" => format!("{time} stderr {} {text}", if is_whole { 'F' } else { 'P' }),
            _ => format!(
                r#"{{"log":{},"stream":"stderr","time":"{time}"}}"#,
                json!(format!("{text}{}", if is_whole { "\n" } else { "" }))
            ),
        }
    };
    // Every third line comes in two parts.
    let parts = text.lines().enumerate().flat_map(|(n, line)| match line.split_at_checked(5).filter(|_| n % 3 == 0) {
        Some((start, rest)) => vec![(start, false), (rest, true)],
        None => vec![(line, true)],
    });
    let lines: Vec<_> = parts.enumerate().map(wrap).collect();
    let [ours, theirs] = [(json!({}), envelope), (json!({"multiline.parser": envelope}), "none")].map(|(input, envelope)| {
        let tag = format!("kube.apiserver-a_kube-system_kube-apiserver-{}.log", "0".repeat(64));
        let kubernetes = json!({"name": "kubernetes", "match": "*", "use_tag_for_meta": "on", "kube_url": "http://127.0.0.1:1", "kube_tag_prefix": "kube."});
        let filters = [klog_filter(json!({"envelope": envelope, "hold": "all"})), kubernetes];
        let mut process = Pipeline::tailing(&lines).input(with(input, json!({"tag": tag}))).filters(&filters).start(host);
        wait_for_records(&mut process, run(&[], &text).len())
    });
    ours.iter().zip(&theirs).for_each(|(ours, theirs)| assert_eq!(ours, theirs));
    assert_eq!(
        (&ours[0]["date"], &ours[0]["kubernetes"]["pod_name"]),
        (&json!("2026-12-25T10:00:00.000000Z"), &json!("apiserver-a"))
    );
}
