"""The metrics. Each public module here defines one, or a close family.

The plan imports them all, so they import nothing heavier than NumPy until they run.
"""
