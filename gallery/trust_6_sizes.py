"""The size of an island.

The blobs differ in spread, and t-SNE draws them the same size. The size of an island means
nothing.
"""

from hdgram import datasets, hd

rows = hd(datasets.blobs(3, 10)).color("blob")
true = rows.reduce("pca").style("PCA, a true shadow")
a, b, c = (rows.reduce("tsne", perplexity=p).style(f"Perplexity {p}") for p in (5, 30, 100))
chart = ((true | a) & (b | c)).style("t-SNE evens out the sizes of clusters")

if __name__ == "__main__":
    chart.show()
