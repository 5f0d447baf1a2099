"""Two clusters inside a ring.

Only the lowest perplexity keeps the clusters inside the ring, and it breaks the ring into
pieces. Higher ones mend the ring and move the clusters out. What encloses what is not kept.
"""

from hdgram import datasets, hd

rows = hd(datasets.ring()).color("part")
slices = rows.xy("x1", "x2").style("Two raw features") | rows.xy("x1", "x2", "x3").style(
    "Three raw features", equal=True
)
chart = (slices & rows.reduce("tsne", perplexity=[5, 30, 100])).style(
    "t-SNE loses what encloses what"
)

if __name__ == "__main__":
    chart.show()
