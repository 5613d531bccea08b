# `make` builds; `make help` lists the rest. Each target installs what it needs into .deps/.

BUILD ?= build
JOBS ?= $(shell nproc)
CMAKE_FLAGS ?=
TOOLS := .deps/build/bin

.PHONY: all configure help clean
.NOTPARALLEL:

all: configure ## Build the library and the moxie program
	@$(TOOLS)/cmake --build $(BUILD) --parallel $(JOBS)

configure:
	@scripts/install-environment environment.yml .deps/build
	@$(TOOLS)/cmake -S . -B $(BUILD) -G Ninja -DCMAKE_MAKE_PROGRAM=$(abspath $(TOOLS)/ninja) \
	  --log-level=WARNING $(CMAKE_FLAGS) >/dev/null

clean: ## Delete what was built, and keep what was installed
	rm -rf build build-*

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 12
