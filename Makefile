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
COMPILE = $(TOOLS)/cmake --build $(BUILD) --parallel $(JOBS)
PYTEST = MOXIE_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest
# Takes languages, and writes their operator functions into $(BUILD)/generated/LANGUAGE.
GENERATE = PYTHONPATH=bindings .deps/bindings/bin/python -m generator $(BUILD)/lib/libmoxie.so $(BUILD)/generated
# bindings/NAME.mk has the targets bindings-NAME, test-NAME, test-long-NAME, lint-NAME and format-NAME.
BINDINGS := $(basename $(notdir $(wildcard bindings/*.mk)))

C_FILES = $(shell find core capi cli cmake bindings examples tests -name '*.cc' -o -name '*.[ch]' -o -name '*.cuh')
SHELL_FILES = $(shell grep -rlE '^.!/.*\b(ba)?sh$$' .ci scripts)

.PHONY: all bindings demo test test-long bench docs lint format clean help configure library
.PHONY: compile-tests test-core lint-quick lint-tidy
.PHONY: $(foreach verb,bindings test test-long lint format,$(BINDINGS:%=$(verb)-%))
.NOTPARALLEL:

all: configure ## Build the library, the moxie program and the examples
	@$(COMPILE) --target capi/all cli/all examples/all

bindings: $(BINDINGS:%=bindings-%) ## Build the language packages; bindings-NAME builds one

demo: all ## Train LeNet on Fashion-MNIST, save it, reload it and print its accuracy
	@BUILD=$(BUILD) scripts/demo

test compile-tests: override CMAKE_FLAGS += -DMOXIE_WERROR=ON
compile-tests: install-oracle configure-cuda jvm-sources
	@$(COMPILE)

test: compile-tests test-core $(BINDINGS:%=test-%) test-interchange ## Run every test, and the demo
	$(PYTEST) tests --ignore tests/interchange --numprocesses $(JOBS) --dist loadfile
	BUILD=$(BUILD) scripts/demo | tee $(BUILD)/demo.log
	@tail -n 1 $(BUILD)/demo.log | grep -qE '^test accuracy (0\.9|1\.0)' || \
	  { echo 'The demo must end with a test accuracy of at least 0.90.' >&2; exit 1; }
	sed -n '/^source build/,/^```/{/^```/d;s|build/|$(BUILD)/|;p}' README.md | bash -e >/dev/null

test-long: $(BINDINGS:%=test-long-%) ## Run the packages' slow tests, and the C++ tests under ASan, UBSan and TSan
	$(MAKE) test-core BUILD=build-asan CMAKE_FLAGS='$(ASAN_FLAGS)'
	LD_PRELOAD="$$($(CLANG)++-22 -print-file-name=libclang_rt.asan-x86_64.so) libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0 \
	  MOXIE_BUILD=$(abspath build-asan) $(PYTHON) -m pytest tests/images tests/parity/test_operators.py

bench: all bindings install-oracle install-peers ## Time networks and data input against peers (BENCH_FLAGS=--help)
	@$(MAVEN) -Pbench -DskipTests package
	@MOXIE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) -m benchmarks $(BENCH_FLAGS)

docs: library install-oracle ## Write docs/operators from the operators' declarations
	$(PYTHON) scripts/write_operator_docs.py $(BUILD)/lib/libmoxie.so docs/operators

lint: lint-quick lint-tidy ## Check formatting, types, layering and likely bugs

lint-quick: install-lint install-oracle $(BINDINGS:%=lint-%)
	@$(LINT)/clang-format --dry-run --Werror $(C_FILES)
	$(LINT)/ruff format --check
	$(LINT)/ruff check
	$(LINT)/mypy --python-executable $(PYTHON)
	$(LINT)/shellcheck $(SHELL_FILES)
	$(LINT)/python scripts/check_includes.py

# It changes nothing that the build or a test reads, so it can run beside the tests.
lint-tidy: export GLIBC_TUNABLES = glibc.malloc.hugetlb=1
lint-tidy: install-lint
	$(LINT)/python scripts/precompile_for_clang.py $(CLANG)++-22 $(BUILD)
	$(LINT)/python $(LINT)/run-clang-tidy -clang-tidy-binary $(LINT)/clang-tidy \
	  -p $(BUILD) -j $(JOBS) -quiet -hide-progress -source-filter '(?!.*cmake_pch)'

format: install-lint $(BINDINGS:%=format-%) ## Format the code of every language
	@$(LINT)/clang-format -i $(C_FILES)
	$(LINT)/ruff check --select I --fix --quiet
	$(LINT)/ruff format

clean: ## Delete what was built, and keep what was installed
	rm -rf build build-*

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 12

configure:
	@scripts/install-environment environment.yml .deps/build
	@$(TOOLS)/cmake -S . -B $(BUILD) -G Ninja -DCMAKE_MAKE_PROGRAM=$(abspath $(TOOLS)/ninja) \
	  --log-level=WARNING $(CMAKE_FLAGS) >/dev/null

library: configure
	@$(COMPILE) --target capi/all cli/all

test-core: configure
	@$(COMPILE)
	$(TOOLS)/ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

install-%: environments/%.yml
	@scripts/install-environment $< .deps/$*

include $(BINDINGS:%=bindings/%.mk) $(wildcard cmake/*.mk)
