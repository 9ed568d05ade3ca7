"""What every layer shares: types, the evaluator, scores, files, seeds and the job runner."""
