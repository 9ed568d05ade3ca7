"""The whole config, and which methods and metrics a study gets."""
