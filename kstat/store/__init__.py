"""Schema, writes and reads; the only package with SQL for kstat's tables."""
