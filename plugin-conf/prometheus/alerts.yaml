# Prometheus rules for the metrics at http://KLOG_LISTEN:KLOG_PORT/api/v2/metrics/prometheus.
# docs/alerts.md says how to scrape them. Put the address of your copy of that page in runbook_url.

groups:
  - name: klog-filter-incidents
    rules:
      # The incidents that are open now. `node` is where the cause is, or else the node that saw it.
      # Prometheus renames the metric's own `node` to `exported_node` if the target has a label of that name.
      - record: klog:incidents:open
        expr: |
          max without (name, exported_node) (
            label_replace(fluentbit_filter_klog_incident_open == 1, "node", "$1", "exported_node", "(.+)")
          )

      # A member that is cut off cannot tell that from a lost quorum. The quorum counts as lost when at least half of
      # the nodes that Prometheus reaches have an outage for that reason.
      - record: klog:incidents:quorum_lost
        expr: |
          klog:incidents:open{cause="etcd_network", impact="outage", state!="chronic"}
          and on (cluster, job) (
            2 * count by (cluster, job) (
              group by (cluster, job, instance) (klog:incidents:open{cause=~"etcd_network|etcd_unavailable", impact="outage"})
            )
            >= count by (cluster, job) (group by (cluster, job, instance) (fluentbit_filter_klog_panics_total))
          )

      # The same incidents with a severity, which the alerts below inherit. A planned restart is left out.
      - record: klog:incidents:by_severity
        expr: klog:incidents:quorum_lost or klog:incidents:open{cause!="etcd_network", impact="outage", state!="chronic"}
        labels: {severity: critical}
      - record: klog:incidents:by_severity
        expr: |
          klog:incidents:open{impact!="none"}
          unless ignoring (severity) klog:incidents:by_severity{severity="critical"}
        labels: {severity: warning}
      - record: klog:incidents:by_severity
        expr: klog:incidents:open{impact="none", cause!="restart"}
        labels: {severity: info}

      - alert: KlogEtcdUnavailable
        expr: |
          klog:incidents:by_severity{cause="etcd_unavailable"}
          or klog:incidents:by_severity{cause="etcd_network", severity="critical"}
        annotations:
          summary: &summary >-
            {{ $labels.cause }}{{ with $labels.culprit }} ({{ . }}){{ end }} on {{ or $labels.node $labels.instance }}{{ with $labels.cluster }} in {{ . }}{{ end }}; impact: {{ $labels.impact }}.
          runbook_url: docs/alerts.md#klogetcdunavailable

      - alert: KlogEtcdMemberUnreachable
        expr: klog:incidents:by_severity{cause="etcd_network", severity!="critical"}
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#klogetcdmemberunreachable

      - alert: KlogEtcdDiskSlow
        expr: klog:incidents:by_severity{cause="etcd_disk"}
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#klogetcddiskslow

      - alert: KlogEtcdOutOfSpace
        expr: klog:incidents:by_severity{cause="etcd_space"}
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#klogetcdoutofspace

      - alert: KlogEtcdLeaderChanged
        expr: klog:incidents:by_severity{cause="etcd_election"}
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#klogetcdleaderchanged

      - alert: KlogEtcdSlow
        expr: klog:incidents:by_severity{cause="etcd_slow"}
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#klogetcdslow

      # One refused kind of request can block a roll-out, so this is critical even if the rest of the API works.
      - alert: KlogWebhookFailingClosed
        expr: klog:incidents:open{cause="webhook_failing", impact!="none"}
        labels: {severity: critical}
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#klogwebhookfailingclosed

      - alert: KlogWebhookFailingOpen
        expr: klog:incidents:open{cause="webhook_failing", impact="none"}
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#klogwebhookfailingopen

      - alert: KlogWebhookSlow
        expr: klog:incidents:by_severity{cause="webhook_slow"}
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#klogwebhookslow

      - alert: KlogComponentCrashed
        expr: klog:incidents:by_severity{cause="crash"}
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#klogcomponentcrashed

      - alert: KlogCredentialsFailing
        expr: klog:incidents:by_severity{cause="credentials"}
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#klogcredentialsfailing

      - alert: KlogAPIServerUnreachable
        expr: klog:incidents:by_severity{cause="apiserver_down"}
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#klogapiserverunreachable

      - alert: KlogAggregatedAPIFailing
        expr: klog:incidents:by_severity{cause="aggregated_api"}
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#klogaggregatedapifailing

      - alert: KlogListsSlow
        expr: klog:incidents:by_severity{cause="client_load"}
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#kloglistsslow

      # Every other cause, also one that a later release adds.
      - alert: KlogIncident
        expr: |
          klog:incidents:by_severity{
            cause!~"etcd_(unavailable|network|disk|space|election|slow)|webhook_(failing|slow)",
            cause!~"crash|credentials|apiserver_down|aggregated_api|client_load"
          }
        annotations:
          summary: *summary
          runbook_url: docs/alerts.md#klogincident

  - name: klog-filter-pipeline
    rules:
      # A loss that is found at start-up is in the first scrape already, where increase() does not see it.
      - alert: KlogLinesLost
        expr: |
          sum without (name) (
            (fluentbit_filter_klog_losses_total > 0 unless fluentbit_filter_klog_losses_total offset 15m)
            or increase(fluentbit_filter_klog_losses_total[15m]) > 0
            or fluentbit_filter_klog_losses_total > 0 and on (job, instance) resets(fluentbit_uptime[15m]) > 0
          )
        labels: {severity: warning}
        annotations:
          summary: Log lines on {{ or $labels.node $labels.instance }} were lost; the reason is {{ $labels.reason }}.
          runbook_url: docs/alerts.md#kloglineslost

      # Fluent Bit's own metrics count only on targets that run the filter.
      - alert: KlogLineTooLong
        expr: |
          sum without (name) (
            (fluentbit_input_long_line_skipped_total > 0 unless fluentbit_input_long_line_skipped_total offset 15m)
            or increase(fluentbit_input_long_line_skipped_total[15m]) > 0
          )
          and on (job, instance) fluentbit_filter_klog_panics_total
        labels: {severity: warning}
        annotations:
          summary: A log line on {{ or $labels.node $labels.instance }} was too long to read, and was skipped.
          runbook_url: docs/alerts.md#kloglinetoolong

      - alert: KlogRecordsDropped
        expr: |
          sum without (name) (
            (fluentbit_output_dropped_records_total > 0 unless fluentbit_output_dropped_records_total offset 15m)
            or increase(fluentbit_output_dropped_records_total[15m]) > 0
          )
          and on (job, instance) fluentbit_filter_klog_panics_total
        labels: {severity: warning}
        annotations:
          summary: The store refused records from {{ or $labels.node $labels.instance }}, or their buffer overflowed.
          runbook_url: docs/alerts.md#klogrecordsdropped

      - alert: KlogVectorDiscardsRecords
        expr: |
          (
            vector_component_discarded_events_total{component_id=~"klog.*", intentional="false"} > 0
            unless vector_component_discarded_events_total offset 15m
          )
          or increase(vector_component_discarded_events_total{component_id=~"klog.*", intentional="false"}[15m]) > 0
          or (
            vector_component_errors_total{component_id=~"klog.*", error_code="reading_line_from_file"} > 0
            unless vector_component_errors_total offset 15m
          )
          or increase(vector_component_errors_total{component_id=~"klog.*", error_code="reading_line_from_file"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Vector's {{ $labels.component_id }} on {{ or $labels.node $labels.instance }} discarded records.
          runbook_url: docs/alerts.md#klogvectordiscardsrecords

      - alert: KlogStateDiskFull
        expr: |
          sum without (name) (
            (fluentbit_filter_klog_disk_full_bytes_total > 0 unless fluentbit_filter_klog_disk_full_bytes_total offset 5m)
            or increase(fluentbit_filter_klog_disk_full_bytes_total[5m]) > 0
          )
        labels: {severity: critical}
        annotations:
          summary: The disk under KLOG_STATE on {{ or $labels.node $labels.instance }} is full.
          runbook_url: docs/alerts.md#klogstatediskfull

      - alert: KlogStoreUnreachable
        expr: |
          sum without (name) (increase(fluentbit_output_retries_total[5m])) > 0
          and sum without (name) (increase(fluentbit_output_proc_records_total[5m])) == 0
          and on (job, instance) fluentbit_filter_klog_panics_total
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The store has taken no records from {{ or $labels.node $labels.instance }} for 15 minutes.
          runbook_url: docs/alerts.md#klogstoreunreachable

  # What one node logged in five minutes, for graphs and for alerts of your own. A node's filters read different
  # streams, so they are added up. Its logs report the same requests, so the greatest count is taken.
  - name: klog-filter
    rules:
      - record: klog:signals:increase5m
        expr: max without (log) (sum without (name) (increase(fluentbit_filter_klog_signals_total[5m]))) > 0

      - record: klog:exits:increase5m
        expr: sum without (name) (increase(fluentbit_filter_klog_exits_total[5m])) > 0

      # A webhook's series begins with its first problem, which increase() does not see. So a series that is
      # missing from some of its filter's scrapes is counted from zero.
      - record: klog:webhook_problems:increase5m
        expr: |
          max without (log) (sum without (name) (
            fluentbit_filter_klog_webhook_problems_total and (
              count_over_time(fluentbit_filter_klog_webhook_problems_total[5m])
              < ignoring (webhook, log, problem) group_left ()
              count_over_time(fluentbit_filter_klog_panics_total[5m])
            )
            or increase(fluentbit_filter_klog_webhook_problems_total[5m])
          )) > 0

      - record: klog:requests_over_1s:increase5m
        expr: |
          max without (log) (sum without (name) (
              increase(fluentbit_filter_klog_slow_request_duration_seconds_count[5m])
            - ignoring (le)
              increase(fluentbit_filter_klog_slow_request_duration_seconds_bucket{le=~"1|1\\.0"}[5m])
          )) > 0
