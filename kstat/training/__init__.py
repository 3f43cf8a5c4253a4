"""Resampling designs, SVM kernels and the fitting of folds."""
