"""The five types that every stage speaks, and the evaluator."""
