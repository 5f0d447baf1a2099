"""A tour is a coordinate system that moves: its record, its route, and its displays."""
