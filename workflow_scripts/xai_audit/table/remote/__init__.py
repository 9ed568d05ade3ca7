"""A model that lives in the user's own Python, and is used here as if it did not."""
