"""Sports fandom under two distances.

Each media market is its shares of searches for seven sports. The 2016 vote was not among the
features. Jensen-Shannon distance gives the small sports more weight, and under it the markets with
the lowest vote gather at one edge. Data: FiveThirtyEight, CC BY 4.0.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.nfl())
    .normalize("sum", over="rows")
    .reduce("mds", metric=["jensenshannon", "euclidean"])
    .color("Trump 2016 Vote%", title="Trump's vote in 2016 (%)")
    .tooltip("DMA")
    .style("US media markets, by the sports that they search for")
)

if __name__ == "__main__":
    chart.show()
