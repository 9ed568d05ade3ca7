"""Studies of rankers of papers."""
