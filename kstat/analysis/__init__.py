"""Choice of test, comparisons and rankings."""
