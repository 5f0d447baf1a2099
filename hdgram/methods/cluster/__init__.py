"""Clusters of rows, and the rows that lie outside them."""
