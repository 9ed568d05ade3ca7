"""Sums of trees from any library, and the shortcuts that their structure allows."""
