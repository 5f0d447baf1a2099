"""The gaps between islands.

All seven clusters are found at every perplexity. Their distances from each other, which the cube
shows truly, are not kept.
"""

from hdgram import datasets, hd

rows = hd(datasets.blobs(7, 3, 700)).color("blob")
slices = rows.xy("x1", "x2").style("Two raw features") | rows.xy("x1", "x2", "x3").style(
    "Three raw features", equal=True
)
chart = (slices & rows.reduce("tsne", perplexity=[5, 30, 100])).style(
    "t-SNE loses the distances between clusters"
)

if __name__ == "__main__":
    chart.show()
