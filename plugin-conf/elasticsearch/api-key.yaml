# A node's control-plane logs, to Elasticsearch with an API key. It needs Fluent Bit 4.2 or later.
# Install index-template.json first: without it, records whose values look alike but differ in type are rejected.
#
#   STORE_HOST, STORE_PORT            where it listens
#   STORE_TLS                         on or off
#   STORE_API_KEY                     the key's `encoded` value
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

pipeline:
  outputs:
    # Only this output can send an API key.
    - name: es
      match: "*"
      host: ${STORE_HOST}
      port: ${STORE_PORT}
      tls: ${STORE_TLS}
      tls.verify_hostname: on
      tls.ca_file: ${STORE_CA_FILE}
      tls.crt_file: ${STORE_CERT_FILE}
      tls.key_file: ${STORE_KEY_FILE}
      http_api_key: ${STORE_API_KEY}
      # This output takes a reply for a success if it lists any stored record, and would drop the refused ones. So we
      # ask for a reply that lists only errors. The output appends /_bulk, which after the last comma is a pattern that
      # matches nothing.
      path: /_bulk?filter_path=errors,items.*.error,
      # With create, a record that is already stored is an error, and a batch that is sent again would never end.
      write_operation: index
      compress: ${STORE_COMPRESS}
      # One index a day: klog-2026.05.11.
      logstash_format: on
      logstash_prefix: klog
      # With a type name, the whole request is refused.
      suppress_type_name: on
      # A batch that is sent again then adds no second copy.
      generate_id: on
      # The reply to a large batch overflows the default buffer, and the batch would be sent again.
      buffer_size: false
      # Keeps the order of records within a millisecond.
      time_key_nanos: on
      # The default is to give up after one retry. Past the size limit, the oldest records are dropped.
      retry_limit: no_limits
      storage.total_limit_size: 1G
