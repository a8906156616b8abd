"""File to Campaign: reading, column roles, health checks and simulation."""
