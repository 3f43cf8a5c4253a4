"""Files and frames to folds."""
