# Builds for other systems than the usual one. Each is a cold build the first time.

.PHONY: test-long-debian test-long-aarch64 test-emulated

test-long: test-long-debian test-long-aarch64

test-long-debian: install-oracle
	$(PYTEST) tests/packages/long_debian.py

test-long-aarch64: install-oracle
	scripts/install-debian-packages environments/debian/aarch64-tools.txt .deps/aarch64-tools
	scripts/install-debian-packages environments/debian/aarch64.txt .deps/aarch64 arm64
	$(MAKE) test-emulated BUILD=build-aarch64 MPI=no \
	  CMAKE_FLAGS='-DCMAKE_TOOLCHAIN_FILE=cmake/Aarch64.cmake -DMOXIE_MPI='

# A test that starts a program of its own puts this before it. The tests of processes are left out,
# since qemu 7.2 aborts when the child of a threaded process starts a thread.
test-emulated: export MOXIE_EMULATOR = $(abspath .deps/aarch64-tools/bin/qemu-aarch64) -L $(abspath .deps/aarch64)
test-emulated: configure
	@$(COMPILE) --target engine_tests core_tests abi_tests ops_tests
	$$MOXIE_EMULATOR $(BUILD)/bin/engine_tests '~[fork]'
	$(TOOLS)/ctest --test-dir $(BUILD) --output-on-failure --no-tests=error -R '^(core|abi|ops)$$'
