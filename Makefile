CARGO ?= cargo
PREFIX ?= /usr/local
TARGET := $(or $(CARGO_TARGET_DIR),target)
RELEASE := $(TARGET)/release
PLUGIN := $(RELEASE)/flb-filter_klog.so
# The library's soname. Only programs that link to the C API look for a file of this name.
SONAME := flb-in_klog_flush.so
# The same library again, under the name that Lua looks for.
LUA_MODULE := klog.so
VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
DIST := klog-filter-$(VERSION)-linux-$(shell uname -m)
FUZZ_SECONDS ?= 600
KUBERNETES := kubernetes-server=1.34.3 kubernetes-client=1.34.3
FIRST_FLUENT_BIT := $(firstword $(subst :, ,$(or $(FLUENT_BIT),fluent-bit)))
LINTERS := $(TARGET)/linters

# Tests and benchmarks load the plugin that would be shipped.
export KLOG_PLUGIN := $(abspath $(PLUGIN))

.PHONY: build demo test test-sinks test-first-query test-deploy test-node first-query opensearch \
	lint lint-scripts bench bench-store bench-vector fuzz header install dist clean

# The plugin is replaced and never overwritten, because a running Fluent Bit may have it mapped.
build:
	$(CARGO) build --release --locked
	@cmp -s $(RELEASE)/libklog_filter.so $(PLUGIN) || install -m 755 $(RELEASE)/libklog_filter.so $(PLUGIN)
	@ln -sf flb-filter_klog.so $(RELEASE)/$(SONAME)
	@ln -sf flb-filter_klog.so $(RELEASE)/$(LUA_MODULE)

demo: build
	@host="$(FIRST_FLUENT_BIT)"; \
	if command -v "$$host" >/dev/null; then \
		echo "plugin-conf/sample.log through the plugin, in $$("$$host" --version | head -n 1):" >&2; \
		KLOG_INPUT=plugin-conf/sample.log "$$host" -q -e "$(KLOG_PLUGIN)" -c plugin-conf/demo.conf; \
	else \
		echo "Fluent Bit is not installed, so plugin-conf/sample.log goes through the klog-filter command:" >&2; \
		$(RELEASE)/klog-filter parse plugin-conf/sample.log; \
	fi

first-query: build
	@examples/first-query.sh

test: build
	$(CARGO) test --locked --features fault-injection,vrl

# test-first-query also installs OpenSearch, so that the other tests need not wait for that.
test-sinks: build test-first-query
	$(CARGO) test --locked --features fault-injection,vrl --test sinks
	$(CARGO) test --locked --features fault-injection,vrl --test store -- --ignored

# The README shows what the first query prints, through the command and through Fluent Bit.
test-first-query: build
	sed -n '/^make first-query/,/^## /p' README.md | sed -n '/^```text/,/^```$$/{/^```/!p}' >$(TARGET)/first-query.txt
	test -s $(TARGET)/first-query.txt
	FLUENT_BIT=none examples/first-query.sh | diff $(TARGET)/first-query.txt -
	@if command -v "$(FIRST_FLUENT_BIT)" >/dev/null; then \
		examples/first-query.sh | diff $(TARGET)/first-query.txt -; \
	else \
		echo "The first query through Fluent Bit (NOT RUN: no Fluent Bit on PATH or in FLUENT_BIT)"; \
	fi

test-deploy: dist
	KUBERNETES_PREFIX="$$(tests/install-server.sh '$(KUBERNETES)' "$$KUBERNETES_PREFIX")" && export KUBERNETES_PREFIX && \
	KLOG_ARCHIVE=$(abspath $(TARGET)/dist/$(DIST).tar.gz) $(CARGO) test --locked --features fault-injection,vrl --test deploy

test-node: build
	python3 -B tests/node/main.py '$(KUBERNETES)'

# A throwaway OpenSearch at 127.0.0.1:9200, until Ctrl-C.
opensearch:
	@folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT INT TERM && tests/opensearch.sh 9200 "$$folder"

lint: lint-scripts
	$(CARGO) fmt --check
	$(CARGO) fmt --check --manifest-path fuzz/Cargo.toml
	$(CARGO) clippy --locked --all-targets --all-features --test sinks --test deploy -- -D warnings
	$(CARGO) clippy --locked --no-default-features -- -D warnings
	$(CARGO) clippy --locked --manifest-path fuzz/Cargo.toml -- -D warnings

lint-scripts: $(LINTERS)/installed
	luacheck --quiet --std lua54 src/ffi/lua tests/vector
	npm ci --silent && npm run --silent lint
	shellcheck .ci/run tests/*.sh examples/*.sh
	$(LINTERS)/bin/ruff format --no-cache --check tests/node
	$(LINTERS)/bin/ruff check --no-cache tests/node
	$(LINTERS)/bin/mypy --config-file tests/node/pyproject.toml --cache-dir $(LINTERS)/cache tests/node

$(LINTERS)/installed: tests/node/linters.txt
	python3 -m venv --clear $(LINTERS)
	$(LINTERS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

# `make bench LOG='a.log b.log'` measures with your own logs. docs/performance.md has the other variables.
bench: build
	$(CARGO) bench --locked --bench engine --bench scaling
	$(CARGO) bench --locked --bench report --bench pipelines -- $(LOG)

bench-store: build
	tests/install-server.sh opensearch=3.5.0 "$$OPENSEARCH_PREFIX"
	$(CARGO) bench --locked --bench store

# Needs VECTOR to name a Vector.
bench-vector: build
	$(CARGO) bench --locked --bench vector -- $(LOG)

# Needs cargo-fuzz and a nightly toolchain.
fuzz:
	for target in msgpack envelopes parsers formats secrets; do \
		mkdir -p fuzz/corpus/$$target && \
		$(CARGO) +nightly fuzz run $$target fuzz/corpus/$$target $(addprefix tests/fixtures/,shapes reports versions etcd audit) -- \
			-max_total_time=$(FUZZ_SECONDS) -max_len=4096 -timeout=5 -dict=fuzz/klog.dict || exit 1; \
	done

header: build
	cp "$$(ls -t $(RELEASE)/build/klog-filter-*/out/klog_filter.h | head -n 1)" include/

# Builds only if nothing has been built, so that `make && sudo make install` needs no Rust for root.
install:
	@test -f $(PLUGIN) || $(MAKE) build
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/bin" $(RELEASE)/klog-filter
	install -D -m 755 -t "$(DESTDIR)$(PREFIX)/lib" $(PLUGIN)
	ln -sf flb-filter_klog.so "$(DESTDIR)$(PREFIX)/lib/$(SONAME)"
	install -d "$(DESTDIR)$(PREFIX)/lib/lua/5.4"
	ln -sf ../../flb-filter_klog.so "$(DESTDIR)$(PREFIX)/lib/lua/5.4/$(LUA_MODULE)"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/include" include/klog_filter.h
	find README.md CHANGELOG.md docs examples/cluster examples/node plugin-conf -type f -exec install -D -m 644 {} "$(DESTDIR)$(PREFIX)/share/klog-filter/{}" \;

dist: build
	rm -rf $(TARGET)/dist $(TARGET)/stage
	$(MAKE) install DESTDIR=$(TARGET)/stage PREFIX=/$(DIST)
	mkdir -p $(TARGET)/dist
	tar -C $(TARGET)/stage --sort=name --owner=0 --group=0 -czf $(TARGET)/dist/$(DIST).tar.gz $(DIST)

clean:
	$(CARGO) clean
