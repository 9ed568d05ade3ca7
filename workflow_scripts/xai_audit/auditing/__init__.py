"""The first door: `audit()`, and the model that its result can still ask."""
