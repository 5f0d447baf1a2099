"""Distances between rows, and the search for the nearest."""
