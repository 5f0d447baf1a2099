"""The gaps between islands.

All seven clusters are found at every perplexity. Their distances from each other, which the cube
shows truly, are not kept.
"""

from hdgram import datasets, hd

rows = hd(datasets.blobs(7, 3, 700)).color("blob")
true = rows.xy("x1", "x2", "x3").style("The data", equal=True)
a, b, c = (rows.reduce("tsne", perplexity=p).style(f"Perplexity {p}") for p in (5, 30, 100))
chart = ((true | a) & (b | c)).style("t-SNE loses the distances between clusters")

if __name__ == "__main__":
    chart.show()
