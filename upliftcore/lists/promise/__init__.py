"""The profit to expect from a list."""
