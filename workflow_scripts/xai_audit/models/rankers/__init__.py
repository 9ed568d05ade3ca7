"""Rankers of papers: the one that the workflow trains, and users' own."""
