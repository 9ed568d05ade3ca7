"""Fetching, loading and running PyTorch networks."""
