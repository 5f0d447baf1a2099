"""Predictors, and their accuracy on held-out rows."""
