"""The size of an island.

The blobs differ in spread, and t-SNE draws them the same size. The size of an island means
nothing.
"""

from hdgram import datasets, hd

rows = hd(datasets.blobs(3, 10)).color("blob")
slices = rows.xy("x1", "x2").style("Two raw features") | rows.xy("x1", "x2", "x3").style(
    "Three raw features", equal=True
)
chart = (slices & rows.reduce("tsne", perplexity=[5, 30, 100])).style(
    "t-SNE evens out the sizes of clusters"
)

if __name__ == "__main__":
    chart.show()
