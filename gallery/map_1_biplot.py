"""Wines and their loadings.

The arrows are the six measures that weigh most in this view. Cultivars part along flavanoids
one way, and along colour and alcohol the other.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.wine())
    .normalize()
    .color("cultivar")
    .ellipse()
    .axes(6)
    .style("Three cultivars of wine, by 13 chemical measures")
)

if __name__ == "__main__":
    chart.show()
