"""A user's own model of a table: saved, or in a Python file."""
