"""Times Moxie, MXNet, ONNX Runtime and PyTorch on the same networks, weights and inputs."""
