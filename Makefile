# Every target sets up what it needs. CONTRIBUTING.md explains them.

PYTHON ?= python3
PROFILE ?= release
VENV := .venv
JAR := $(CURDIR)/spark/target/yosegi-spark.jar
NATIVES := target/natives
HOST := $(subst Darwin,macos,$(subst Linux,linux,$(shell uname -s)))-$(subst arm64,aarch64,$(shell uname -m))
MAVEN := mvn -B -q -f spark/pom.xml -Dyosegi.natives="$(CURDIR)/$(NATIVES)"
PIP := $(VENV)/bin/pip --quiet --disable-pip-version-check
# Each package alone would compile its dependencies again with other features.
WORKSPACE := --profile $(PROFILE) --locked --workspace
NEWER_SPARK := 4.3.0
PLATFORMS := x86_64 aarch64
OLDEST_GLIBC := 2.28

export SPARK_LOCAL_IP := 127.0.0.1
# Under --jobs, cargo would look for a job server that it has not been given.
unexport MAKEFLAGS MFLAGS

.PHONY: native jar build demo test test-rust test-spark test-python lint lint-rust lint-python lint-spark bench dist prerequisites

native: prerequisites
	cargo build $(WORKSPACE)
	rm -rf $(NATIVES) && mkdir -p $(NATIVES)/$(HOST)
	cp $$(find target/$(PROFILE) -maxdepth 1 -name 'libyosegi_jni.*' ! -name '*.d') $(NATIVES)/$(HOST)

jar: native
	$(MAVEN) -DskipTests package

build: jar $(VENV)/pyvenv.cfg
	YOSEGI_SPARK_JAR="$(JAR)" MATURIN_PEP517_ARGS="--profile $(PROFILE)" \
	  $(PIP) install --constraint python/constraints.txt ".[spark]"

demo: build
	$(VENV)/bin/python examples/demo.py target/$(PROFILE)/yosegi

test: test-rust test-spark test-python

test-rust: native
	cargo test $(WORKSPACE)

test-spark: jar
	$(MAVEN) scalatest:test
	$(MAVEN) scalatest:test -Dspark.version=$(NEWER_SPARK)

test-python: build $(VENV)/.extra-dev
	$(VENV)/bin/pytest --quiet

lint: lint-rust lint-python lint-spark

lint-rust: prerequisites
	cargo fmt --all --check
	cargo fmt --manifest-path fuzz/Cargo.toml --check
	cargo clippy $(WORKSPACE) --all-targets -- --deny warnings

lint-python: $(VENV)/.extra-dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

lint-spark: prerequisites
	$(MAVEN) spotless:check

bench: build $(VENV)/.extra-bench
	$(VENV)/bin/python bench/all.py

dist: prerequisites $(VENV)/.extra-dist
	rm -rf dist $(NATIVES)
	set -e; for platform in $(PLATFORMS); do \
	  target=$$platform-unknown-linux-gnu; \
	  rustup target add $$target; \
	  PATH="$(CURDIR)/$(VENV)/bin:$$PATH" cargo zigbuild --release --locked --package yosegi-jni --target $$target.$(OLDEST_GLIBC); \
	  install -D target/$$target/release/libyosegi_jni.so $(NATIVES)/linux-$$platform/libyosegi_jni.so; \
	done
	$(MAVEN) -DskipTests package
	install -D -m 644 "$(JAR)" dist/yosegi-spark.jar
	cp "$(JAR)" python/pyyosegi/spark/
	PATH="$(CURDIR)/$(VENV)/bin:$$PATH" maturin build --release --locked --zig --compatibility manylinux_$(subst .,_,$(OLDEST_GLIBC)) --out dist

need = @command -v $(1) >/dev/null || { echo "$(1) was not found: install $(2)" >&2; exit 1; }

prerequisites:
	$(call need,cargo,Rust 1.100 or later)
	$(call need,javac,JDK 25 or later)
	$(call need,mvn,Maven 3.10 or later)
	$(call need,$(PYTHON),Python 3.15 or later)

$(VENV)/pyvenv.cfg: | prerequisites
	$(PYTHON) -m venv "$(VENV)"

# The requirements of one extra, without building the package.
$(VENV)/.extra-%: $(VENV)/pyvenv.cfg pyproject.toml python/constraints.txt
	$(VENV)/bin/python -c 'import tomllib; project = tomllib.load(open("pyproject.toml", "rb"))["project"]; \
	  print(*project["dependencies"], *project["optional-dependencies"]["$*"], sep="\n")' > "$@.txt"
	$(PIP) install --constraint python/constraints.txt --requirement "$@.txt"
	touch "$@"
