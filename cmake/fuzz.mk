# Fuzzing, and the long run of extreme operator calls. Both use the build with ASan and UBSan.

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= symbol params safetensors onnx checkpoint recordio idx csv libsvm attributes

# libFuzzer needs clang, which comes with the linters.
CLANG := $(abspath $(LINT))/clang
ASAN_FLAGS := -DMOXIE_SANITIZE=address,undefined -DMOXIE_FUZZ=ON \
  -DCMAKE_C_COMPILER=$(CLANG)-22 -DCMAKE_CXX_COMPILER=$(CLANG)++-22

.PHONY: configure-asan fuzz test-long-fuzz

configure-asan: install-lint
	@$(MAKE) configure BUILD=build-asan CMAKE_FLAGS='$(ASAN_FLAGS)'

fuzz: configure-asan install-oracle install-onnx ## Fuzz each file reader for FUZZ_SECONDS, by default 600
	@$(TOOLS)/cmake --build build-asan --parallel $(JOBS) --target fuzz
	PYTHONPATH=tests $(PYTHON) -m fuzz.seeds build-asan/fuzz
	scripts/fuzz build-asan $(FUZZ_SECONDS) $(FUZZ_TARGETS)

test-long: test-long-fuzz
test-long-fuzz:
	@$(MAKE) fuzz FUZZ_SECONDS=30
	@$(TOOLS)/cmake --build build-asan --parallel $(JOBS) --target ops_tests
	MOXIE_EXTREMES_CASES=50 build-asan/bin/ops_tests '[extremes]'
