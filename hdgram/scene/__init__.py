"""A table and its channels become marks and scales in a coordinate system."""
