"""t-SNE in one to three dimensions."""
