"""Predictions to numbers, for all folds at once."""
