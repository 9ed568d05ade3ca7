"""Texts by word. Each text is a data set of its own, whose features are its words."""
