"""Adapters that make a model answer cheaply, and the training of models."""
