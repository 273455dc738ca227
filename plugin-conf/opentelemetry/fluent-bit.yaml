# A node's control-plane logs, to an OpenTelemetry receiver, as OTLP over HTTP.
#
#   STORE_HOST, STORE_PORT            where it listens, usually on port 4318
#   STORE_TLS                         on or off
#   STORE_USER, STORE_PASSWORD        for basic authentication; empty for none
#   STORE_CA_FILE                     optional: the CA that signed its certificate, in place of the system's
#   STORE_CERT_FILE, STORE_KEY_FILE   optional: a client certificate
#   STORE_COMPRESS                    optional: gzip, which sends far fewer bytes for more CPU
#
# The included files name the other variables.

includes:
  - ../common/service.yaml
  - ../common/containers.yaml
  - ../common/journal.yaml
  - ../common/files.yaml

env:
  # The filters add the severity's number, and the resource: service.name, k8s.cluster.name and k8s.node.name.
  KLOG_OUTPUT_KEYS: opentelemetry
  # The output retries only 429 and 502 to 504. From Fluent Bit 4.2, this saves what it gives up on.
  KLOG_KEEP_REJECTED: on

pipeline:
  inputs:
    # Sends the saved chunks again, tagged rejected.*. If you add an output, do not let it match those.
    - name: dummy
      storage.type: filesystem
      processors:
        logs:
          - {name: klog, alias: klog_rejected, resend_rejected: "${KLOG_STATE}/rejected"}

  outputs:
    - name: opentelemetry
      match: "*"
      host: ${STORE_HOST}
      port: ${STORE_PORT}
      tls: ${STORE_TLS}
      tls.verify_hostname: on
      tls.ca_file: ${STORE_CA_FILE}
      tls.crt_file: ${STORE_CERT_FILE}
      tls.key_file: ${STORE_KEY_FILE}
      http_user: ${STORE_USER}
      http_passwd: ${STORE_PASSWORD}
      compress: ${STORE_COMPRESS}
      # The text is the body, and the other keys are attributes. By default they are dropped, and klog with them.
      logs_body_key: [$log, $MESSAGE]
      logs_body_key_attributes: on
      logs_severity_text_message_key: $klog['severity']
      # A whole chunk in one request. If a later request of a chunk fails, the earlier ones are sent again.
      batch_size: 50000
      log_response_payload: off
      # The default is to give up after one retry. Past the size limit, the oldest records are dropped.
      retry_limit: no_limits
      storage.total_limit_size: 1G
