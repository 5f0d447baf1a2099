"""Nonlinear embeddings, from distances or from the graph of neighbours."""
