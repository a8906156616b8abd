"""The files as they were given: their tables, and which table and column is which."""
