"""Studies of transformers that classify texts in parts."""
