"""Three blobs.

The blobs differ in spread, and t-SNE draws them the same size. The size of an island means
nothing.
"""

from hdgram import datasets, hd

rows = hd(datasets.blobs(3, 10)).color("blob")
slices = rows.xy("x1", "x2").style("Two raw features") | rows.xy("x1", "x2", "x3").style(
    "Three", equal=True
)
chart = slices & rows.reduce("tsne", perplexity=[5, 30, 100])
