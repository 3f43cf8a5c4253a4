"""Figures drawn from finished analyses."""
