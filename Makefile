# `make` builds; `make help` lists the rest. Each target installs what it needs into .deps/.

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
BENCH_FLAGS ?=

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
MAKEFLAGS += --no-print-directory
export PYTHONNOUSERSITE := 1

TOOLS := .deps/build/bin
LINT := .deps/lint/bin
PYTHON := .deps/oracle/bin/python
# The one on the PATH knows the site's proxies and certificates, so it comes before our own.
JDK ?= $(or $(patsubst %/bin/javac,%,$(realpath $(shell command -v javac))),$(abspath .deps/bindings/lib/jvm))
MAVEN = JAVA_HOME=$(JDK) .deps/bindings/bin/mvn --batch-mode --quiet --file bindings/pom.xml \
  -Drevision=$(file <VERSION) -Dmoxie.build=$(abspath $(BUILD))
JAVADOC = $(JDK)/bin/javadoc -quiet -Xdoclint:all,-missing -Xwerror -encoding UTF-8 -d $(BUILD)/javadoc \
  -sourcepath bindings/java/src/main/java:$(BUILD)/generated/java -subpackages ai.moxie >/dev/null
# Of most misuse, -Xcheck:jni only warns. grep gives 1 if it read the logs and found nothing.
CHECK_JNI = grep -i -A8 '^warning' $(BUILD)/maven/*/jvm.log && exit 1 || [ $$? = 1 ]
COMPILE = $(TOOLS)/cmake --build $(BUILD) --parallel $(JOBS)

C_FILES = $(shell find core capi cli cmake bindings examples tests -name '*.cc' -o -name '*.[ch]')
SHELL_FILES = $(shell grep -rlE '^.!/.*\b(ba)?sh$$' .ci scripts)

.PHONY: all bindings glue demo test test-long bench docs lint format clean help configure test-cpp test-engine test-java-long
.NOTPARALLEL:

all: configure ## Build the library, the moxie program and the examples
	@$(COMPILE) --target capi/all cli/all examples/all

bindings: glue ## Build the language packages, and install the JVM's for Maven
	$(MAVEN) -DskipTests install
	$(JAVADOC)

demo: all ## Train LeNet on Fashion-MNIST, save it, reload it and print its accuracy
	@BUILD=$(BUILD) scripts/demo

test: override CMAKE_FLAGS += -DMOXIE_WERROR=ON
test: install-oracle test-cpp glue ## Run every test, and the demo
	$(MAVEN) install
	$(CHECK_JNI)
	MOXIE_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests
	BUILD=$(BUILD) scripts/demo | tee $(BUILD)/demo.log
	@tail -n 1 $(BUILD)/demo.log | grep -qE '^test accuracy (0\.9|1\.0)' || \
	  { echo 'The demo must end with a test accuracy of at least 0.90.' >&2; exit 1; }
	sed -n '/^source build/,/^```/{/^```/d;s|build/|$(BUILD)/|;p}' README.md | bash -e >/dev/null

test-long: test-java-long ## Run the slow Java tests, and the C++ tests under ASan, UBSan and TSan
	$(MAKE) test-cpp BUILD=build-asan CMAKE_FLAGS=-DMOXIE_SANITIZE=address,undefined
	LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0 \
	  MOXIE_BUILD=$(abspath build-asan) $(PYTHON) -m pytest tests/images tests/parity/test_operators.py
	$(MAKE) test-engine BUILD=build-tsan CMAKE_FLAGS=-DMOXIE_SANITIZE=thread

bench: all glue install-oracle install-peers ## Time networks and data input against peers (BENCH_FLAGS=--help)
	@$(MAVEN) -Pbench -DskipTests package
	@MOXIE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) -m benchmarks $(BENCH_FLAGS)

docs: configure install-oracle ## Write docs/operators from the operators' declarations
	@$(COMPILE) --target capi/all
	$(PYTHON) scripts/write_operator_docs.py $(BUILD)/lib/libmoxie.so docs/operators

lint: glue install-lint install-oracle ## Check formatting, types, layering and likely bugs
	@$(LINT)/clang-format --dry-run --Werror $(C_FILES)
	$(LINT)/ruff format --check
	$(LINT)/ruff check
	$(LINT)/mypy --python-executable $(PYTHON)
	$(LINT)/shellcheck $(SHELL_FILES)
	$(LINT)/python scripts/check_includes.py
	$(MAVEN) --non-recursive spotless:check checkstyle:check
	$(JAVADOC)
	$(LINT)/python $(LINT)/run-clang-tidy -clang-tidy-binary $(LINT)/clang-tidy \
	  -p $(BUILD) -j $(JOBS) -quiet -hide-progress

format: install-lint install-bindings ## Format the C, C++, Java and Python
	@$(LINT)/clang-format -i $(C_FILES)
	$(LINT)/ruff check --select I --fix --quiet
	$(LINT)/ruff format
	$(MAVEN) --non-recursive spotless:apply

clean: ## Delete what was built, and keep what was installed
	rm -rf build build-*

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 12

configure:
	@scripts/install-environment environment.yml .deps/build
	@$(TOOLS)/cmake -S . -B $(BUILD) -G Ninja -DCMAKE_MAKE_PROGRAM=$(abspath $(TOOLS)/ninja) \
	  --log-level=WARNING $(CMAKE_FLAGS) >/dev/null

# The packages' native halves and generated sources.
glue: install-bindings configure
	@$(TOOLS)/cmake -B $(BUILD) -S . -DMOXIE_JDK=$(JDK) >/dev/null
	@$(COMPILE) --target capi/all cli/all bindings/java/all
	@PYTHONPATH=bindings .deps/bindings/bin/python -m generator $(BUILD)/lib/libmoxie.so $(BUILD)/generated

test-cpp: configure
	@$(COMPILE)
	$(TOOLS)/ctest --test-dir $(BUILD) --output-on-failure --no-tests=error

test-java-long: bindings install-oracle
	$(MAVEN) test -Dtest=MemoryTest -Dmoxie.arrays=1000000
	$(CHECK_JNI)
	scripts/fetch-fashion-mnist .deps/fashion-mnist
	MOXIE_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests/java/long_lenet.py

test-engine: configure
	@$(COMPILE) --target engine_tests
	$(BUILD)/bin/engine_tests '~[fork]'

install-%: environments/%.yml
	@scripts/install-environment $< .deps/$*
