"""Runs many explanation methods on one model and measures which to trust."""
