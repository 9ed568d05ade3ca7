"""The figures of a study, each with a line on how to read it."""
