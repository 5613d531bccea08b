# The R package.

R_BUILD := $(abspath $(BUILD))/bindings/r
R_PACKAGE := $(R_BUILD)/moxie
R_FILES := bindings/r examples/r $(shell find tests benchmarks -name '*.R')
# conda's R finds its compiler on the PATH.
CONDA_R = PATH="$$PATH:$(abspath .deps/$(1)/bin)" $(abspath .deps/$(1)/bin)/R
# A package works only in the R that it was installed for, so the user's own comes first.
OWN_R ?= $(filter-out $(realpath .deps/r/bin/R),$(realpath $(shell command -v R)))
R_FOR_USER := $(or $(OWN_R),$(call CONDA_R,r))
R_LIBRARIES = $(addprefix $(BUILD)/lib/,$(file <$(BUILD)/libraries.txt))

# These take an R, a folder and options.
R_INSTALL = rm -rf $(2) && mkdir -p $(2) && \
  $(1) CMD INSTALL --preclean --clean --library=$(2) $(3) $(R_PACKAGE) >$(2).log 2>&1 || \
  { cat $(2).log; exit 1; }
R_CHECK = mkdir -p $(2) && _R_CHECK_FORCE_SUGGESTS_=false _R_CHECK_CRAN_INCOMING_=false \
  R_MAKEVARS_USER=$(abspath bindings/r/strict.mk) R_PROFILE_USER=$(abspath bindings/r/offline.R) \
  $(1) CMD check --no-manual --output=$(2) $(3) $(R_PACKAGE) >$(2)/log 2>&1 && \
  ! grep -E '^Status:.*(WARNING|ERROR)' $(2)/log || { cat $(2)/log; exit 1; }

.PHONY: r-sources

bindings-r: r-sources $(if $(OWN_R),,install-r)
	@cmp -s $(R_BUILD)/own-r <<<'$(OWN_R)' || echo '$(OWN_R)' >$(R_BUILD)/own-r
	@$(MAKE) --silent $(R_BUILD)/activate

test-r: bindings-r install-r install-r-tools
	@$(call R_CHECK,$(call CONDA_R,r),$(R_BUILD)/check,--no-tests)
	@$(call R_INSTALL,$(call CONDA_R,r-tools),$(R_BUILD)/test-library,--no-docs --no-byte-compile)
	cd $(R_PACKAGE)/tests && R_LIBS=$(R_BUILD)/test-library \
	  env --default-signal=INT $(abspath .deps/r-tools/bin)/Rscript testthat.R

test-long-r: bindings-r install-oracle
	scripts/install-debian-r .deps/r-debian
	@$(call R_CHECK,.deps/r-debian/usr/lib/R/bin/R,$(R_BUILD)/check-debian)
	scripts/fetch-fashion-mnist .deps/fashion-mnist
	$(PYTEST) tests/r/long_r.py

lint-r: install-r-tools install-lint r-sources
	$(LINT)/shellcheck bindings/r/configure
	.deps/r-tools/bin/air format --check $(R_FILES)
	.deps/r-tools/bin/Rscript bindings/r/lint.R $(R_FILES)
	$(LINT)/clang-tidy --quiet bindings/r/src/*.c -- -Icapi/include -isystem .deps/r-tools/lib/R/include

format-r: install-r-tools
	.deps/r-tools/bin/air format $(R_FILES)

r-sources: install-bindings library
	@$(GENERATE) r
	@$(MAKE) --silent $(R_PACKAGE)/DESCRIPTION

# A source package that carries the library. Folders are listed too, so that deletions count.
$(R_PACKAGE)/DESCRIPTION: VERSION $(wildcard $(R_LIBRARIES)) \
  $(shell find bindings/r capi/include $(wildcard $(BUILD)/generated/r))
	rm -rf $(R_PACKAGE)
	mkdir -p $(R_PACKAGE)/inst/lib
	cp -r $(addprefix bindings/r/,NAMESPACE R man src tests) $(BUILD)/generated/r/* $(R_PACKAGE)
	cp -r capi/include $(R_PACKAGE)/inst
	cp $(R_LIBRARIES) $(R_PACKAGE)/inst/lib
	(cd $(R_PACKAGE) && ls inst/lib/*) >$(R_PACKAGE)/BinaryFiles
	sed 's/^Version:.*/Version: $(file <VERSION)/' bindings/r/DESCRIPTION >$@

$(R_BUILD)/activate: $(R_PACKAGE)/DESCRIPTION $(R_BUILD)/own-r $(or $(OWN_R),.deps/r/installed.yml)
	$(call R_INSTALL,$(R_FOR_USER),$(R_BUILD)/library)
	rm -rf $(R_BUILD)/bin && mkdir $(R_BUILD)/bin
	$(if $(OWN_R),,ln -s $(abspath $(addprefix .deps/r/bin/,R Rscript *-conda-linux-gnu-cc)) $(R_BUILD)/bin)
	printf '%s\n' 'export PATH="$$PATH:$(R_BUILD)/bin"' \
	  'export R_LIBS="$(R_BUILD)/library$${R_LIBS:+:$$R_LIBS}"' >$@
