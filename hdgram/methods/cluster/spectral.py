"""Spectral clustering (Shi and Malik, 2000): k-means on a Laplacian eigenmap."""

import numpy as np

from hdgram.methods.arrays import Array
from hdgram.methods.cluster.kmeans import KMeans
from hdgram.methods.cluster.partition import Partition, count_distinct
from hdgram.methods.manifold.spectral import SpectralModes
from hdgram.records.registry import register


@register
class SpectralClusters(Partition):
    name, label = "spectral", "spectral clustering"

    def fit_predict(self, x: Array) -> Array:
        if self.k == 1:
            return np.zeros(len(x), int)
        neighbors = max(1, min(14, count_distinct(x, 42) // 3))
        y = SpectralModes(dims=self.k - 1, seed=self.seed, n_neighbors=neighbors).fit_transform(x)
        return KMeans(k=self.k, seed=self.seed).fit_predict(y)
