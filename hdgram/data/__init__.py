"""Anything that a user brings becomes one table with column roles."""
