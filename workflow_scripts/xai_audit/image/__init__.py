"""Studies of image classifiers in PyTorch."""
