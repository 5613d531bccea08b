# C++. Its headers take only seconds, so a plain `make` has them too.

CPP_TESTS = $(BUILD)/cpp-tests

.PHONY: cpp-configure-tests

all: bindings-cpp

bindings-cpp: library
	@$(COMPILE) --target bindings/cpp/all

test-cpp: cpp-configure-tests
	@$(TOOLS)/cmake --build $(CPP_TESTS) --parallel $(JOBS)
	$(TOOLS)/ctest --test-dir $(CPP_TESTS) --output-on-failure --no-tests=error

test-long-cpp: bindings-cpp install-oracle
	scripts/fetch-fashion-mnist .deps/fashion-mnist
	$(PYTEST) tests/cpp/long_cpp.py

# This is also the check of clang's warnings. It leaves out the two generated headers.
lint-cpp: install-lint cpp-configure-tests
	$(LINT)/clang-format --dry-run --Werror bindings/cpp/include/moxie/moxie.hpp
	$(LINT)/python $(LINT)/run-clang-tidy -clang-tidy-binary $(LINT)/clang-tidy -p $(CPP_TESTS) \
	  -j $(JOBS) -quiet -hide-progress -checks='clang-diagnostic-*,-bugprone-exception-escape' \
	  -header-filter='/(tests/cpp|moxie/cpp|mxnet-cpp|dmlc)/|/mxnet/tuple' -exclude-header-filter='/ops?\.h'

format-cpp: install-lint
	$(LINT)/clang-format -i bindings/cpp/include/moxie/moxie.hpp

# The tests and the examples are a project of their own, which finds Moxie as a user's does.
cpp-configure-tests: bindings-cpp
	@set +u && source $(BUILD)/activate && $(TOOLS)/cmake -S tests/cpp -B $(CPP_TESTS) -G Ninja \
	  -DCMAKE_MAKE_PROGRAM=$(abspath $(TOOLS)/ninja) --log-level=WARNING >/dev/null
