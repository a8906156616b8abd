"""Arrays to curves, tables and intervals. Knows nothing of files or models."""
