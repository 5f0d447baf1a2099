"""Statistics of columns, and scalings by them."""
