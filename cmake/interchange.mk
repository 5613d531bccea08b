# The tests of ONNX and safetensors files. Their references need a newer NumPy than MXNet can take,
# so they have an environment of their own.

INTERCHANGE = MOXIE_BUILD=$(abspath $(BUILD)) .deps/onnx/bin/python -m pytest

.PHONY: test-interchange test-long-interchange

test-interchange: bindings-jvm bindings-r install-onnx
	$(INTERCHANGE) tests/interchange

test-long: test-long-interchange

test-long-interchange: bindings-r install-onnx install-peers install-oracle
	$(INTERCHANGE) -rP tests/interchange/long_published.py
	scripts/fetch-fashion-mnist .deps/fashion-mnist
	$(PYTEST) -rP tests/cli/long_precision.py
