"""A 2-D map as a mesh of hexagons, lifted into the data's space (Gamage and others, 2025)."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from hdgram.methods.arrays import Array, group_means


@dataclass(frozen=True)
class HexMesh:
    """The bins that hold rows, bottom row first and left to right."""

    centres: Array
    spacing: float
    #: Each row's bin, and the pairs of bins that touch.
    bins: Array
    edges: Array

    @classmethod
    def of(cls, embedding: Array, columns: int, margin: float = 0.1) -> HexMesh:
        y = (embedding - embedding.min(axis=0)) / (np.ptp(embedding[:, 0]) or 1)
        tall = y[:, 1].max()
        height = tall + margin * (1 + tall)
        rows = int(np.ceil(1 + 2 * height * (columns - 1) / (np.sqrt(3) * (1 + 2 * margin))))
        spacing = 2 * height / (np.sqrt(3) * (rows - 1))
        # Rounding the rows up narrows the spacing, so more columns may be needed to span the map.
        wide = max(columns, int((1 + margin) / spacing) + 1)
        j, i = np.divmod(np.arange(rows * wide), wide)
        grid = np.column_stack(
            [spacing * (i + j % 2 / 2) - margin, j * spacing * np.sqrt(3) / 2 - margin * tall]
        )
        used, bins = np.unique(KDTree(grid).query(y)[1], return_inverse=True)
        edges = KDTree(grid[used]).query_pairs(spacing * 1.01, output_type="ndarray")
        return cls(grid[used], float(spacing), bins, edges)

    def hexagons(self, embedding: Array) -> Array:
        """(bins, 6, 2): each bin's corners, on the embedding that the mesh was made of."""
        angles = np.pi / 3 * (np.arange(6) + 0.5)
        corners = self.spacing / np.sqrt(3) * np.column_stack([np.cos(angles), np.sin(angles)])
        scale = np.ptp(embedding[:, 0]) or 1
        return (self.centres[:, None] + corners) * scale + embedding.min(axis=0)

    def lifted(self, x: Array) -> Array:
        """The mean of each bin's rows."""
        return group_means(x, self.bins)

    def error(self, x: Array) -> float:
        """The root mean square distance from each row to the nearest lifted bin."""
        return float(np.sqrt(np.square(KDTree(self.lifted(x)).query(x)[0]).mean()))
