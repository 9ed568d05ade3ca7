"""Typed settings with every default, and the checks that need no data."""
