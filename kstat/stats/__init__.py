"""Arrays to test results."""
