# The long forms of tests/hardening, and the lists of public names.

.PHONY: test-long-hardening test-threads test-tsan

test-long: test-long-hardening test-tsan

test-long-hardening: configure
	@$(COMPILE) --target hardening_tests
	MOXIE_TEST_LONG=1 $(BUILD)/bin/hardening_tests

# With warnings as errors, the files that are not instrumented have the flags of `make test`.
test-tsan:
	$(MAKE) test-threads BUILD=build-tsan CMAKE_FLAGS='-DMOXIE_SANITIZE=thread -DMOXIE_WERROR=ON'

test-threads: export TSAN_OPTIONS = halt_on_error=1
test-threads: configure
	@$(COMPILE) --target engine_tests hardening_tests
	$(BUILD)/bin/engine_tests '~[fork]'
	MOXIE_TEST_LONG=1 $(BUILD)/bin/hardening_tests '[threads],[host],[memory]'

# Javadoc's and Scaladoc's indexes, and clang-doc, say what is public.
COMPARE_NAMES = MOXIE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests $(PYTHON) tests/public_names/compare.py

.PHONY: lint-public-names public-names

lint-quick: lint-public-names

lint-public-names: bindings install-lint install-oracle
	@$(COMPARE_NAMES)

public-names: bindings install-lint install-oracle ## Add new public names to the lists in tests/public_names
	@$(COMPARE_NAMES) --update
