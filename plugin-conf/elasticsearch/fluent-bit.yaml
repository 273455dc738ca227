# Control-plane containers and journal units, to Elasticsearch.
# Install index-template.json first: without it, records whose values look alike but differ in type are rejected.
#
#   STORE_HOST, STORE_PORT      where it listens
#   STORE_TLS                   on or off
#   STORE_USER, STORE_PASSWORD  for basic authentication; empty for none
#
# The included files name the other variables.

includes:
  - ../common/service.yaml
  - ../common/containers.yaml
  - ../common/journal.yaml

pipeline:
  outputs:
    - name: es
      match: "*"
      host: ${STORE_HOST}
      port: ${STORE_PORT}
      tls: ${STORE_TLS}
      tls.verify_hostname: on
      http_user: ${STORE_USER}
      http_passwd: ${STORE_PASSWORD}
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
