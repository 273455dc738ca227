# promtool test rules alerts.test.yaml
#
# There is a sample a minute. "_x5 1x9 0x30" is an incident that opens at minute 5 and closes at minute 15.

rule_files: [alerts.yaml]

tests:
  - name: a slow disk fires while its incident is open, and names the node of the cause
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="etcd_disk", impact="outage", state="open", exported_node="cp-2,cp-3"}
        values: _x5 1x9 0x30
    alert_rule_test:
      - {eval_time: 4m, alertname: KlogEtcdDiskSlow, exp_alerts: []}
      - eval_time: 5m
        alertname: KlogEtcdDiskSlow
        exp_alerts:
          - exp_labels: {severity: critical, job: klog, instance: cp-1, node: "cp-2,cp-3", cause: etcd_disk, impact: outage, state: open}
            exp_annotations:
              summary: "etcd_disk on cp-2,cp-3; impact: outage."
              runbook_url: docs/alerts.md#klogetcddiskslow
      - {eval_time: 15m, alertname: KlogEtcdDiskSlow, exp_alerts: []}
    promql_expr_test:
      - {eval_time: 5m, expr: 'count(ALERTS) or vector(0)', exp_samples: [{labels: '{}', value: 1}]}

  - name: each cause fires one alert, whose severity follows the impact
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="etcd_space", impact="outage", state="open"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="etcd_election", impact="none", state="open"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="etcd_slow", impact="degraded", state="open"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="webhook_slow", impact="degraded", state="open", culprit="a.example.com"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="crash", impact="outage", state="open", culprit="kube-apiserver"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="credentials", impact="degraded", state="open"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="apiserver_down", impact="outage", state="open"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="aggregated_api", impact="degraded", state="open", culprit="v1beta1.metrics.k8s.io"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="client_load", impact="degraded", state="open", culprit="dana"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="bad_config", impact="outage", state="open", culprit="--insecure-port"}
        values: _x5 1x9 0x30
    alert_rule_test:
      - eval_time: 6m
        alertname: KlogEtcdOutOfSpace
        exp_alerts:
          - exp_labels: {severity: critical, job: klog, instance: cp-1, node: "cp-1", cause: etcd_space, impact: outage, state: open}
            exp_annotations:
              summary: "etcd_space on cp-1; impact: outage."
              runbook_url: docs/alerts.md#klogetcdoutofspace
      - eval_time: 6m
        alertname: KlogEtcdLeaderChanged
        exp_alerts:
          - exp_labels: {severity: info, job: klog, instance: cp-1, node: "cp-1", cause: etcd_election, impact: none, state: open}
            exp_annotations:
              summary: "etcd_election on cp-1; impact: none."
              runbook_url: docs/alerts.md#klogetcdleaderchanged
      - eval_time: 6m
        alertname: KlogEtcdSlow
        exp_alerts:
          - exp_labels: {severity: warning, job: klog, instance: cp-1, node: "cp-1", cause: etcd_slow, impact: degraded, state: open}
            exp_annotations:
              summary: "etcd_slow on cp-1; impact: degraded."
              runbook_url: docs/alerts.md#klogetcdslow
      - eval_time: 6m
        alertname: KlogWebhookSlow
        exp_alerts:
          - exp_labels: {severity: warning, job: klog, instance: cp-1, node: "cp-1", cause: webhook_slow, impact: degraded, state: open, culprit: "a.example.com"}
            exp_annotations:
              summary: "webhook_slow (a.example.com) on cp-1; impact: degraded."
              runbook_url: docs/alerts.md#klogwebhookslow
      - eval_time: 6m
        alertname: KlogComponentCrashed
        exp_alerts:
          - exp_labels: {severity: critical, job: klog, instance: cp-1, node: "cp-1", cause: crash, impact: outage, state: open, culprit: "kube-apiserver"}
            exp_annotations:
              summary: "crash (kube-apiserver) on cp-1; impact: outage."
              runbook_url: docs/alerts.md#klogcomponentcrashed
      - eval_time: 6m
        alertname: KlogCredentialsFailing
        exp_alerts:
          - exp_labels: {severity: warning, job: klog, instance: cp-1, node: "cp-1", cause: credentials, impact: degraded, state: open}
            exp_annotations:
              summary: "credentials on cp-1; impact: degraded."
              runbook_url: docs/alerts.md#klogcredentialsfailing
      - eval_time: 6m
        alertname: KlogAPIServerUnreachable
        exp_alerts:
          - exp_labels: {severity: critical, job: klog, instance: cp-1, node: "cp-1", cause: apiserver_down, impact: outage, state: open}
            exp_annotations:
              summary: "apiserver_down on cp-1; impact: outage."
              runbook_url: docs/alerts.md#klogapiserverunreachable
      - eval_time: 6m
        alertname: KlogAggregatedAPIFailing
        exp_alerts:
          - exp_labels: {severity: warning, job: klog, instance: cp-1, node: "cp-1", cause: aggregated_api, impact: degraded, state: open, culprit: "v1beta1.metrics.k8s.io"}
            exp_annotations:
              summary: "aggregated_api (v1beta1.metrics.k8s.io) on cp-1; impact: degraded."
              runbook_url: docs/alerts.md#klogaggregatedapifailing
      - eval_time: 6m
        alertname: KlogListsSlow
        exp_alerts:
          - exp_labels: {severity: warning, job: klog, instance: cp-1, node: "cp-1", cause: client_load, impact: degraded, state: open, culprit: "dana"}
            exp_annotations:
              summary: "client_load (dana) on cp-1; impact: degraded."
              runbook_url: docs/alerts.md#kloglistsslow
      - eval_time: 6m
        alertname: KlogIncident
        exp_alerts:
          - exp_labels: {severity: critical, job: klog, instance: cp-1, node: "cp-1", cause: bad_config, impact: outage, state: open, culprit: "--insecure-port"}
            exp_annotations:
              summary: "bad_config (--insecure-port) on cp-1; impact: outage."
              runbook_url: docs/alerts.md#klogincident
    promql_expr_test:
      - {eval_time: 6m, expr: 'count(ALERTS) or vector(0)', exp_samples: [{labels: '{}', value: 10}]}

  - name: a planned restart fires nothing, and one that never ends does
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="restart", impact="none", state="open"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="restart", impact="outage", state="open"}
        values: _x20 1x20
    alert_rule_test:
      - eval_time: 20m
        alertname: KlogIncident
        exp_alerts:
          - exp_labels: {severity: critical, job: klog, instance: cp-1, node: "cp-1", cause: restart, impact: outage, state: open}
            exp_annotations:
              summary: "restart on cp-1; impact: outage."
              runbook_url: docs/alerts.md#klogincident
    promql_expr_test:
      - {eval_time: 6m, expr: 'count(ALERTS) or vector(0)', exp_samples: [{labels: '{}', value: 0}]}

  - name: a first start on old logs fires nothing
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="etcd_space", impact="outage", state="open"}
        values: 0x45
      - series: fluentbit_filter_klog_signals_total{node="cp-1", name="a", component="etcd", log="etcd", signal="etcd_unavailable"}
        values: 0x5 30000x20
      - series: fluentbit_filter_klog_exits_total{node="cp-1", name="a", component="etcd", reason="crash"}
        values: 0x5 3x20
    promql_expr_test:
      - {eval_time: 7m, expr: 'count(ALERTS) or vector(0)', exp_samples: [{labels: '{}', value: 0}]}

  - name: a chronic failure is never critical
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="credentials", impact="outage", state="chronic"}
        values: _x5 1x9 0x30
    alert_rule_test:
      - eval_time: 6m
        alertname: KlogCredentialsFailing
        exp_alerts:
          - exp_labels: {severity: warning, job: klog, instance: cp-1, node: "cp-1", cause: credentials, impact: outage, state: chronic}
            exp_annotations:
              summary: "credentials on cp-1; impact: outage."
              runbook_url: docs/alerts.md#klogcredentialsfailing

  - name: one isolated member is no lost quorum
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_panics_total{job="klog", instance="cp-1", node="cp-1", name="klog_containers"}
        values: 0x45
      - series: fluentbit_filter_klog_panics_total{job="klog", instance="cp-2", node="cp-2", name="klog_containers"}
        values: 0x45
      - series: fluentbit_filter_klog_panics_total{job="klog", instance="cp-3", node="cp-3", name="klog_containers"}
        values: 0x45
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-3", node="cp-3", name="klog_containers", cause="etcd_network", impact="outage", state="open"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="etcd_network", impact="degraded", state="open", exported_node="cp-3"}
        values: _x5 1x9 0x30
    alert_rule_test:
      - {eval_time: 6m, alertname: KlogEtcdUnavailable, exp_alerts: []}
      - eval_time: 6m
        alertname: KlogEtcdMemberUnreachable
        exp_alerts:
          - exp_labels: {severity: warning, job: klog, instance: cp-3, node: "cp-3", cause: etcd_network, impact: outage, state: open}
            exp_annotations:
              summary: "etcd_network on cp-3; impact: outage."
              runbook_url: docs/alerts.md#klogetcdmemberunreachable
          - exp_labels: {severity: warning, job: klog, instance: cp-1, node: "cp-3", cause: etcd_network, impact: degraded, state: open}
            exp_annotations:
              summary: "etcd_network on cp-3; impact: degraded."
              runbook_url: docs/alerts.md#klogetcdmemberunreachable
    promql_expr_test:
      - {eval_time: 6m, expr: 'count(ALERTS{severity="critical"}) or vector(0)', exp_samples: [{labels: '{}', value: 0}]}

  - name: two of three members without a leader are a lost quorum, in their own cluster only
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_panics_total{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cluster="eu"}
        values: 0x45
      - series: fluentbit_filter_klog_panics_total{job="klog", instance="cp-2", node="cp-2", name="klog_containers", cluster="eu"}
        values: 0x45
      - series: fluentbit_filter_klog_panics_total{job="klog", instance="cp-3", node="cp-3", name="klog_containers", cluster="eu"}
        values: 0x45
      - series: fluentbit_filter_klog_panics_total{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cluster="us"}
        values: 0x45
      - series: fluentbit_filter_klog_panics_total{job="klog", instance="cp-2", node="cp-2", name="klog_containers", cluster="us"}
        values: 0x45
      - series: fluentbit_filter_klog_panics_total{job="klog", instance="cp-3", node="cp-3", name="klog_containers", cluster="us"}
        values: 0x45
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="etcd_network", impact="outage", state="open", cluster="eu"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-2", node="cp-2", name="klog_containers", cause="etcd_unavailable", impact="outage", state="open", cluster="eu"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="etcd_network", impact="outage", state="open", cluster="us"}
        values: _x5 1x9 0x30
    alert_rule_test:
      - eval_time: 6m
        alertname: KlogEtcdUnavailable
        exp_alerts:
          - exp_labels: {severity: critical, job: klog, instance: cp-1, node: "cp-1", cause: etcd_network, impact: outage, state: open, cluster: eu}
            exp_annotations:
              summary: "etcd_network on cp-1 in eu; impact: outage."
              runbook_url: docs/alerts.md#klogetcdunavailable
          - exp_labels: {severity: critical, job: klog, instance: cp-2, node: "cp-2", cause: etcd_unavailable, impact: outage, state: open, cluster: eu}
            exp_annotations:
              summary: "etcd_unavailable on cp-2 in eu; impact: outage."
              runbook_url: docs/alerts.md#klogetcdunavailable
      - eval_time: 6m
        alertname: KlogEtcdMemberUnreachable
        exp_alerts:
          - exp_labels: {severity: warning, job: klog, instance: cp-1, node: "cp-1", cause: etcd_network, impact: outage, state: open, cluster: us}
            exp_annotations:
              summary: "etcd_network on cp-1 in us; impact: outage."
              runbook_url: docs/alerts.md#klogetcdmemberunreachable

  - name: the last node that is up has lost the quorum
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_panics_total{job="klog", instance="cp-1", node="cp-1", name="klog_containers"}
        values: 0x45
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="etcd_network", impact="outage", state="open"}
        values: _x5 1x9 0x30
    alert_rule_test:
      - eval_time: 6m
        alertname: KlogEtcdUnavailable
        exp_alerts:
          - exp_labels: {severity: critical, job: klog, instance: cp-1, node: "cp-1", cause: etcd_network, impact: outage, state: open}
            exp_annotations:
              summary: "etcd_network on cp-1; impact: outage."
              runbook_url: docs/alerts.md#klogetcdunavailable
    promql_expr_test:
      - {eval_time: 6m, expr: 'count(ALERTS) or vector(0)', exp_samples: [{labels: '{}', value: 1}]}

  - name: a webhook that fails closed is named at once, and one that fails open after 15 minutes
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="webhook_failing", impact="degraded", state="open", culprit="a.example.com"}
        values: _x5 1x9 0x30
      - series: fluentbit_filter_klog_incident_open{job="klog", instance="cp-1", node="cp-1", name="klog_containers", cause="webhook_failing", impact="none", state="open", culprit="b.example.com"}
        values: _x5 1x40
    alert_rule_test:
      - eval_time: 5m
        alertname: KlogWebhookFailingClosed
        exp_alerts:
          - exp_labels: {severity: critical, job: klog, instance: cp-1, node: "cp-1", cause: webhook_failing, impact: degraded, state: open, culprit: "a.example.com"}
            exp_annotations:
              summary: "webhook_failing (a.example.com) on cp-1; impact: degraded."
              runbook_url: docs/alerts.md#klogwebhookfailingclosed
      - {eval_time: 19m, alertname: KlogWebhookFailingOpen, exp_alerts: []}
      - eval_time: 20m
        alertname: KlogWebhookFailingOpen
        exp_alerts:
          - exp_labels: {severity: warning, job: klog, instance: cp-1, node: "cp-1", cause: webhook_failing, impact: none, state: open, culprit: "b.example.com"}
            exp_annotations:
              summary: "webhook_failing (b.example.com) on cp-1; impact: none."
              runbook_url: docs/alerts.md#klogwebhookfailingopen

  - name: a target without a node label
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_incident_open{instance="192.0.2.1:2020", name="a", cause="clock_skew", impact="degraded"}
        values: 1x9
    alert_rule_test:
      - eval_time: 5m
        alertname: KlogIncident
        exp_alerts:
          - exp_labels: {severity: warning, instance: "192.0.2.1:2020", cause: clock_skew, impact: degraded}
            exp_annotations:
              summary: "clock_skew on 192.0.2.1:2020; impact: degraded."
              runbook_url: docs/alerts.md#klogincident

  - name: a loss while running, one at a first start, and an equal one at a second start
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_losses_total{job="klog", instance="cp-1", name="a", reason="rejected_over_limit"}
        values: 0x19 4x30
      - series: fluentbit_filter_klog_losses_total{job="klog", instance="cp-2", name="a", reason="rotated_away"}
        values: _x20 1x30
      - series: fluentbit_filter_klog_losses_total{job="klog", instance="cp-3", name="a", reason="rotated_away"}
        values: 1x50
      - series: fluentbit_uptime{job="klog", instance="cp-3"}
        values: 0+60x19 0+60x30
    alert_rule_test:
      - {eval_time: 19m, alertname: KlogLinesLost, exp_alerts: []}
      - eval_time: 20m
        alertname: KlogLinesLost
        exp_alerts:
          - exp_labels: {severity: warning, job: klog, instance: cp-1, reason: rejected_over_limit}
            exp_annotations:
              summary: "Log lines on cp-1 were lost; the reason is rejected_over_limit."
              runbook_url: docs/alerts.md#kloglineslost
          - exp_labels: {severity: warning, job: klog, instance: cp-2, reason: rotated_away}
            exp_annotations:
              summary: "Log lines on cp-2 were lost; the reason is rotated_away."
              runbook_url: docs/alerts.md#kloglineslost
          - exp_labels: {severity: warning, job: klog, instance: cp-3, reason: rotated_away}
            exp_annotations:
              summary: "Log lines on cp-3 were lost; the reason is rotated_away."
              runbook_url: docs/alerts.md#kloglineslost
      - {eval_time: 40m, alertname: KlogLinesLost, exp_alerts: []}

  - name: Fluent Bit's own losses count only where the filter runs
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_panics_total{job="klog", instance="cp-1", node="cp-1", name="klog_containers"}
        values: 0x45
      - series: fluentbit_input_long_line_skipped_total{job="klog", instance="cp-1", name="a"}
        values: 0x9 7x30
      - series: fluentbit_input_long_line_skipped_total{job="klog", instance="web-1", name="a"}
        values: 0x9 7x30
      - series: fluentbit_output_dropped_records_total{job="klog", instance="cp-1", name="a"}
        values: 0x9 7x30
      - series: fluentbit_output_dropped_records_total{job="klog", instance="web-1", name="a"}
        values: 0x9 7x30
    alert_rule_test:
      - {eval_time: 9m, alertname: KlogLineTooLong, exp_alerts: []}
      - eval_time: 10m
        alertname: KlogLineTooLong
        exp_alerts:
          - exp_labels: {severity: warning, job: klog, instance: cp-1}
            exp_annotations:
              summary: "A log line on cp-1 was too long to read, and was skipped."
              runbook_url: docs/alerts.md#kloglinetoolong
      - eval_time: 10m
        alertname: KlogRecordsDropped
        exp_alerts:
          - exp_labels: {severity: warning, job: klog, instance: cp-1}
            exp_annotations:
              summary: "The store refused records from cp-1, or their buffer overflowed."
              runbook_url: docs/alerts.md#klogrecordsdropped
    promql_expr_test:
      - {eval_time: 30m, expr: 'count(ALERTS) or vector(0)', exp_samples: [{labels: '{}', value: 0}]}

  - name: Vector's first loss starts its series
    interval: 1m
    input_series:
      - series: vector_component_discarded_events_total{instance="cp-1", component_id="klog_index", intentional="false"}
        values: _x10 9x30
      - series: vector_component_discarded_events_total{instance="cp-1", component_id="klog_filter", intentional="true"}
        values: 0+9x40
      - series: vector_component_errors_total{instance="cp-1", component_id="klog_audit", error_code="reading_line_from_file"}
        values: _x10 1x30
    alert_rule_test:
      - eval_time: 10m
        alertname: KlogVectorDiscardsRecords
        exp_alerts:
          - exp_labels: {severity: warning, instance: cp-1, component_id: klog_audit, error_code: reading_line_from_file}
            exp_annotations:
              summary: "Vector's klog_audit on cp-1 discarded records."
              runbook_url: docs/alerts.md#klogvectordiscardsrecords
          - exp_labels: {severity: warning, instance: cp-1, component_id: klog_index, intentional: "false"}
            exp_annotations:
              summary: "Vector's klog_index on cp-1 discarded records."
              runbook_url: docs/alerts.md#klogvectordiscardsrecords
    promql_expr_test:
      - {eval_time: 30m, expr: 'count(ALERTS) or vector(0)', exp_samples: [{labels: '{}', value: 0}]}

  - name: a full disk
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_disk_full_bytes_total{job="klog", instance="cp-1", name="a"}
        values: 0x9 900+900x5 5400x20
    alert_rule_test:
      - {eval_time: 9m, alertname: KlogStateDiskFull, exp_alerts: []}
      - eval_time: 10m
        alertname: KlogStateDiskFull
        exp_alerts:
          - exp_labels: {severity: critical, job: klog, instance: cp-1}
            exp_annotations:
              summary: "The disk under KLOG_STATE on cp-1 is full."
              runbook_url: docs/alerts.md#klogstatediskfull
      - {eval_time: 25m, alertname: KlogStateDiskFull, exp_alerts: []}

  - name: a store that takes nothing, and one that only retries
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_panics_total{job="klog", instance="cp-1", node="cp-1", name="klog_containers"}
        values: 0x45
      - series: fluentbit_filter_klog_panics_total{job="klog", instance="cp-2", node="cp-2", name="klog_containers"}
        values: 0x45
      - series: fluentbit_output_retries_total{job="klog", instance="cp-1", name="a"}
        values: 0+2x40
      - series: fluentbit_output_proc_records_total{job="klog", instance="cp-1", name="a"}
        values: 0+9x10 90x30
      - series: fluentbit_output_retries_total{job="klog", instance="cp-2", name="a"}
        values: 0+2x40
      - series: fluentbit_output_proc_records_total{job="klog", instance="cp-2", name="a"}
        values: 0+9x40
    alert_rule_test:
      - {eval_time: 20m, alertname: KlogStoreUnreachable, exp_alerts: []}
      - eval_time: 26m
        alertname: KlogStoreUnreachable
        exp_alerts:
          - exp_labels: {severity: warning, job: klog, instance: cp-1}
            exp_annotations:
              summary: "The store has taken no records from cp-1 for 15 minutes."
              runbook_url: docs/alerts.md#klogstoreunreachable

  - name: the counts add up a node's filters, and take the greatest of its logs
    interval: 1m
    input_series:
      - series: fluentbit_filter_klog_signals_total{name="a", log="klog", signal="etcd_slow"}
        values: 0+2x20
      - series: fluentbit_filter_klog_signals_total{name="b", log="klog", signal="etcd_slow"}
        values: 0+2x20
      - series: fluentbit_filter_klog_signals_total{name="b", log="audit", signal="etcd_slow"}
        values: 0+3x20
      - series: fluentbit_filter_klog_exits_total{name="a", reason="crash"}
        values: 0+1x20
      - series: fluentbit_filter_klog_panics_total{name="a"}
        values: 0x20
      - series: fluentbit_filter_klog_webhook_problems_total{name="a", log="klog", webhook="w", problem="slow"}
        values: _x10 3x10
      - series: fluentbit_filter_klog_slow_request_duration_seconds_count{name="a", log="audit"}
        values: 0+6x20
      - series: fluentbit_filter_klog_slow_request_duration_seconds_bucket{name="a", log="audit", le="1.0"}
        values: 0+2x20
    promql_expr_test:
      - {eval_time: 11m, expr: 'sum without () (klog:signals:increase5m)', exp_samples: [{labels: '{signal="etcd_slow"}', value: 20}]}
      - {eval_time: 11m, expr: 'sum without () (klog:exits:increase5m)', exp_samples: [{labels: '{reason="crash"}', value: 5}]}
      - {eval_time: 11m, expr: 'sum without () (klog:webhook_problems:increase5m)', exp_samples: [{labels: '{webhook="w", problem="slow"}', value: 3}]}
      - {eval_time: 11m, expr: 'sum without () (klog:requests_over_1s:increase5m)', exp_samples: [{labels: '{}', value: 20}]}
