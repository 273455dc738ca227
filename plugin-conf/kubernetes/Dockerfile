# The official Fluent Bit image, with the plugin and the configurations. From the project's root:
#
#   docker build -f plugin-conf/kubernetes/Dockerfile -t REGISTRY/fluent-bit-klog:0.3.0 .

ARG FLUENT_BIT_VERSION=5.1.1

# Debian 12 has the glibc of the oldest supported image, so the result loads in all of them.
FROM rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN make

FROM fluent/fluent-bit:${FLUENT_BIT_VERSION}
COPY --from=build /src/target/release/flb-filter_klog.so /fluent-bit/plugins/
COPY plugin-conf /fluent-bit/etc/klog
ENTRYPOINT ["/fluent-bit/bin/fluent-bit", "--plugin=/fluent-bit/plugins/flb-filter_klog.so"]
CMD ["--config=/fluent-bit/etc/klog/opensearch/fluent-bit.yaml"]
