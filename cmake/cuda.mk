# The CUDA plugin. Only gpu-check needs a GPU; the tests use tests/gpu/emulator.

GPU_BUNDLE = dist/moxie-$(file <VERSION)-gpu-check.tar.gz
EMULATED = LD_LIBRARY_PATH=$(abspath $(BUILD))/emulator MOXIE_CACHE_DIR=$(abspath $(BUILD))/gpu-cache MOXIE_TF32=0

.PHONY: cuda configure-cuda gpu-tests gpu-bundle gpu-check test-long-cuda

cuda: configure-cuda library ## Build the CUDA plugin, which needs no GPU
	@$(COMPILE) --target moxie_cuda

gpu-check: gpu-tests install-peers ## Test and time the CUDA plugin on a GPU; PARTS picks some parts
	BUILD=$(BUILD) PYTHON=.deps/peers/bin/python scripts/gpu-check $(PARTS)

gpu-bundle: gpu-tests ## Pack gpu-check for a machine that has a GPU and PyTorch
	rm -rf $(BUILD)/gpu-check
	install -D -t $(BUILD)/gpu-check/build/lib $(BUILD)/lib/libmoxie*.so
	install -Ds -t $(BUILD)/gpu-check/build/bin $(BUILD)/bin/gpu_tests
	install -Ds -t $(BUILD)/gpu-check/build/runtime .deps/build/lib/{libstdc++.so.6,libgcc_s.so.1,libCatch2*.so.*.*}
	cp -r --parents scripts/gpu-check benchmarks/{__init__.py,gpu} tests/ops/samples \
	  tests/harness/{__init__,abi,arrays}.py $(BUILD)/gpu-check
	mkdir -p dist
	tar -czf $(GPU_BUNDLE) -C $(BUILD) --exclude __pycache__ gpu-check
	@(( $$(stat -c %s $(GPU_BUNDLE)) < 64 << 20 )) || { echo 'The bundle must be under 64 MiB.' >&2; exit 1; }

test-long: test-long-cuda

test-long-cuda: gpu-tests
	$(EMULATED) $(BUILD)/bin/gpu_tests '[samples],[long]'

configure-cuda: install-cuda configure
	@$(TOOLS)/cmake -B $(BUILD) -S . -DMOXIE_CUDA=$(abspath .deps/cuda) >/dev/null

gpu-tests: cuda
	@$(COMPILE) --target gpu_tests
