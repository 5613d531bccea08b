"""Moxie beside PyTorch on one GPU. Needs only NumPy, PyTorch and torchvision."""
