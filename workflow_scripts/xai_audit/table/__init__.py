"""Studies of tables: their columns, their models and their masker."""
