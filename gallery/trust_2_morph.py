"""From PCA to MDS to t-SNE.

The same rows travel between three embeddings. Watch the digits that overlap under PCA come
apart.
"""

from hdgram import datasets, hd

chart = hd(datasets.digits()).reduce(["pca", "mds", "tsne"]).color("digit").animate(on="method")
