"""Image classifiers in PyTorch."""
