"""Transformers that classify texts in parts. torch is imported only where a network runs."""
