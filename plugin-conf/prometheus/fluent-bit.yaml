# Latency and errors as Prometheus metrics, at http://KLOG_LISTEN:KLOG_METRICS_PORT/metrics.
# To ship the logs as well, add these filters and this output to one of the other configurations.
#
#   KLOG_METRICS_PORT   a port other than KLOG_PORT
#
# The included files name the other variables.

includes:
  - ../common/service.yaml
  - ../common/containers.yaml
  - ../common/journal.yaml
  - ../common/files.yaml

env:
  # log_to_metrics counts records, and cannot add up `repeats`. So nothing is collapsed.
  KLOG_COLLAPSE_AFTER: 0

pipeline:
  filters:
    # klog_slow_request_latency_ms. Only request traces count, so no request counts twice.
    # The next filters work on a copy of each, and the last one discards it.
    # A match_regex has to match at least one character, hence the dot.
    - name: rewrite_tag
      match_regex: ^(?!slow_request$).
      rule: $klog['trace']['kind'] ^request$ slow_request true
    - name: nest
      match: slow_request
      operation: lift
      nested_under: klog
      add_prefix: klog_
    # A client can put any name in a URL, and each would add ten series for good. So only Kubernetes' own resources
    # and verbs keep their names. Add your custom resources to this list.
    - name: modify
      match: slow_request
      condition: "key_value_does_not_match klog_resource ^(\
        apiservices|bindings|certificatesigningrequests|clusterrolebindings|clusterroles|configmaps|\
        controllerrevisions|cronjobs|csidrivers|csinodes|csistoragecapacities|customresourcedefinitions|\
        daemonsets|deployments|deviceclasses|endpoints|endpointslices|events|flowschemas|horizontalpodautoscalers|\
        ingressclasses|ingresses|ipaddresses|jobs|leases|limitranges|localsubjectaccessreviews|\
        mutatingwebhookconfigurations|namespaces|networkpolicies|nodes|persistentvolumeclaims|persistentvolumes|\
        poddisruptionbudgets|pods|podtemplates|priorityclasses|prioritylevelconfigurations|replicasets|\
        replicationcontrollers|resourceclaims|resourceclaimtemplates|resourcequotas|resourceslices|rolebindings|\
        roles|runtimeclasses|secrets|selfsubjectaccessreviews|selfsubjectreviews|selfsubjectrulesreviews|\
        serviceaccounts|servicecidrs|services|statefulsets|storageclasses|subjectaccessreviews|tokenreviews|\
        validatingadmissionpolicies|validatingadmissionpolicybindings|validatingwebhookconfigurations|\
        volumeattachments)$"
      set: klog_resource other
    - name: modify
      match: slow_request
      condition: key_value_does_not_match klog_verb ^(get|list|watch|create|update|patch|delete|deletecollection|post|put)$
      set: klog_verb other
    - name: log_to_metrics
      match: slow_request
      tag: metrics.latency
      discard_logs: on
      # Without an interval, every record sends all the series again, and a burst blocks Fluent Bit for good.
      flush_interval_sec: 1
      metric_mode: histogram
      metric_namespace: klog
      metric_subsystem: slow_request
      metric_name: latency_ms
      metric_description: Latency of the requests that the API server traced.
      value_field: klog_latency_ms
      bucket: [500, 1000, 2000, 5000, 10000, 30000, 60000]
      add_label:
        - verb $klog_verb
        - resource $klog_resource

    # klog_log_errors_total. Its labels come from small fixed sets.
    - name: log_to_metrics
      match: "*"
      tag: metrics.errors
      flush_interval_sec: 1
      # In the audit log, every "not found" is a failure. This has to come before regex.
      exclude: $klog['kind'] ^audit$
      regex: $klog['error_class'] .
      metric_mode: counter
      metric_namespace: klog
      metric_subsystem: log
      metric_name: errors_total
      metric_description: Records that report a failure.
      add_label:
        - error_class $klog['error_class']
        - dependency $klog['dependency']

  outputs:
    - name: prometheus_exporter
      match: metrics.*
      host: ${KLOG_LISTEN}
      port: ${KLOG_METRICS_PORT}

    # The logs themselves go nowhere. Without a route they would stay in the buffer.
    - name: "null"
      match_regex: ^(?!metrics\.).
