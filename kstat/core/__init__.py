"""Frozen data and the rules that keep results right; imports nothing else of kstat."""
