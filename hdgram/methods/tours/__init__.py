"""Tours: smooth sequences of orthonormal frames, each (features, dims)."""
