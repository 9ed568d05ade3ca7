"""What the kinds of study share: folds, scores, retraining and the values between stages."""
