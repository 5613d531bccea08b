# The Julia package, which is staged in $(JULIA_PACKAGE).

JULIA_FOLDER = $(abspath $(BUILD))/bindings/julia
JULIA_PACKAGE = $(JULIA_FOLDER)/packages/Moxie
# Only the build's own depot and Julia's, so nothing depends on the user's ~/.julia.
JULIA = JULIA_DEPOT_PATH=$(JULIA_FOLDER)/depot: $(JULIA_FOLDER)/bin/julia --startup-file=no
JULIA_FILES = $(shell find bindings/julia examples/julia tests benchmarks -name '*.jl')

.PHONY: julia-sources

bindings-julia: julia-sources install-julia
	@mkdir -p $(JULIA_FOLDER)/bin
	@ln -sf "$$(realpath .deps/julia/bin/julia)" $(JULIA_FOLDER)/bin/julia
	@sed 's|@FOLDER@|$(JULIA_FOLDER)|' bindings/julia/activate.in >$(JULIA_FOLDER)/activate
	@JULIA_LOAD_PATH=$(JULIA_FOLDER)/packages: $(JULIA) -e 'using Moxie, Statistics'

julia-sources: install-bindings library
	@$(GENERATE) julia
	@bindings/julia/stage $(BUILD) $(JULIA_PACKAGE)

test-julia: bindings-julia
	$(JULIA) bindings/julia/run_tests.jl $(JULIA_PACKAGE)

test-long-julia: bindings-julia install-oracle
	scripts/fetch-fashion-mnist .deps/fashion-mnist
	$(PYTEST) -rP tests/julia/long_runs.py

lint-julia: bindings-julia install-lint
	$(LINT)/shellcheck bindings/julia/stage
	JULIA_LOAD_PATH=$(JULIA_FOLDER)/packages: $(JULIA) --depwarn=error bindings/julia/lint.jl $(JULIA_FILES)

# conda-forge has no formatter for Julia.
format-julia:
	sed -i 's/[[:space:]]*$$//' $(JULIA_FILES)
