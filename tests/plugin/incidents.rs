//! Incidents in a real Fluent Bit: as records, as a gauge, and across a kill.

use crate::neighbours::NEEDS;
use crate::pipeline::*;
use crate::rig::Rig;
use crate::support::fluent_bit::{FluentBit, in_each};
use crate::support::process::free_port;
use crate::support::*;
use libtest_mimic::Trial;
use serde_json::{Value, json};

pub fn trials(hosts: &[FluentBit]) -> Vec<Trial> {
    in_each(hosts, "incidents::one_incident_across_a_kill", NEEDS, one_incident_across_a_kill)
}

/// The last seconds' refusals of a webhook.
fn refusals() -> Vec<String> {
    let now = jiff::Timestamp::now().as_second();
    (now - 8..now).map(webhook_refusal).collect()
}

fn wait_for_state(rig: &mut Rig, state: &str) -> Value {
    rig.process()
        .wait_for(state, |process| records(process).into_iter().find(|record| field(record, "incident.state") == state))
}

fn wait_for_gauge(rig: &mut Rig, port: u16, value: u8) {
    let series = r#"cause="webhook_failing",culprit="policy.example.com""#;
    rig.process().wait_for("the gauge", |_| {
        let reply = minreq::get(format!("http://127.0.0.1:{port}/api/v2/metrics/prometheus")).send().ok()?;
        let mut lines =
            reply.as_str().ok()?.lines().filter(|line| line.starts_with("fluentbit_filter_klog_incident_open{"));
        lines.any(|line| line.contains(series) && line.contains(&format!(r#"state="open"}} {value}"#))).then_some(())
    });
}

fn one_incident_across_a_kill(host: &FluentBit) {
    let (mut rig, port) = (Rig::new(host), free_port());
    rig.change(|pipeline| {
        pipeline.service(json!({"http_server": "on", "http_listen": "127.0.0.1", "http_port": port}))
    });
    rig.pipeline.filters =
        vec![klog_filter(json!({"state_file": rig.path("state"), "incidents": "node", "node": "cp-1"}))];
    rig.open_store();
    rig.start();
    rig.feed(&refusals());
    let opened = wait_for_state(&mut rig, "open");
    has(
        &opened,
        json!({"kind": "incident", "node": "cp-1", "incident.cause": "webhook_failing", "incident.revision": 1}),
    );
    wait_for_gauge(&mut rig, port, 1);
    rig.kill();
    rig.start();
    rig.feed(&refusals());
    wait_for_gauge(&mut rig, port, 1);
    let closed = wait_for_state(&mut rig, "closed");
    has(
        &closed,
        json!({"incident.id": field(&opened, "incident.id"), "incident.from": field(&opened, "incident.from")}),
    );
    assert!(field(&closed, "incident.revision").as_u64() > Some(1));
    wait_for_gauge(&mut rig, port, 0);
    rig.stop();
}
