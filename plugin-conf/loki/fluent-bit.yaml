# A node's control-plane logs, to Loki.
#
#   STORE_HOST, STORE_PORT            where it listens
#   STORE_TLS                         on or off
#   STORE_USER, STORE_PASSWORD        for basic authentication; empty for none
#   STORE_CA_FILE                     optional: the CA that signed its certificate, in place of the system's
#   STORE_CERT_FILE, STORE_KEY_FILE   optional: a client certificate
#   STORE_COMPRESS                    optional: gzip, which sends far fewer bytes for more CPU
#   STORE_TENANT                      optional: the tenant, which Loki requires unless auth_enabled is false
#   NODE_NAME                         the value of the node label
#
# The included files name the other variables.

includes:
  - ../common/service.yaml
  - ../common/containers.yaml
  - ../common/journal.yaml
  - ../common/files.yaml

env:
  # The filters add the keys cluster, component, hour and level, which the output takes out of the line again.
  KLOG_OUTPUT_KEYS: loki

pipeline:
  outputs:
    - name: loki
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
      tenant_id: ${STORE_TENANT}
      compress: ${STORE_COMPRESS}
      # Every combination of labels is a stream, so there are few. Query the rest with `| json`.
      # Loki refuses a line that is over an hour behind its stream's newest, and Fluent Bit retries in no order. With a
      # stream for each hour, no line can be.
      labels: job=klog, node=${NODE_NAME}, cluster=$cluster, component=$component, hour=$hour
      # Otherwise Loki may guess the level from words, and takes lines of trace.go for level "trace".
      structured_metadata: level=$level
      # Later releases remove these from the line by themselves, but Fluent Bit 3.2 does not.
      remove_keys: cluster, component, hour, level
      line_format: json
      # The default is to give up after one retry. Past the size limit, the oldest records are dropped.
      retry_limit: no_limits
      storage.total_limit_size: 1G
