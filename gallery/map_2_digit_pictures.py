"""Digits on their own map.

Rows are drawn as the pictures that they are. The small islands are other ways of writing the
same digit.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.digits())
    .reduce("tsne")
    .color("digit")
    .image((8, 8), size=16)
    .style("1,797 handwritten digits", width=560, legend=False)
)

if __name__ == "__main__":
    chart.show()
