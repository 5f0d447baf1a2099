"""Clusters in pure noise.

These rows are one Gaussian cloud. At low perplexity t-SNE shows clumps all the same, and
k-means will label them if asked.
"""

from hdgram import datasets, hd

rows = hd(datasets.blobs(1, 4, 500), exclude="blob")
a, b, c = (rows.reduce("tsne", perplexity=p).style(f"Perplexity {p}") for p in (2, 5, 30))
labelled = c.cluster(k=6).color("cluster").style("Perplexity 30, with k-means")
chart = ((rows.xy("x1", "x2").style("Two raw features") | a) & (b | labelled)).style(
    "t-SNE finds clumps in one Gaussian cloud"
)

if __name__ == "__main__":
    chart.show()
