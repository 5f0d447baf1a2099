"""Clusters in pure noise.

These rows are one Gaussian cloud. At low perplexity t-SNE shows clumps all the same, and
k-means will label them if asked.
"""

from hdgram import datasets, hd

rows = hd(datasets.blobs(1, 4, 500), exclude="blob")
slices = rows.xy("x1", "x2").style("Two raw features") | rows.xy("x1", "x2", "x3").style(
    "Three raw features", equal=True
)
chart = (slices & rows.reduce("tsne", perplexity=[2, 5, 30]).cluster(k=6).color("cluster")).style(
    "t-SNE finds clumps in one Gaussian cloud"
)

if __name__ == "__main__":
    chart.show()
