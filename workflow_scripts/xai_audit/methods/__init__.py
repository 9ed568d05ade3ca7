"""The explanation methods, one or a close family per module, and what they share.

The plan imports them all, so they import nothing heavier than NumPy until they run.
"""
